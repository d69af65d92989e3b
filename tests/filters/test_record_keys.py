import json
from datetime import date, datetime
from decimal import Decimal
from hashlib import blake2b

import pytest

from filters.record_keys import field_value, key_text, record_key
from filters.rules import Rules


def key(value):
    return record_key({"a": value}, ["a"], Rules())


def test_the_stored_form_is_that_of_version_1():
    expected = blake2b(b"1:a3:1231:b1:x", digest_size=16, person=b"record key 1").digest()
    for fields in ("ab", "ba"):
        assert record_key({"b": "x", "a": 123}, list(fields), Rules()) == expected


@pytest.mark.parametrize(
    "values",
    [
        [123, "123", " 123 ", "123.0", 123.0, Decimal("123.00"), Decimal("1.23e2")],
        [0.1, Decimal("0.10"), "0.1"],
        [1e22, 10**22],
        [0, -0.0, "0"],
        [False, "false"],
        ["HTTP://Example.com:80", "http://example.com/"],
        [date(2024, 1, 2), datetime(2024, 1, 2), "2024-01-02"],
        [{"x": 1.5, "y": [1]}, {"y": ("1",), "x": Decimal("1.50")}],
        [float("inf"), Decimal("Infinity")],
    ],
)
def test_spellings_of_one_value_are_one_key(values):
    assert len(set(map(key, values)) - {None}) == 1
    assert all(map(key, values))


def test_other_values_and_other_fields_are_other_keys():
    values = [
        "007",
        7,
        "1.10",
        "1.1",
        2**64,
        2**64 + 1,
        True,
        1,
        "a",
        "A",
        "\ud800",
        [1, 2],
        [2, 1],
    ]
    values += Decimal("0.10000000000000000001"), 0.1, Decimal("1e999999999"), "http://[", 100, 10
    keys = [*map(key, values), record_key({"b": 7}, ["b"], Rules())]
    assert len(set(keys) - {None}) == len(keys)


@pytest.mark.parametrize("value", [None, "", " ", float("nan"), Decimal("NaN"), [], {}])
def test_a_blank_is_no_key(value):
    assert key(value) is None


def test_a_nested_values_text_grows_only_with_its_size():
    nested = json.loads("[" * 20 + '"a"' + "]" * 20)
    assert len(key_text(nested, Rules())) < 200


def test_a_dotted_name_finds_a_field_however_it_is_nested():
    assert field_value({"a.b": 1, "a": {"b": 2}}, "a.b") == 1
    assert field_value({"a": {}, "a.b": {"c": 3}}, "a.b.c") == 3
    assert field_value({"a": "text"}, "a.b") is None


@pytest.mark.parametrize("value", [[""], [None, " "], {"a": None}])
def test_a_list_or_object_of_blanks_is_no_key(value):
    assert record_key({"sku": value}, ["sku"], Rules()) is None


def test_the_letter_case_of_a_fields_name_is_no_part_of_the_key():
    upper, lower = (record_key({b: 1, "a": 2}, [b, "a"], Rules()) for b in "Bb")
    assert upper == lower


def test_a_dotted_name_reaches_through_a_list():
    record = {"offers": [{"price": 10}, {"price": 11}]}
    assert field_value(record, "offers.price") == [10, 11]
    assert field_value(record, "offers.size") is None
