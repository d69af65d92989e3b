"""Small crawls on which a page is easily lost, or a copy left. Each case says why."""

import gc
import json
import signal
from pathlib import Path

import pytest

from dedupsite.cli import main

FOLDER = Path(__file__).with_name("cases")
CASES = [json.loads(line) for line in (FOLDER / "cases.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(autouse=True)
def _process_stays_as_it_is(monkeypatch):
    """A command takes the process for its own."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for name in ("disable", "freeze"):
        monkeypatch.setattr(gc, name, lambda: None)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_no_page_is_lost_and_no_proven_copy_is_left(case, capfd, tmp_path):
    # Standard error is a plain file here, which no output may overwrite.
    (side := tmp_path / "stderr").touch()
    paths = {"/dev/stderr": side} | {file.name: file for file in FOLDER.iterdir()}
    status = main([str(paths.get(word, word)) for word in case["args"]])
    output, errors = capfd.readouterr()
    errors += side.read_text("utf-8")
    assert status == 0, errors
    lines = output.splitlines()
    faults = [
        *(f"lost {url}" for url in case.get("keep", ()) if url not in lines),
        *(f"left {url}" for url in case.get("drop", ()) if url in lines),
        *(f"lacks {text}" for text in case.get("stdout_has", ()) if text not in output),
        *(f"has {text}" for text in case.get("stdout_lacks", ()) if text in output),
        *(f"has {text}" for text in case.get("stderr_lacks", ()) if text in errors),
    ]
    assert faults == [], case["why"]
