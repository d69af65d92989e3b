"""Crawls a site, each page once. Start it several times, and the processes share the crawl.

scrapy runspider examples/spider.py -a site=http://localhost:8080/ -o pages.jsonl \
    -s DEDUPSITE_QUEUE_URL=redis://localhost:6379/0
"""

from collections.abc import AsyncIterator, Iterator
from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, Spider
from scrapy.http import Response, TextResponse


class SiteSpider(Spider):
    name = "site"
    custom_settings = {
        "ADDONS": {"dedupsite.frontier.scrapy.Addon": 0},
        "DEDUPSITE_PRESET": "trackers",
    }

    def __init__(self, site: str, **options: Any) -> None:
        super().__init__(**options)
        self.site, self.allowed_domains = site, [urlsplit(site).hostname]

    async def start(self) -> AsyncIterator[Request]:
        # Not `start_urls`: those pass the filter, so every process would fetch them.
        yield Request(self.site)

    def parse(self, response: Response, **_: Any) -> Iterator[Request | dict[str, Any]]:
        if isinstance(response, TextResponse):
            yield {"url": response.url, "html": response.text}
            for link in response.css("a::attr(href)").getall():
                if (url := response.urljoin(link.strip())).lower().startswith(("http:", "https:")):
                    yield Request(url)
