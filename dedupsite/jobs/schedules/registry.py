"""What schedules can do, and what this app must know of those above. They register it all."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from django.forms import Field

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

    from dedupsite.jobs.models import Schedule


class Result(NamedTuple):
    """A line of what a run has to say."""

    message: str
    problem: bool = False


@dataclass(frozen=True)
class Task:
    """`run` takes the lease, the collection's id and the options, and returns what it has to say.

    It may start again after any step, and can keep its own state in the job's `position["chore"]`.
    A schedule's tasks run in the order of their ranks. `check` gets the unsaved schedule, and
    raises ValidationError if this task does not go with the rest. `prepare` takes the options when
    the schedule is saved. Whoever saves it needs the `permissions` of doing the same by hand.
    """

    label: "StrOrPromise"
    rank: int
    run: Callable[..., list[Result]]
    options: Callable[[], dict[str, Field]] = dict
    needs_collection: bool = True
    check: Callable[["Schedule"], None] | None = None
    prepare: Callable[..., Result] | None = None
    permissions: tuple[str, ...] = ()

    def shown(self, chosen: dict[str, Any]) -> list[Any]:
        """The options' values, with a choice as its label. A field can word its own."""
        fields = self.options()
        return [
            word(value)
            if (word := getattr(fields.get(name), "shown", None))
            else dict(getattr(fields.get(name), "choices", ())).get(value, value)
            for name, value in chosen.items()
        ]


@dataclass
class Registry:
    tasks: dict[str, Task] = field(default_factory=dict)
    collections: Callable[[], dict[int, str]] = dict  # Their names, by id.
    records: Callable[[], int] = int  # How many are stored in all.

    def ranked(self) -> dict[str, Task]:
        return dict(sorted(self.tasks.items(), key=lambda item: item[1].rank))


REGISTRY = Registry()
