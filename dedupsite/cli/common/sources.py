"""Where an in-memory run gets its records: files, or the part of a collection that is in scope."""

from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from dedupsite.cli.common.inputs import are_long_lists, batches_of
from dedupsite.cli.common.options import given_rules, given_scope, reading_options, shape_settings
from dedupsite.cli.common.outputs import Output, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.run import Outcomes, Run
from dedupsite.dedup.scope import Scope
from dedupsite.readers import Batch
from filters.rules import Rules
from similarity.urls.shapes import ShapeOptions


class Source(NamedTuple):
    batches: Callable[..., Iterator[tuple[str, Batch]]]  # It takes what `batches_of` wants.
    rules: Rules
    base: str | None
    scope: Scope
    settings: dict[str, Any]  # A collection's, which hold where no option is given.
    long: bool = False  # They are long lists.

    def outcomes(self, explains: bool, **wanted: bool) -> Iterator[Outcomes]:
        """After the last, the totals are printed."""
        run = Run(self.rules, self.base, explains, self.scope)
        wanted["responses"] = wanted.get("responses") or self.scope.needs_responses
        yield from run.in_memory(self.batches(**wanted), self.long)
        summarise(run.totals)

    def shape_options(self, arguments: Namespace) -> ShapeOptions:
        own = {name: v for name, v in self.settings.items() if name in ShapeOptions._fields}
        return ShapeOptions(**own | shape_settings(arguments))


def runs_in_memory(arguments: Namespace) -> bool:
    """A collection's stored clusters are those of all its URLs, so a scope cannot use them."""
    return bool(given_scope(arguments) or arguments.files)


@contextmanager
def opened_source(arguments: Namespace) -> Iterator[tuple[Source, Output, Output | None]]:
    """Give it with the standard output and the report. Nothing is stored."""
    scope = given_scope(arguments)
    if arguments.files:
        ruled, options = "rules" in arguments, reading_options(arguments)
        rules = (given_rules(arguments) if ruled else None) or Rules()
        used = {"the rules file": arguments.rules} if ruled else {}
        with outputs(arguments.files, arguments.report, also_used=used) as both:
            batches = partial(batches_of, arguments.files, options)
            yield (
                Source(batches, rules, options.base, scope, {}, are_long_lists(arguments.files)),
                *both,
            )
        return
    from dedupsite.cli.common.django_setup import database, database_file, existing_collection

    with database():
        from dedupsite.catalog.exports import unchanged
        from dedupsite.catalog.records import stored_batches
        from dedupsite.cli.common.following import finished_collection
        from dedupsite.review.models import Decision, Review

        with (
            finished_collection(existing_collection(arguments.collection)) as collection,
            outputs((), arguments.report, also_used=database_file()) as both,
            unchanged(collection),
        ):
            if Decision.objects.filter(collection=collection, undone_at=None).exists():
                say("With a scope, review decisions are not heeded; `dedupsite export` heeds them.")
            review = Review.objects.filter(collection=collection).first() or Review()
            settings = review.settings | {"purpose": collection.purpose}

            def stored(**wanted: bool) -> Iterator[tuple[str, Batch]]:
                texts, responses = wanted.get("texts", True), wanted["responses"]
                return stored_batches(collection, None, texts, responses)

            yield Source(stored, collection.rules, None, scope, settings), *both
