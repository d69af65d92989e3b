"""The Scrapy plug-in. docs/scrapy.md is the manual."""

from dedupsite.frontier.scrapy.addon import Addon
from dedupsite.frontier.scrapy.dupefilter import DupeFilter
from dedupsite.frontier.scrapy.fingerprinter import RequestFingerprinter
from dedupsite.frontier.scrapy.pipeline import DedupPipeline
from dedupsite.frontier.scrapy.scheduler import Scheduler

__all__ = ["Addon", "DedupPipeline", "DupeFilter", "RequestFingerprinter", "Scheduler"]
