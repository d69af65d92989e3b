"""The Chinese catalogue's files. Reading the compiled one needs none of gettext's programs."""

import subprocess
from gettext import GNUTranslations
from pathlib import Path
from tempfile import TemporaryDirectory

from django.utils.translation.template import templatize

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "dedupsite/locale/zh_Hans/LC_MESSAGES/django.po"
COMPILED = SOURCE.with_suffix(".mo")
SOURCES = (SOURCE, SOURCE.with_stem("djangojs"))  # Django keeps its scripts' phrases apart.
_KEYWORDS = ("gettext_noop", "gettext_lazy", "ngettext_lazy:1,2", "pgettext:1c,2")
_KEYWORDS_IN_CONTEXT = ("pgettext_lazy:1c,2", "npgettext:1c,2,3", "npgettext_lazy:1c,2,3")


def compiled_messages(path: Path) -> dict[str | tuple[str, int], str]:
    """A phrase with a plural is keyed by its singular and the form's number."""
    with path.open("rb") as file:
        return dict(vars(GNUTranslations(file))["_catalog"])


def merge_marked(target: Path) -> None:
    """Write the catalogue with just the phrases that the checkout marks. New ones are empty."""
    with TemporaryDirectory() as scratch:
        markup, marked = Path(scratch, "templates.py"), Path(scratch, "marked.pot")
        pages = sorted((ROOT / "templates").rglob("*.html"))
        markup.write_text("\n".join(templatize(p.read_text("utf-8")) for p in pages), "utf-8")
        packages = ("dedupsite", "filters", "similarity")
        code = sorted(path for name in packages for path in (ROOT / name).rglob("*.py"))
        keywords = [f"--keyword={name}" for name in (*_KEYWORDS, *_KEYWORDS_IN_CONTEXT)]
        _run(
            "xgettext", "--from-code=UTF-8", "--no-location", *keywords, "-o", marked, markup, *code
        )
        # Without its date, the catalogue changes only when a phrase does.
        lines = marked.read_text().splitlines(keepends=True)
        marked.write_text("".join(n for n in lines if not n.startswith('"POT-Creation-Date')))
        _run("msgmerge", "--quiet", "--no-fuzzy-matching", "-o", marked, SOURCE, marked)
        _run("msgattrib", "--no-obsolete", "--no-wrap", "-o", target, marked)


def untranslated(source: Path) -> str:
    """The entries that lack a translation or are flagged fuzzy, as the catalogue has them."""
    found = (_run("msgattrib", which, source) for which in ("--untranslated", "--only-fuzzy"))
    return "".join(entries.partition("\n\n")[2] for entries in found)


def compile_catalogue(source: Path, target: Path) -> None:
    _run("msgfmt", "--check-format", "-o", target, source)


def _run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout
