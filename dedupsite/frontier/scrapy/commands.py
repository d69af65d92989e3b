"""Keeps Scrapy's commands for trying a spider out, such as `fetch`, away from the real crawl."""

import sys
import threading
import traceback
from typing import Any

from scrapy.settings import BaseSettings

_TRIALS = {f"scrapy.commands.{name}" for name in ("bench", "check", "fetch", "parse", "shell")}


def is_trial() -> bool:
    """No setting names the command. Its `run` is on the main thread's stack until it ends."""
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    stack = traceback.walk_stack(frame) if frame else ()
    return any(each.f_globals.get("__name__") in _TRIALS for each, _ in stack)


def crawl_setting(settings: BaseSettings, name: str) -> Any:
    """Return a setting that leads to the crawl's stored state. A trial has none."""
    return None if is_trial() else settings.get(name)
