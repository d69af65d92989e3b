"""Where a command gets its records: files, or a collection. What follows is the same for both."""

from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from dedupsite.cli.common.inputs import are_long_lists, batches_of
from dedupsite.cli.common.options import given_rules, given_scope, reading_options, shape_settings
from dedupsite.cli.common.outputs import STANDARD_OUTPUT, Output, Results, Target, outputs
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.keys import CanonicalBatch
from dedupsite.dedup.run import Outcomes, Run, parsed_batches
from dedupsite.dedup.scope import Scope
from dedupsite.readers import Batch
from filters.rules import Rules
from similarity.analysis.results import Decisions
from similarity.analysis.sites import Options
from similarity.urls.shapes import ShapeOptions

if TYPE_CHECKING:
    from dedupsite.catalog.models import Collection


class Source(NamedTuple):
    batches: Callable[..., Iterator[tuple[str, Batch]]]  # It takes what `batches_of` wants.
    rules: Rules
    base: str | None
    scope: Scope
    settings: Mapping[str, Any] = {}  # A collection's, which hold where no option is given.
    collection: "Collection | None" = None
    long: bool = False  # They are long lists.

    def parsed(self, **wanted: bool) -> Iterator[tuple[str, CanonicalBatch]]:
        """Yield every record with its response, in scope or not."""
        batches = self.batches(responses=True, **wanted)
        return parsed_batches(batches, self.rules, self.base, self.long)

    def outcomes(self, explains: bool, **wanted: bool) -> Iterator[Outcomes]:
        """After the last, the totals are printed."""
        run = Run(self.rules, self.base, explains, self.scope)
        wanted["responses"] = wanted.get("responses") or self.scope.needs_responses
        yield from run.in_memory(self.batches(**wanted), self.long)
        summarise(run.totals)

    def options(self, arguments: Namespace) -> Options:
        """Those that were given, and for the rest the collection's or the usual ones."""
        purpose, prefer = (
            vars(arguments).get(name) or self.settings.get(name, getattr(Options, name))
            for name in ("purpose", "prefer")
        )
        shapes = {name: v for name, v in self.settings.items() if name in ShapeOptions._fields}
        shapes |= shape_settings(arguments) if "slugs" in arguments else {}
        return Options(self.rules, purpose, prefer, ShapeOptions(**shapes))

    def own_files(self) -> dict[str, str | None]:
        """Those that no output may overwrite, besides the inputs."""
        if self.collection is None:
            return {}
        from dedupsite.cli.common.django_setup import database_file

        return database_file()

    def warn_that_decisions_are_not_heeded(self, export: str) -> None:
        if self.collection is not None:
            from dedupsite.review.models import Decision

            if Decision.objects.filter(collection=self.collection, undone_at=None).exists():
                say(f"--keep does not heed review decisions; `dedupsite {export}` does.")

    def decisions(self, places: Sequence[int]) -> Decisions:
        """`places` are those of the records that were read."""
        if self.collection is None:
            return Decisions()
        from dedupsite.review.analysis.decisions import all_decisions

        return all_decisions(self.collection, places)


@contextmanager
def opened_source(
    arguments: Namespace,
    path: str | None,
    option: str = "--report",
    also_used: Mapping[str, str | None] | None = None,
    decided: bool = False,
    *,
    target: Target = STANDARD_OUTPUT,
) -> Iterator[tuple[Source, Results, Output | None]]:
    """Give it with the output for the results, and the output at `path`. Nothing is stored.

    A command whose answer is `decided` waits for the decisions and policies under way.
    """
    scope = given_scope(arguments)
    used = {"the rules file": vars(arguments).get("rules")} if also_used is None else {**also_used}
    if arguments.files:
        rules = (given_rules(arguments) if "rules" in arguments else None) or Rules()
        options, long = reading_options(arguments), are_long_lists(arguments.files)
        with outputs(arguments.files, path, option, used, target) as both:
            batches = partial(batches_of, arguments.files, options)
            yield Source(batches, rules, options.base, scope, long=long), *both
        return
    from dedupsite.cli.common.django_setup import database, database_file, existing_collection

    with database():
        from dedupsite.catalog.exports import unchanged
        from dedupsite.catalog.records import stored_batches
        from dedupsite.cli.common.following import finished_collection
        from dedupsite.review.settings import settings_of

        with (
            finished_collection(existing_collection(arguments.collection), None, decided) as found,
            outputs((), path, option, used | database_file(), target) as both,
            unchanged(found, decided),
        ):

            def stored(**wanted: bool) -> Iterator[tuple[str, Batch]]:
                return stored_batches(found, None, wanted.get("texts", True), wanted["responses"])

            yield Source(stored, found.rules, None, scope, settings_of(found), found), *both


def save_settings(
    arguments: Namespace, settings: Callable[[dict[str, Any]], dict[str, Any]]
) -> None:
    """For `--apply`. `settings` takes the present ones, and returns those to change."""
    from dedupsite.cli.common.django_setup import database, existing_collection

    with database():
        from dedupsite.catalog.collections import lock_collection
        from dedupsite.db.transactions import short_transaction
        from dedupsite.review.settings import change_settings, settings_of

        with short_transaction():
            collection = lock_collection(existing_collection(arguments.collection).pk).collection
            change_settings(collection, **settings(settings_of(collection)))
