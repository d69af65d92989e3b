import json

import pytest

from tests.support.commands import dedupsite

SITE, FORM, JSON = "https://example.com", "application/x-www-form-urlencoded", "application/json"
PART = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n--b--\r\n'
# The first of each group stays.
GROUPS = [
    [("GET", "/login", "", "")],
    [("POST", "/login", f"user={n}&password=x", FORM) for n in "abc"]
    + [("POST", "/login", "user=a", FORM)],
    [("POST", "/login", "user=a&otp=1", FORM)],
    [("POST", "/login", json.dumps({"user": n, "password": "x"}), JSON) for n in "ab"],
    [("POST", "/login?user=a", "password=x", FORM)],
    [("PUT", f"/item/{n}", json.dumps({"a": {"b": n}, "c": [{"d": n}] * n}), JSON) for n in (1, 2)],
    [("PUT", "/item/3", '{"a": {"admin": true}}', JSON)],
    [("DELETE", f"/item/{n}", "", "") for n in (1, 2)],
    [("POST", "/ajax", f"action=save&id={n}", FORM) for n in (1, 2)],
    [("POST", "/ajax", "action=erase&id=1", FORM)],
    [
        ("POST", "/gql", json.dumps({"query": f"{{ user(id: {n}) {{ name }} }}"}), JSON)
        for n in (1, 2)
    ],
    [("POST", "/gql", '{"query": "mutation { erase(id: 1) }"}', JSON)],
    [("POST", "/up", PART.format("file", n), "multipart/form-data; boundary=b") for n in "ab"],
    [("POST", "/soap", f"<a><Get>{n}</Get></a>", "text/xml") for n in "ab"],
    [("POST", "/soap", "<a><Put>a</Put></a>", "text/xml")],
    [("POST", "/raw", "one", "text/plain")],
    [("POST", "/raw", "two", "text/plain")],
    [("POST", "/raw", "{broken", JSON)],
]
FILES = ["/app.js", "/app.js.map", "/backup.zip", "/db.sql.gz", "/logo.png", "/site.css"]


@pytest.fixture
def requests(tmp_path):
    every = [*(each for group in GROUPS for each in group), *(("GET", f, "", "") for f in FILES)]
    rows = (
        {"method": method, "url": SITE + path, "request body": body, "request type": kind}
        for method, path, body, kind in every
    )
    (path := tmp_path / "requests.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))
    return path


def printed(done):
    assert done.returncode == 0, done.stderr
    return [
        (
            row.get("method", "GET"),
            row["url"].removeprefix(SITE),
            *(row.get(f"request {name}", "") for name in ("body", "type")),
        )
        for row in map(json.loads, done.stdout.splitlines())
    ]


KEPT = [*(group[0] for group in GROUPS), *(("GET", path, "", "") for path in FILES[:4])]


def test_one_whole_request_stays_for_each_endpoint_and_so_do_scripts_and_archives(requests):
    words = "clean", requests, "--for=endpoints", "--no-static", "--output-format=jsonl"
    assert printed(dedupsite(*words)) == KEPT


def test_a_significant_name_counts_in_a_body_too(requests):
    done = dedupsite("clean", requests, "--for=endpoints", "--significant=user", "--match=/login")
    assert done.stdout.count("/login\n") == 1 + 3 + 1 + 2
    assert "--output-format jsonl prints the whole requests" in done.stderr


@pytest.mark.slow
def test_a_collection_keeps_the_same_requests(requests, migrated_home):
    def run(*words):
        return dedupsite(*words, DEDUPSITE_HOME=str(migrated_home))

    run("dedup", requests, "--collection=c")
    run("clean", "--collection=c", "--for=endpoints", "--apply")
    assert printed(run("export", "c", "--no-static", "--format=jsonl")) == KEPT
    run("clean", "--collection=c", "--for=pages", "--apply")
    assert len(printed(run("export", "c", "--format=jsonl"))) == sum(map(len, GROUPS)) + len(FILES)


def test_requests_count_for_traps_in_a_scope(tmp_path):
    rows = ({"method": "POST", "url": f"{SITE}{'/a' * n}/", "body": "x=1"} for n in range(1, 8))
    (path := tmp_path / "r.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert json.loads(dedupsite("traps", path, "--with-params").stdout)["kind"] == "segments"
