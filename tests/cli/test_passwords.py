"""A URL's password is only in lists of the person's own URLs."""

import json
from pathlib import Path

import pytest

from dedupsite.api.tokens import create_token
from filters.urls.spelling import mask_credentials
from tests.support.commands import dedupsite
from tests.support.texts import article, lines_of

SITE = "https://ann:hunter2@example.com"
NEXT = "next=https%3A%2F%2Fann%3Ahunter2%40example.com%2F"
ROWS = [
    {"url": f"{site}/{n}{query}", "status": 200, "html": f"<h1>{n}</h1><p>{article(n, 60)}"}
    for site in (SITE, "https://other.example")
    for n in range(8)
    for query in ("", "/", "?ref=a", "?ref=b", f"?{NEXT}")
] + [{"url": f"{SITE}/events/{2040 + n // 12}/{n % 12 + 1}"} for n in range(48)]


@pytest.mark.parametrize(
    ("url", "masked"),
    [
        (
            f"https://a.example/?{NEXT}",
            "https://a.example/?next=https%3A%2F%2F***%40example.com%2F",
        ),
        ("https://a.example/?to=ann%40example.com", None),
        ("https://a.example/?u=https%3A%2F%2Fb.example%2F%40ann", None),
    ],
)
def test_a_password_is_masked_inside_a_parameter_too(url, masked):
    assert mask_credentials(url) == (masked or url)


@pytest.mark.slow
def test_no_report_has_a_password(transactional_db, tmp_path, monkeypatch, client, admin_user):
    monkeypatch.chdir(tmp_path)
    Path("crawl.jsonl").write_text("\n".join(lines_of(ROWS)))
    assert SITE in dedupsite("dedup", "crawl.jsonl", "--collection=c").stdout
    exports = [f"redirects --format={name}" for name in ("csv", "jsonl", "nginx", "apache")]
    for command in [
        "traps crawl.jsonl",
        "suggest crawl.jsonl --robots=/dev/stderr",
        *(f"export c --what={what}" for what in (*exports, "robots", "audit", "hosts", "traps")),
    ]:
        result = dedupsite(*command.split())
        assert (result.returncode, "example" in result.stdout) == (0, True), command
        assert "hunter2" not in result.stdout + result.stderr, command
    for kind in ("params", "template", "variant", "simhash", "page"):
        lines = dedupsite("similar", "crawl.jsonl", f"--by={kind}").stdout.splitlines()
        assert not any("hunter2" in json.loads(line)["pattern"] for line in lines)
    assert "hunter2" not in dedupsite("dedup", f"{SITE}/list.txt").stderr

    dedupsite("work", "--until-idle")
    token = {"Authorization": f"Bearer {create_token(admin_user)[1]}"}

    def get(route):
        return client.get(f"/api/v1/collections/c/{route}", headers=token)

    (trap,) = get("traps").json()["results"]
    excluded = client.post(f"/api/v1/collections/c/traps/{trap['id']}/exclude", headers=token)
    assert excluded.status_code == 201
    dedupsite("work", "--until-idle")
    patterns = [each["pattern"] for each in get("clusters").json()["results"]]
    reasons = [each.get("reason") for each in get("urls?limit=1000").json()["results"]]
    assert "hunter2" not in f"{trap} {excluded.text} {get('rules').text} {patterns} {reasons}"
