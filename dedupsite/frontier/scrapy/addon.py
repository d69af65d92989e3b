"""Switches the components on. A project's own setting for one of them still wins."""

from scrapy.settings import BaseSettings

_COMPONENTS = {
    "DUPEFILTER_CLASS": "DupeFilter",
    "REQUEST_FINGERPRINTER_CLASS": "RequestFingerprinter",
    "SCHEDULER": "Scheduler",
}


class Addon:
    def update_settings(self, settings: BaseSettings) -> None:
        for setting, component in _COMPONENTS.items():
            if not settings.getpriority(setting):  # `shell` has its own, at a lower priority.
                settings.set(setting, f"dedupsite.frontier.scrapy.{component}", priority="addon")
        for extension in ("advice.AvoidTraps", "responses.SendResponses"):
            settings["EXTENSIONS"].set(f"dedupsite.frontier.scrapy.{extension}", 0, "addon")
