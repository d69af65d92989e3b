"""Uses many of Scrapy's habits, and gives an item for each answer."""

from datetime import date

from scrapy import Field, Item, Request, Spider
from scrapy.http import JsonRequest

RANKS = (-20, -90, -40, -10, -70, -30, -50, -80, -60)


class Product(Item):
    name = Field()


class Habits(Spider):
    name = "habits"
    custom_settings = {"CONCURRENT_REQUESTS": 1}

    async def start(self):
        yield Request(f"{self.site}/")

    def parse(self, response):
        site, note = self.site, self.note
        yield from (Request(f"{site}/twice", note, dont_filter=True) for _ in range(2))
        yield from (Request(f"{site}/once?{query}", note) for query in ("a=1&b=2",) * 2)
        yield from (Request(f"{site}/rank/{n}", note, priority=n) for n in RANKS)
        yield from (JsonRequest(f"{site}/post", note, data={"n": n}) for n in (1, 1, 2))
        yield from (Request(f"{site}/lambda", lambda answer: note(answer)) for _ in range(2))
        yield from (
            Request(f"{site}/{path}", note) for path in ("flaky", "moved", "folder", "loop")
        )
        yield Request(f"{site}/missing", note, errback=self.failed)
        given = {"item": Product(name="茶"), "day": date(2020, 1, 2), "pair": (1, b"\xff")}
        yield Request(f"{site}/carried", note, cb_kwargs=given, meta={"mark": {1: {2}}})

    def note(self, response, **given):
        if response.url.endswith("/rank/-10"):
            yield Request(f"{self.site}/rank/-85", self.note, priority=-85)
        meta = {key: response.meta.get(key) for key in ("depth", "mark", "retry_times")}
        kind = type(response.request).__name__
        yield {"said": repr([response.url.removeprefix(self.site), kind, meta, given])}

    def failed(self, failure):
        yield {"said": f"failed with {failure.value.response.status}"}
