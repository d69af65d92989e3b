"""`./run translations` mends most of what fails here."""

import re
import shutil

import pytest

from dedupsite.language import catalogue

needs_gettext = pytest.mark.skipif(not shutil.which("xgettext"), reason="gettext is not installed")


@needs_gettext
def test_every_marked_phrase_has_a_translation(tmp_path):
    catalogue.merge_marked(tmp_path / "merged.po")
    assert catalogue.untranslated(tmp_path / "merged.po") == ""


@needs_gettext
@pytest.mark.parametrize("source", catalogue.SOURCES, ids=lambda path: path.name)
def test_the_compiled_file_is_fresh(source, tmp_path):
    catalogue.compile_catalogue(source, tmp_path / "fresh.mo")
    shipped = catalogue.compiled_messages(source.with_suffix(".mo"))
    assert shipped == catalogue.compiled_messages(tmp_path / "fresh.mo")


def test_translations_keep_their_placeholders_and_tags():
    def marks(text):
        return sorted(re.findall(r"%(?:\(\w+\))?[sd]|\{\w+\}|</?\w+>", text))

    messages = catalogue.compiled_messages(catalogue.COMPILED)
    # msgfmt checks those with plurals, whose English plural the compiled file does not give.
    single = {key: text for key, text in messages.items() if key and isinstance(key, str)}
    assert len(single) > 500
    assert [key for key, text in single.items() if marks(key) != marks(text)] == []
