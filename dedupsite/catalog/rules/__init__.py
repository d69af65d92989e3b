"""Previewing and changing a collection's rules."""

from dedupsite.catalog.rules.change import start_rekey
from dedupsite.catalog.rules.preview import Preview, merge_examples, start_preview
