"""What is stored. docs/architecture.md explains how the tables fit together."""

from dedupsite.catalog.models.analysis import (
    BestSpelling,
    ChangedHost,
    CrossSiteRedirect,
    FoundTrap,
    HostCounts,
    Route,
    UrlVerdict,
)
from dedupsite.catalog.models.collections import (
    Collection,
    CollectionLock,
    Keyspace,
    options_as_json,
)
from dedupsite.catalog.models.comparisons import ChangeList, Comparison
from dedupsite.catalog.models.decisions import (
    BY_ANALYSIS,
    NO_STAND_IN,
    Dropped,
    DroppedDocument,
    Pair,
    SavedPair,
)
from dedupsite.catalog.models.derived import (
    NO_HOST,
    DocumentKey,
    Duplicate,
    Host,
    Repeat,
    Url,
    host_key,
)
from dedupsite.catalog.models.documents import Document, Text
from dedupsite.catalog.models.exports import Export
from dedupsite.catalog.models.maps import MapCorrection, MappedPage, MapTarget, MigrationMap
from dedupsite.catalog.models.printing import Printed, UnprintedUpload
from dedupsite.catalog.models.records import Forgotten, Record, RecordDetail, Rejection, Response
from dedupsite.catalog.models.uploads import Span, TakenFile, Upload
