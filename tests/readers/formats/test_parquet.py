import io
import sys

import pyarrow
import pytest
from pyarrow import parquet

from dedupsite.readers import InputError
from tests.readers.reading import A, B, read, urls


def written(**columns):
    parquet.write_table(pyarrow.table(columns), file := io.BytesIO(), row_group_size=1)
    return file.getvalue()


def test_nested_binary_and_timed_columns_are_kept():
    times = pyarrow.array([1, None], pyarrow.timestamp("ns"))
    first, second = read(written(request=[{"url": A.encode()}, {"url": B.encode()}], time=times))
    assert (first.text, second.text) == (A, B)
    assert first.detail.columns == {"time": "1970-01-01 00:00:00.000000001"}


def test_a_cut_file_a_huge_one_and_a_missing_extra_are_named(monkeypatch):
    content = written(url=[A + "a" * 9000])
    with pytest.raises(InputError, match="cut short"):
        urls(content[:-9])
    monkeypatch.setenv("DEDUPSITE_MAX_UNPACKED_BYTES", "5000")
    with pytest.raises(InputError, match="unpacks to more"):
        urls(content)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(InputError, match=r"dedupsite\[parquet\]"):
        urls(content)
