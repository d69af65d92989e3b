"""Yields the items that a JSON page lists. Their field `then` tells the pipelines what to do."""

import json
from pathlib import Path

from scrapy import Spider
from scrapy.exceptions import DropItem
from scrapy.utils.asyncio import sleep

from dedupsite.frontier.scrapy import DedupPipeline


class Earlier:
    def process_item(self, item):
        if item.get("then") == "refuse":
            raise DropItem("refused")
        return dict(item)


class Later:
    @classmethod
    def from_crawler(cls, crawler):
        own = cls()
        own.folder = Path(crawler.settings["FOLDER"])
        return own

    async def process_item(self, item):
        then = item.get("then", "")
        await sleep(0.01)
        if "wait" in then:
            (self.folder / "waiting").touch()
            while not (self.folder / "go").exists():
                await sleep(0.02)
        if "drop" in then:
            raise DropItem("unwanted")
        if "fail" in then:
            raise OSError("the database is down")
        with (self.folder / "stored").open("a") as file:
            file.write(json.dumps(item) + "\n")
        return {**item, "odd": object()} if then == "spoil" else dict(item)


class Items(Spider):
    name = "items"
    custom_settings = {"ITEM_PIPELINES": {Earlier: 1, DedupPipeline: 2, Later: 3}}

    async def start(self):
        self.start_urls = [self.site]
        async for request in super().start():
            yield request

    def parse(self, response):
        yield from response.json()
