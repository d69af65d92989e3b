"""From a file, or a call to the API, to stored records, and out again."""

from dedupsite.catalog.uploads.accept import add_upload, check_file
from dedupsite.catalog.uploads.backfill import fill_responses
from dedupsite.catalog.uploads.check import given_responses, key_urls, look_up_urls, record_urls
from dedupsite.catalog.uploads.printing import Printing
from dedupsite.catalog.uploads.remove import start_withdrawal
