"""Runs the rounds, and strikes while their jobs are running."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random

from django.contrib.auth.models import User
from django.db import Error, connection
from django.db.models import Max, Sum

from dedupsite.api.tokens import create_token
from dedupsite.jobs.models import STOPPED, Job, State
from drill import DrillFailed, audit
from drill.client import Client
from drill.faults import FAULTS, Scene
from drill.site import Site
from drill.work import Round, Stage

_PATIENCE_SECONDS = 120
_MOST_FAULTS_A_STAGE = 2


class Drill:
    def __init__(self, site: Site, faults: Sequence[str], rng: Random) -> None:
        self._site, self._rng = site, rng
        self._client = Client(site.port, create_token(User.objects.get(username="admin"))[1])
        self._coming = list(faults)
        self._seconds: list[float] = []  # What each stage takes undisturbed.
        self._since = 0  # The last job from before the present stage.
        self.struck = Counter[tuple[str, str]]()

    def run(self, folder: Path) -> None:
        """Return once every fault has struck a running job, or raise DrillFailed."""
        reference = Round(self._client, "undisturbed")
        for stage in reference.stages:
            self._begin(stage)
            started = time.monotonic()
            self._see_through(stage)
            self._seconds.append(time.monotonic() - started)
        expected = self._end(reference)
        audit.check_undisturbed(reference, folder)
        print(
            "Undisturbed:", *(f"{name} {expected[name]};" for name in ("URLs", "clusters", "drops"))
        )
        for number in range(1, len(self._coming) + 1):
            if self._coming:
                round_ = Round(self._client, f"round-{number}")
                for index in range(len(round_.stages)):
                    self._disturb(round_, index)
                audit.compare(self._end(round_), expected)
                print(f"Round {number} holds the same, after {self.struck.total()} faults in all.")
        if self._coming:
            raise DrillFailed("the jobs end too soon on this machine to be struck")

    def _disturb(self, round_: Round, index: int) -> None:
        stage, stages_left = round_.stages[index], len(round_.stages) - index
        self._begin(stage)
        scene = Scene(self._site, self._client, round_.name, self._rng)
        count = min(_MOST_FAULTS_A_STAGE, -(-len(self._coming) // stages_left))
        for _ in range(count):
            time.sleep(self._rng.uniform(0, 0.6 * self._seconds[index] / count))
            if not self._unfinished(stage):
                break
            # Of the next few, the one that this kind of job has met least.
            fault = min(self._coming[: len(FAULTS)], key=lambda f: self.struck[f, stage.kind])
            if FAULTS[fault](scene):
                self._coming.remove(fault)
                self.struck[fault, stage.kind] += 1
                print(f"  {fault} during {stage.kind}")
            connection.close()
            round_.try_download()
            self._wait_for_progress(stage)
        self._see_through(stage)

    def _begin(self, stage: Stage) -> None:
        """Return once a worker has claimed the stage's job."""
        if stage.start:
            self._wait(lambda: not Job.objects.unfinished().exists())
            self._since = Job.objects.aggregate(last=Max("pk"))["last"] or 0
            stage.start()
        jobs = Job.objects.filter(kind=stage.kind, pk__gt=self._since)
        self._wait(jobs.exclude(state=State.WAITING).exists)

    def _unfinished(self, stage: Stage) -> bool:
        return Job.objects.unfinished().filter(kind=stage.kind).exists()

    def _see_through(self, stage: Stage) -> None:
        self._wait(lambda: not self._unfinished(stage))

    def _end(self, round_: Round) -> audit.Outcome:
        self._wait(lambda: not Job.objects.unfinished().exists())
        round_.try_download()
        audit.check_nothing_left(self._site.disk)
        return audit.outcome_of(round_)

    def _wait_for_progress(self, stage: Stage) -> None:
        """A dead worker's job counts as running until its lease is over."""
        jobs, seen = Job.objects.filter(pk__gt=self._since), set()

        def moved() -> bool:
            seen.add(tuple(jobs.aggregate(Sum("done"), Sum("seconds")).values()))
            return len(seen) > 1 or not self._unfinished(stage)

        self._wait(moved)

    def _wait(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline:
            try:
                if stopped := Job.objects.filter(state__in=STOPPED, parent=None).first():
                    raise DrillFailed(f"the job “{stopped}” {stopped.state}: {stopped.message}")
                if condition():
                    return
            except Error:
                # A full disk can bring the server down a moment later.
                with suppress(Error):
                    connection.close()
                self._site.database.revive()
            time.sleep(0.05)
        hanging = Job.objects.unfinished().values_list("kind", "state", "attempts", "message")
        raise DrillFailed(f"jobs were left hanging: {list(hanging)}")
