"""From a file, or a call to the API, to stored records, and out again."""

from dedupsite.catalog.uploads.accept import add_upload, check_file
from dedupsite.catalog.uploads.check import key_urls, look_up_urls, record_urls
from dedupsite.catalog.uploads.remove import start_withdrawal
