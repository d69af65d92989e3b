"""One crawler's claims on item keys. The store is asked in batches, in a thread."""

import logging
import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from scrapy.utils.asyncio import create_looping_call, run_in_thread, sleep
from scrapy.utils.defer import deferred_from_coro, maybe_deferred_to_future
from twisted.internet.defer import Deferred

from dedupsite.frontier.item_store import Action, Answer, ItemStore, Step
from dedupsite.frontier.scrapy.text_keys import TextKeys
from dedupsite.frontier.store import QueueError

logger = logging.getLogger(__name__)

_MAX_BATCH = 1000  # A longer script would hold up Redis's other clients.
_TICK_SECONDS = 0.05  # How soon a copy notices that another process is done with its key.
_PAUSE_AFTER_FAULT = 1


@dataclass(eq=False)
class Claim:
    """One for a text has no key until the text has been looked up."""

    key: bytes
    value: bytes
    text: str = ""
    token: bytes = field(default_factory=lambda: os.urandom(12))

    def step(self, action: Action) -> Step:
        return Step(action, self.key, self.token, self.value)


class Claims:
    """Claims on one key are granted one at a time, in the order in which they were made."""

    def __init__(
        self,
        store: ItemStore,
        lease_seconds: float,
        texts: TextKeys | None,
        flush_feeds: Callable[[], None],
    ) -> None:
        self._store, self._lease_seconds = store, lease_seconds
        self._texts, self._flush_feeds = texts, flush_feeds
        self._waiting: dict[Claim, Deferred[Answer | None]] = {}
        self._held: dict[bytes, Claim] = {}
        self._ended: list[Step] = []
        self._working = self._has_news = self.has_given_up = False
        self._renewed_at, self._next_try = time.monotonic(), 0.0
        self._ticks = create_looping_call(self._wake)
        self._ticks.start(min(_TICK_SECONDS, lease_seconds / 4), now=False)
        self.down_since: float | None = None

    async def take(self, claim: Claim) -> Answer | None:
        """Wait for the key's turn. Unless it is `same`, call `end`. None follows `give_up`."""
        if self.has_given_up:
            return None
        self._waiting[claim] = answered = Deferred[Answer | None]()
        self._wake()
        return await maybe_deferred_to_future(answered)

    def end(self, claims: list[Claim], action: Action) -> None:
        for claim in claims:
            if self._held.get(claim.key) is claim:
                del self._held[claim.key]
            if claim.key:
                self._ended.append(claim.step(action))
        self._wake()

    def give_up(self) -> None:
        self.has_given_up = True
        waiting, self._waiting = self._waiting, {}
        for answered in waiting.values():
            answered.callback(None)

    async def close(self) -> int:
        """Make a last try. Returns how many keys could not be remembered."""
        self._ticks.stop()
        self.give_up()
        while self._working:
            await sleep(_TICK_SECONDS)
        self._working = True
        self.end(list(self._held.values()), "doubt")
        await self._exchange()
        return sum(step.action == "remember" for step in self._ended)

    def _wake(self) -> None:
        self._has_news = True
        if not self._working and (self._waiting or self._ended or self._is_renewal_due()):
            self._working = True
            deferred_from_coro(self._work())

    def _is_renewal_due(self) -> bool:
        return bool(self._held) and time.monotonic() - self._renewed_at > self._lease_seconds / 4

    async def _work(self) -> None:
        try:
            await sleep(0)  # The page's other items join the batch.
            while self._has_news and time.monotonic() >= self._next_try:
                self._has_news = False
                await self._exchange()
        finally:
            self._working = False

    async def _exchange(self) -> None:
        ended = self._safely_ended()
        renewed = list(self._held.values()) if self._is_renewal_due() else []
        ready = (claim for claim in self._waiting if claim.key not in self._held)
        # Texts go first: their items hold keys, which another process's whole batch may wait for.
        asked = sorted(ready, key=lambda claim: not claim.text)[:_MAX_BATCH]
        if not (steps := ended + [claim.step("renew") for claim in renewed]) and not asked:
            return
        began = time.monotonic()
        try:
            answers = await run_in_thread(self._send, steps, asked)
        except Exception as error:  # Whatever it is, the items must not wait for ever.
            if self.down_since is None:
                self.down_since = began
                logger.error("The items wait: %s", error)
            self._ended[:0] = ended
            self._next_try = time.monotonic() + _PAUSE_AFTER_FAULT
            return
        if self.down_since is not None:
            logger.info("The item store answers again.")
        self.down_since = None
        if renewed or not self._held:
            self._renewed_at = began
        self._hand_out(asked, answers)

    def _safely_ended(self) -> list[Step]:
        """An item that is still in a feed's buffer must not be remembered."""
        ended, self._ended = self._ended, []
        try:
            if ended:
                self._flush_feeds()
        except QueueError as error:
            logger.error("Items are not remembered, since %s", error)
            return [s._replace(action="doubt") if s.action == "remember" else s for s in ended]
        return ended

    def _send(self, steps: list[Step], asked: list[Claim]) -> list[Answer]:
        # A text is looked up at each try, since the one that it matched may have been replaced.
        if self._texts and (texts := [claim for claim in asked if claim.text]):
            keys = self._texts.find([(claim.token, claim.text) for claim in texts])
            for claim, key in zip(texts, keys, strict=True):
                claim.key = key
        claims = [claim.step("claim") for claim in asked]
        answers = self._store.apply(steps + claims, self._lease_seconds)[len(steps) :]
        for claim, answer in zip(asked, answers, strict=True):
            if self._texts and claim.text and answer == "new" and claim.key != claim.token:
                self._texts.replace(claim.key, claim.text)
        return answers

    def _hand_out(self, asked: list[Claim], answers: list[Answer]) -> None:
        for claim, answer in zip(asked, answers, strict=True):
            if answer != "busy" and claim in self._waiting:
                if answer != "same":
                    self._held[claim.key] = claim
                self._has_news = True  # More may wait than one batch holds.
                self._waiting.pop(claim).callback(answer)
