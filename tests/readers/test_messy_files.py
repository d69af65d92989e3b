import gzip
import json
from pathlib import Path

import pytest

from dedupsite.readers import InputError
from filters import InvalidURL, canonical_url
from filters.urls.absolute import absolute_url
from tests.readers.reading import Pipe, read, zip_of
from tests.support.uploads import imported, kept

DATA = Path(__file__).parents[1] / "data"


def cases(folder):
    lines = (DATA / folder / "expected.jsonl").read_text("utf-8").splitlines()
    found = [case | {"path": DATA / folder / case["file"]} for case in map(json.loads, lines)]
    return [pytest.param(case, id=case["file"]) for case in found]


def base_of(case):
    return dict(zip(case.get("args", [])[::2], case.get("args", [])[1::2], strict=True)).get(
        "--base"
    )


def check(file, case):
    new, rejected, base = {}, 0, base_of(case)
    for found in read(file, base=base):
        assert not found.rejection
        try:
            new.setdefault(canonical_url(absolute_url(found.text, base)), found.text)
        except InvalidURL:
            rejected += 1
    assert (list(new.values()), rejected) == (case["new"], case.get("rejected", 0))


@pytest.mark.parametrize("source", [bytes, Pipe])
@pytest.mark.parametrize("case", cases("messy") + cases("reported"))
def test_each_file_gives_its_listed_answer(case, source):
    file = source(case["path"].read_bytes())
    if "error" in case:
        with pytest.raises(InputError, match=case["error"]):
            read(file)
    else:
        check(file, case)


@pytest.mark.parametrize("case", cases("reported"))
def test_a_file_gives_the_same_when_it_is_saved_another_way(case):
    content = case["path"].read_bytes()
    check(gzip.compress(content), case)
    check(zip_of({case["file"]: content, "logo.png": bytes(99)}), case)
    if case["path"].suffix not in (".gz", ".parquet", ".xlsx", ".wacz", ".warc"):
        text = content.decode().replace("\r\n", "\n")
        for other in (
            text.replace("\n", "\r\n"),
            text.replace("\n", "\r"),
            "\n\n" + text.replace("\n", "\n\n"),
        ):
            check(other, case)
        for encoding in ("utf-8-sig", "utf-16"):
            check(text.encode(encoding), case)


@pytest.mark.parametrize("case", cases("reported"))
def test_an_upload_gives_the_listed_answer(case, db):
    upload = imported(case["path"].read_bytes(), name=case["file"], base=base_of(case))
    assert (kept(upload.collection), upload.rejected) == (case["new"], 0)
