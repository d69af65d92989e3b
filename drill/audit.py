"""What a round must leave: the same as the undisturbed one, and nothing else."""

import subprocess
from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from dedupsite.catalog.exports import BY_PAGE, BY_SITE, BY_URL, changes_after, counts_by
from dedupsite.catalog.models import (
    BestSpelling,
    Collection,
    Comparison,
    Document,
    Dropped,
    DroppedDocument,
    Duplicate,
    Export,
    FoundTrap,
    Host,
    Keyspace,
    Record,
    Rejection,
    Repeat,
    Upload,
    Url,
    UrlVerdict,
)
from dedupsite.catalog.records.stream import kept_urls
from dedupsite.review.models import Cluster, Clustering, Decision, Member
from dedupsite.review.queue.filters import current_clustering
from drill import DrillFailed
from drill.site import DEDUPSITE
from drill.work import PRESET, Round, files

Outcome = dict[str, object]


def outcome_of(round_: Round) -> Outcome:
    """Return the totals, and a digest of each table's rows without the ids that differ by round."""
    collection = round_.collection
    own, keyed = {"collection": collection}, {"keyspace": collection.keyspace_id}
    clustered = {"clustering": current_clustering(collection)}
    comparison = Comparison.objects.get(new__collection=collection)
    tables: dict[str, Iterable[object]] = {
        "records": Record.objects.filter(**own).values_list("place", "line", "text"),
        "rejections": Rejection.objects.filter(**own).values_list("place", "reason"),
        "documents": Document.objects.filter(**own).values_list("place", "text"),
        "URLs": Url.objects.filter(**keyed).values_list("place", "fingerprint", "host_key"),
        "duplicates": Duplicate.objects.filter(**keyed).values_list("place", "first_place"),
        "repeats": Repeat.objects.filter(**keyed).values_list("place", "duplicates"),
        "hosts": Host.objects.filter(**keyed).values_list("name", "urls", "duplicates"),
        "drops": Dropped.objects.filter(**keyed).values_list("place", "stand_in"),
        "document drops": DroppedDocument.objects.filter(**keyed).values_list("place", "stand_in"),
        "spellings": BestSpelling.objects.filter(**keyed).values_list("place", "first_place"),
        "members": Member.objects.filter(**clustered).values_list("group_key", "place"),
        "verdicts": UrlVerdict.objects.filter(**keyed).values_list(
            "place", "page", "stand_in", "reason", "kind"
        ),
        "traps": FoundTrap.objects.filter(**keyed).values_list("pattern", "urls"),
        "decisions": Decision.objects.filter(**own).values_list("action", "dropped"),
        "changes": [
            row
            for by in (BY_URL, BY_PAGE, BY_SITE)
            for change in counts_by(comparison, by) or ()
            for row in changes_after(comparison, change, 0, by)
        ],
        "clusters": Cluster.objects.filter(**clustered).values_list(
            "kind", "pattern", "representative", "size", "kept", "undecided", "twin"
        ),
    }
    totals = ("name", "new", "duplicate", "rejected", "documents")
    return {name: _digest(rows) for name, rows in tables.items()} | {
        "totals": list(collection.uploads.order_by("pk").values_list(*totals)),
        "dropped": collection.keyspace.dropped,
        "export": round_.offered,
    }


def compare(found: Outcome, expected: Outcome) -> None:
    for name, value in expected.items():
        if found[name] != value:
            raise DrillFailed(f"{name}: {found[name]}, where the undisturbed round has {value}")


def check_undisturbed(round_: Round, folder: Path) -> None:
    """The round that the others are held to must itself agree with `dedup` and `clean`."""
    for name, content in files().items():
        (folder / name).write_bytes(content)
    command = [*DEDUPSITE, "dedup", *files(), f"--preset={PRESET}"]
    printed = subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout
    if "".join(kept_urls(round_.collection, with_dropped=True)).encode() != printed:
        raise DrillFailed("the undisturbed round has other URLs than `dedup` prints")
    stored = [*DEDUPSITE, "clean", f"--collection={round_.name}"]
    clean = subprocess.run(stored, capture_output=True, check=True).stdout
    if "".join(kept_urls(round_.collection)).encode() != clean:
        raise DrillFailed("the undisturbed round has another list than `clean` prints")
    if len(round_.offered) != 1:
        raise DrillFailed("the undisturbed round's export cannot be downloaded")


def check_nothing_left(disk: Path) -> None:
    count = Collection.objects.count()
    if (Keyspace.objects.count(), Clustering.objects.count()) != (count, count):
        raise DrillFailed("an outdated keyspace or clustering was left behind")
    owned = {
        *Upload.objects.values_list("file", flat=True),
        *Export.objects.values_list("file", flat=True),
    }
    stored = {str(p.relative_to(disk / "files")) for p in disk.glob("files/**/*") if p.is_file()}
    if odd := (stored ^ owned) | {path.name for path in disk.glob("web/*.upload*")}:
        raise DrillFailed(f"files that are missing, or belong to nothing: {', '.join(sorted(odd))}")


def _digest(rows: Iterable[object]) -> str:
    lines = sorted(map(repr, rows))
    return f"{len(lines):,} rows, {sha256(''.join(lines).encode()).hexdigest()[:16]}"
