"""`./run translations` mends most of what fails here."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.catalogue import FOLDER, compiled_messages
from tests.support.commands import ROOT, environment


@pytest.mark.skipif(not shutil.which("xgettext"), reason="gettext is not installed")
def test_every_marked_phrase_has_a_translation_and_the_compiled_files_are_fresh(tmp_path):
    for name in ("dedupsite", "filters", "similarity", "templates"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for compiled in (tmp_path / FOLDER).glob("*.mo"):
        compiled.unlink()
    command = [sys.executable, "-m", "dedupsite", "translations"]
    result = subprocess.run(
        command, cwd=tmp_path, env=environment(), capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    for domain in ("django", "djangojs"):
        assert compiled_messages(ROOT, domain) == compiled_messages(tmp_path, domain)


def test_translations_keep_their_placeholders_and_tags():
    def marks(text):
        return sorted(re.findall(r"%(?:\(\w+\))?[sd]|\{[\w-]+\}|</?\w+>", text))

    messages = compiled_messages()
    # msgfmt checks those with plurals, whose English plural the compiled file does not give.
    single = {key: text for key, text in messages.items() if key and isinstance(key, str)}
    assert len(single) > 500
    assert [key for key, text in single.items() if marks(key) != marks(text)] == []
