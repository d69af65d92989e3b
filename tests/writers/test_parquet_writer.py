import io
import sys

import pytest
from pyarrow.parquet import ParquetFile, read_table

from dedupsite.writers import ExportFailed, Rows, parquet, pieces_of


def written(types, rows):
    return io.BytesIO(b"".join(pieces_of(Rows("rows", types, rows), "parquet")))


@pytest.mark.parametrize(
    ("values", "read"),
    [
        ([None, 1, 2.5], [None, 1.0, 2.5]),
        ([1, 2**60], [1, 2**60]),
        ([0.5, 2**60], ["0.5", str(2**60)]),
        ([2**70, True, "新", [1]], [str(2**70), "true", "新", "[1]"]),
        ([[], ["a", None]], [[], ["a", None]]),
        ([{"a": 1}, {"b": [{"c": "x"}]}], [{"a": 1, "b": None}, {"a": None, "b": [{"c": "x"}]}]),
        ([{"a": 1}, {"a": "x"}], [{"a": "1"}, {"a": "x"}]),
        ([{}, None], ["{}", None]),
        ([None], [None]),
    ],
)
def test_a_column_gets_the_type_that_holds_all_its_values(monkeypatch, values, read):
    monkeypatch.setattr(parquet, "_BYTES_A_GROUP", 1)
    file = written({"v": None}, [{"v": value} for value in values])
    assert ParquetFile(file).num_row_groups == len(values)
    assert read_table(file)["v"].to_pylist() == read


def test_given_types_hold_with_no_rows():
    schema = read_table(written({"n": int, "aliases": [str]}, [])).schema
    assert (str(schema.types[0]), str(schema.types[1].value_type)) == ("int64", "string")


def test_rows_of_given_types_are_not_read_ahead(monkeypatch):
    monkeypatch.setattr(parquet, "_BYTES_A_GROUP", 1)
    rows = iter([{"n": 1}, {"n": 2}])
    next(pieces_of(Rows("rows", {"n": int}, rows), "parquet"))
    assert list(rows) == [{"n": 2}]


def test_a_missing_pyarrow_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ExportFailed, match="pip install pyarrow"):
        written({}, [])
