"""What the catalog tells the apps above it. Each is sent with `collection`."""

from django.dispatch import Signal

# These six are sent inside the transaction that makes the change, under the collection's lock.
records_added = Signal()
collection_hidden = Signal()  # Its deletion has been asked for.
records_checked = Signal()  # Added by one call to the API, of which many more may follow.
keys_changed = Signal()  # After a re-key or a withdrawal, which can change any verdict.
# With the `places` of the URLs and their documents, and those that they `released` by standing in.
url_forgotten = Signal()
# After a new reading, with `moves`: by decision and former place, where that record now is.
pairs_restored = Signal()

# Sent with the job's `lease` before the catalog's own rows go, and again if the job restarts.
deleting_collection = Signal()

# These two ask on an export's behalf. The first, sent with `asked_at`, is answered by an unfinished
# job that would change what is kept, or by None. The second's answer changes with every decision.
deciding_job_asked = Signal()
decisions_version_asked = Signal()
# Sent with the `places` of some records. The answer is the options and the decisions by which an
# analysis finds their documents.
judging_asked = Signal()
