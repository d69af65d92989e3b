import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dedupsite.readers import AmbiguousInput, InputError
from dedupsite.readers.formats.json_stream import JSONStream
from tests.readers.reading import A, B, C, read, understood, urls

ROWS = [{"url": A, "n": 1}, {"url": B, "n": 2}]


@pytest.mark.parametrize("indent", [None, 0, 2])
@pytest.mark.parametrize(
    "value",
    [
        [A, B],
        ROWS,
        {"urls": [A, B]},
        {"next": C, "tags": ["x"], "data": {"items": ROWS}},
        [["original", "n"], [A, 1], [B, 2]],
        {A: {"n": 1}, B: 2},
        {"17": {"url": A}, "18": {"url": B}},
        {"url": {"0": A, "1": B}, "n": {"0": 1, "1": 2}},
        [{"page": {"link": A}}, {"page": {"link": B}}],
    ],
)
def test_records_are_found_in_any_usual_shape(value, indent):
    assert urls(json.dumps(value, indent=indent)) == [A, B]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_run_of_objects_is_a_record_each(indent):
    rows = [{**row, "links": [C]} for row in ROWS]
    assert urls("\n".join(json.dumps(row, indent=indent) for row in rows)) == [A, B]
    assert urls(json.dumps(rows[0], indent=indent)) == [A]
    assert urls(json.dumps({"links": [C], "url": A}, indent=indent), column="url") == [A]


def test_json_lines_are_known_however_long_the_first_is():
    first = json.dumps({"links": [C], "url": A, "text": "x" * 2_000_000})
    assert urls(f"{first}\n{{\n{json.dumps(ROWS[1])}") == [A, "not valid JSON", B]


def test_several_lists_are_all_read_unless_one_is_named():
    content = json.dumps({"inside": ROWS, "outside": [{"url": C}]})
    assert [found[:2] for found in read(content)] == [(1, A), (2, B), (3, C)]
    assert "outside" in understood(content).warnings[0]
    assert urls(content, column="outside.url") == [C]


def test_nested_fields_are_flattened_and_storable():
    line = f'{{"url": "{A}", "a": {{"b": NaN, "c": ["\\u0000\\ud800", 1e999]}}, "a.b": 1}}'
    columns = read(f"{line}\n{line}")[0].detail.columns
    assert columns == {"a.b": None, "a.c": [r"\x00\ud800", None], "a.b (2)": 1}


def test_a_dotted_path_chooses_between_fields():
    content = json.dumps([{"a": {"from": A, "to": B}}])
    with pytest.raises(AmbiguousInput, match=r"'a\.from', 'a\.to'.*--column"):
        read(content)
    assert urls(content, column="a.to") == [B]


@pytest.mark.parametrize("at", [0, 1, 2])
@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"url": "https://exa', "not valid JSON"),
        ('{"url": "https://example.com/",', "not valid JSON"),
        ('{"n": 3}', "the record lacks the URL's field"),
        ('{"url": 3}', "the URL's field is not text"),
        ('{"url": ""}', "the URL is empty"),
        ('{"url": "a\\nb"}', "contains a line break"),
        ('{"a":' * 70 + "1" + "}" * 70, "nested more than 64 levels deep"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested more than 64 levels deep"),
    ],
    ids=range(8),
)
def test_a_bad_line_is_rejected_and_the_rest_loads(line, reason, at):
    lines, expected = list(map(json.dumps, ROWS)), [A, B]
    lines.insert(at, line)
    expected.insert(at, reason)
    assert urls("\n".join(lines)) == expected


@pytest.mark.parametrize(
    "value", [ROWS, {"data": ROWS}, {"log": {"entries": [{"request": ROWS[0]}]}}]
)
def test_a_document_cut_anywhere_is_refused(value):
    content = json.dumps(value)
    for end in range(1, len(content)):
        with pytest.raises(InputError, match=r"cut short|not valid"):
            read(content[:end])


@pytest.mark.parametrize("opening", ["[", '{"a":', '[{"a":'])
@pytest.mark.parametrize("depth", [100, 100_000])
def test_a_deep_document_is_refused(opening, depth):
    closing = "".join({"[": "]", "{": "}"}.get(char, "") for char in reversed(opening))
    with pytest.raises(InputError, match="64 levels"):
        read(opening * depth + "1" + closing * depth)


SCALARS = st.none() | st.booleans() | st.floats(allow_nan=False) | st.integers() | st.text()
VALUES = st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(st.text(), v), max_leaves=5)


@given(st.lists(VALUES, max_size=4), st.integers(1, 9))
def test_values_do_not_depend_on_where_chunks_end(values, step):
    text = json.dumps(values)
    stream = JSONStream(text[at : at + step] for at in range(0, len(text), step))
    assert [stream.value() for _ in stream.items()] == values
