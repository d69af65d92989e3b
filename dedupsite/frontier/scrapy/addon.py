"""Switches the components on. A project's own setting for one of them still wins."""

from scrapy.settings import BaseSettings

_COMPONENTS = {
    "DUPEFILTER_CLASS": "DupeFilter",
    "REQUEST_FINGERPRINTER_CLASS": "RequestFingerprinter",
    "SCHEDULER": "Scheduler",
}
# Each sees a response just before Scrapy's own middleware follows it: at 600, and at 580.
_MIDDLEWARES = {
    "responses.ReportRedirects": 605,
    "copies.RewriteCopies": 602,
    "responses.ReportRefreshes": 585,
}


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        for setting, component in _COMPONENTS.items():
            if not settings.getpriority(setting):  # `shell` has its own, at a lower priority.
                settings.set(setting, f"dedupsite.frontier.scrapy.{component}", priority="addon")
        for extension in ("advice.AvoidTraps", "responses.SendResponses"):
            settings["EXTENSIONS"].set(f"dedupsite.frontier.scrapy.{extension}", 0, "addon")
        for name, priority in _MIDDLEWARES.items():
            path = f"dedupsite.frontier.scrapy.{name}"
            settings["DOWNLOADER_MIDDLEWARES"].set(path, priority, "addon")
