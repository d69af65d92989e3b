import json
from pathlib import Path

import pytest

from dedupsite.readers import InputError
from filters import InvalidURL, canonical_url
from filters.urls.absolute import absolute_url
from tests.readers.reading import Pipe, read

FOLDER = Path(__file__).parents[1] / "data" / "messy"
CASES = [json.loads(line) for line in (FOLDER / "expected.jsonl").read_text("utf-8").splitlines()]


@pytest.mark.parametrize("source", [bytes, Pipe])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_each_messy_file_gives_its_listed_answer(case, source):
    file = source((FOLDER / case["file"]).read_bytes())
    if "error" in case:
        with pytest.raises(InputError, match=case["error"]):
            read(file)
        return
    new, rejected = {}, 0
    for found in read(file):
        assert not found.rejection
        try:
            new.setdefault(canonical_url(absolute_url(found.text)), found.text)
        except InvalidURL:
            rejected += 1
    assert (list(new.values()), rejected) == (case["new"], case["rejected"])
