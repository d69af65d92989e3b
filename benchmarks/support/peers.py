"""Prints a list's new URLs as a Scrapy dupefilter finds them: in memory, or in the given Redis."""

import sys

from redis import Redis
from scrapy import Request
from scrapy.dupefilters import RFPDupeFilter
from scrapy_redis.dupefilter import RFPDupeFilter as RedisDupeFilter


def main(path: str, redis_url: str = "") -> None:
    seen = RedisDupeFilter(Redis.from_url(redis_url), "seen") if redis_url else RFPDupeFilter()
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            try:
                if not seen.request_seen(Request(line.strip())):
                    sys.stdout.write(line)
            except ValueError:  # Scrapy refuses a few URLs that the standard allows.
                pass


if __name__ == "__main__":
    main(*sys.argv[1:])
