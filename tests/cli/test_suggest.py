import json

from tests.support.commands import dedupsite
from tests.support.texts import article, lines_of


def test_it_prints_a_rule_a_line_and_saves_the_verified_ones_for_dedup(tmp_path):
    records = [
        {"url": f"https://a.example/{n}{query}", "text": article(n)}
        for n in range(6)
        for query in ("", "?ref=x")
    ]
    records.append({"url": "https://a.example/0?ref=y", "text": article(9), "status": 500})
    records += [{"url": f"https://b.example/?gclid={n}"} for n in range(9)]
    crawl, saved = "\n".join(lines_of(records)), tmp_path / "rules.json"
    result = dedupsite("suggest", "-", "--save", saved, "--ignore=www", stdin=crawl)
    rule, hint = map(json.loads, result.stdout.splitlines())
    assert rule.pop("evidence")["examples"][0] == [
        "https://a.example/0",
        "https://a.example/0?ref=x",
    ]
    assert rule == {
        "host": "a.example",
        "path": None,
        "parameter": "ref",
        "switch": None,
        "verified": True,
        "saves": 7,
    }
    assert (hint["parameter"], hint["verified"], hint["saves"]) == ("gclid", False, 8)
    stored = {"version": 1, "ignore": ["www"], "parameters": ["ref@a.example"]}
    assert json.loads(saved.read_text()) == stored
    assert len(dedupsite("dedup", "-", "--rules", saved, stdin=crawl).stdout.split()) == 6 + 9
    saved.write_text("{}")
    refused = dedupsite("dedup", "-", "--rules", saved, stdin=crawl)
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "rules.json: it is no rules file" in refused.stderr


def test_a_sign_in_wall_with_status_200_verifies_no_rule():
    pages = {f"/blog/{n}": article(n) for n in range(20)}
    pages |= {f"/{n}?doc={v}": f"{article('wall', 40)} {n}" for n in range(8) for v in "ab"}
    records = [{"url": f"https://a.example{p}", "text": t, "status": 200} for p, t in pages.items()]
    result = dedupsite("suggest", "-", stdin="\n".join(lines_of(records)))
    assert (result.returncode, result.stdout) == (0, "")


def test_a_faulty_rules_file_is_not_saved_over(tmp_path):
    (saved := tmp_path / "rules.json").write_text(text := '{"version": 9}')
    result = dedupsite("suggest", "-", "--save", saved, stdin="https://a.example/")
    assert (result.returncode, saved.read_text()) == (1, text)
    assert "a newer version" in result.stderr
