"""One URL for each page, each document once, and what changed between two crawls.

The names below are the public interface, and need no Django. Each is imported at its first use.
"""

from typing import TYPE_CHECKING

from filters.lazy import names_from

if TYPE_CHECKING:
    from dedupsite.interface.arguments import Rules, Scope
    from dedupsite.interface.errors import Error
    from dedupsite.interface.functions import clean, compare, documents
    from dedupsite.interface.results import CleanResult, CompareResult, DocumentsResult, Row

__version__ = "0.1.0"
__all__ = [
    "CleanResult",
    "CompareResult",
    "DocumentsResult",
    "Error",
    "Row",
    "Rules",
    "Scope",
    "clean",
    "compare",
    "documents",
]

if not TYPE_CHECKING:
    __getattr__ = names_from(
        __name__,
        {
            **dict.fromkeys(["Rules", "Scope"], "interface.arguments"),
            "Error": "interface.errors",
            **dict.fromkeys(["clean", "compare", "documents"], "interface.functions"),
            **dict.fromkeys(
                ["CleanResult", "CompareResult", "DocumentsResult", "Row"], "interface.results"
            ),
        },
    )

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
