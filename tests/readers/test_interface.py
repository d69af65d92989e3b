import io
import subprocess
import sys

import pytest
from django.core.files import File

from benchmarks.readers import PACKERS, WRITERS
from benchmarks.readers import urls as written_urls
from dedupsite.readers import AmbiguousInput, InputError, ReadOptions, read_batches
from dedupsite.readers.formats import FORMATS
from tests.readers.reading import A, B, Pipe, understood, urls


def sample(kind, rows=3):
    file = io.BytesIO()
    WRITERS[kind](file, rows)
    return file.getvalue()


@pytest.mark.parametrize("packing", [None, *PACKERS])
@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_is_known_by_its_content_in_every_packing(kind, packing):
    content = PACKERS.get(packing, bytes)(sample(kind))
    file = File(io.BytesIO(content))
    assert urls(file)[1:] == urls(Pipe(content))[1:] == list(written_urls(3))[1:]
    assert not file.closed
    assert understood(content).format == kind


@pytest.mark.parametrize("kind", WRITERS)
def test_what_a_reading_reports_can_be_given_back_as_options(kind):
    content = sample(kind)
    reading = understood(content)
    options = {"format": kind, "encoding": reading.encoding, "column": reading.column}
    assert urls(content, **options) == urls(content)
    assert [row[reading.columns.index(reading.column)] for row in reading.sample] == urls(content)


@pytest.mark.parametrize(
    ("kind", "named"),
    [("list", named) for named in FORMATS if named not in ("list", "csv", "documents", "text")]
    + [("json", "har"), ("json", "list"), ("xlsx", "csv"), ("warc", "list"), ("sitemap", "csv")],
)
def test_a_wrong_format_names_the_option(kind, named):
    with pytest.raises(AmbiguousInput, match="--format"):
        urls(sample(kind), format=named)


@pytest.mark.parametrize(
    ("option", "value"),
    [("format", "pdf"), ("encoding", "klingon"), ("encoding", "hex"), ("base", "example.com/a")],
)
def test_an_impossible_option_is_refused_before_any_reading(option, value):
    with pytest.raises(InputError, match=f"--{option}"):
        read_batches(io.BytesIO(), ReadOptions(**{option: value}))


def test_batches_are_bounded_in_records_and_in_bytes():
    narrow = io.BytesIO(("url,n\n" + f"{A},1\n" * 10_001).encode())
    wide = io.BytesIO(("url,text\n" + f"{A},{'x' * 700_000}\n" * 7).encode())
    assert [len(batch) for batch in read_batches(narrow)] == [10_000, 1]
    assert [len(batch) for batch in read_batches(wide)] == [3, 3, 1]


@pytest.mark.parametrize("kind", ["list", "csv", "jsonl", "sitemap", "cdx"])
def test_the_first_batch_needs_only_the_start_of_the_file(kind):
    file = io.BytesIO(sample(kind, 50_000))
    next(read_batches(file))
    assert file.tell() < len(file.getvalue()) / 2


@pytest.mark.parametrize("first", [A, f"{A}/中文", f"{A} [200] [A, b]", f"# seeds\n{A}", f"{A} b"])
def test_a_pipe_yields_a_line_before_the_next_is_sent(first):
    pipe = Pipe(f"{first}\n{B}\n".encode(), step=len(first.encode()) + 1)
    assert len(next(read_batches(pipe))) == 1
    assert pipe.source.read() == f"{B}\n".encode()


def test_a_plain_list_loads_no_heavy_library():
    program = (
        "import io, sys; from dedupsite.readers import read_batches;"
        f"list(read_batches(io.BytesIO(b'{A}')));"
        "print(*{'django', 'openpyxl', 'warcio', 'chardet', 'xml', 'resiliparse',"
        "'brotli'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b""
