import json

import pytest

from filters import InvalidRule, load_rules
from filters.rules import Rules
from filters.rules.advice import Advice
from filters.rules.files import advice_file, load_advice
from filters.traps import Trap, this_month

A = "https://a.example"
TRAP = {"kind": "calendar", "pattern": A + "/c?m={date}", "low": "2020-01", "high": "2020-03"}
FORM = {"copy": A + "/print/{path}", "original": A + "/{path}"}
STORED = {
    "version": 2,
    "ignore": ["www"],
    "parameters": [],
    "traps": [TRAP],
    "copies": [FORM, {"copy": A + "/{path}?page=1", "original": A + "/{path}"}],
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(STORED))
    return tmp_path / "r.json"


def test_version_2_opens_and_is_written_only_where_it_is_needed(path):
    assert json.loads(advice_file(load_advice(path))) == STORED
    assert json.loads(advice_file(Advice(Rules.of("trackers"))))["version"] == 1


def test_load_rules_gives_the_rules_and_warns_of_the_rest(path, caplog):
    assert load_rules(path) == Rules.of(switches=["www"])
    assert "Its traps (1) and copy forms (2) are for a crawler" in caplog.text


@pytest.mark.parametrize(
    ("url", "original"),
    [
        (A + "/print/x?z=%7e&page=1&a=2#top", A + "/x?z=%7e&a=2"),
        (A + "/?p%61ge=1", A + "/"),
        (A + "/x?page=12", None),
        (A + "/x?page=1&page=2", None),
        (A + "/printer/x", None),
        (A + "/print/x#/route", None),
        (A + ".org/print/x", None),
    ],
)
def test_a_copy_leads_to_its_original_with_the_rest_of_the_query_as_written(path, url, original):
    assert load_advice(path).original_of(url) == original


def test_a_calendar_is_open_from_its_first_month_until_soon(path):
    advice, now = load_advice(path), this_month()
    months = [12 * 2020 - 1, 12 * 2020, now - 9, now + 3, now + 4]
    urls = [f"{A}/c?m={month // 12}-{month % 12 + 1:02}" for month in months]
    assert [bool(advice.trap_of(url)) for url in urls] == [True, False, False, False, True]


def test_two_traps_of_one_pattern_leave_open_what_either_did():
    one, other = (Advice(traps=frozenset([Trap("pagination", "p", 0, n)])) for n in (4, 9))
    assert one.union(other) == other.union(one) == other


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 1}, "unknown field, 'traps'"),
        ({"traps": ["x"]}, "list of objects"),
        ({"traps": [{"kind": "calendar"}]}, "a trap has"),
        ({"traps": [TRAP | {"kind": []}]}, "no trap of kind"),
        ({"traps": [TRAP | {"low": 5}]}, "is a month"),
        ({"traps": [TRAP | {"low": "2021-01"}]}, "above 'high'"),
        ({"copies": [FORM | {"copy": 1}]}, "has the strings"),
        ({"copies": [FORM | {"copy": A + "/print/"}]}, "no copy form"),
        ({"copies": [FORM | {"original": "https://b.example/{path}"}]}, "same host"),
    ],
)
def test_faulty_advice_is_refused_with_the_cause(path, fields, cause):
    path.write_text(json.dumps(STORED | fields))
    with pytest.raises(InvalidRule, match=rf"r\.json: .*{cause}"):
        load_rules(path)
