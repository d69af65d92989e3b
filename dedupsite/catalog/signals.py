"""What the catalog tells the apps above it. Each is sent with `collection`."""

from django.dispatch import Signal

# These three are sent inside the transaction that makes the change, under the collection's lock.
records_added = Signal()
keys_changed = Signal()  # After a re-key or a withdrawal, which can change any verdict.
url_forgotten = Signal()  # With its `place`, and the places that it `released` by standing in.

# Sent with the job's `lease` before the catalog's own rows go, and again if the job restarts.
deleting_collection = Signal()
