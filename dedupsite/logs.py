"""The format of the log."""

import logging

from dedupsite.printable import printable_line, printable_text
from filters.urls.spelling import mask_in_prose


class PrintableFormatter(logging.Formatter):
    """Messages and exceptions can quote users' text, and logs are read in terminals."""

    def formatMessage(self, record: logging.LogRecord) -> str:
        return printable_line(super().formatMessage(record))

    def format(self, record: logging.LogRecord) -> str:
        return printable_text(mask_in_prose(super().format(record)))
