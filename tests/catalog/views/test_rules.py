from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, words
from tests.support.uploads import current, imported, kept

URLS = ["https://example.com/a", "https://example.com/a?ref=1"]


def test_trying_a_url_shows_each_step(admin_client):
    form = {"url": "WWW.example.com/a/?utm_source=x", "preset": "aggressive"}
    page = words(admin_client.post(address("collection_rules", imported(URLS).collection_id), form))
    assert (
        "https://WWW.example.com/a/?utm_source=x "
        "host case https://www.example.com/a/?utm_source=x "
        "rule: www https://example.com/a/?utm_source=x "
        "rule: trailing slash https://example.com/a?utm_source=x "
        "rule: tracker https://example.com/a "
    ) in page


def test_a_bad_rule_is_explained(admin_client):
    form = {"parameters": "ref=1", "preview": ""}
    page = admin_client.post(address("collection_rules", imported(URLS).collection_id), form)
    assert "'ref=1' is not one parameter's name" in words(page)


def test_a_change_is_previewed_before_it_is_applied(admin_client):
    pk = imported(URLS).collection_id
    preview = admin_client.post(
        address("collection_rules", pk), {"parameters": "ref", "preview": ""}
    ).url
    work_until_idle()
    page = words(admin_client.get(preview))
    assert "URLs now 2 Would merge 1 Would come back 0 URLs after 1" in page
    assert f"{URLS[1]} {URLS[0]} rule: parameter ref" in page
    assert kept(current()) == URLS

    assert "uploads wait" in words(admin_client.post(preview, follow=True))
    assert "These rules are being applied." in words(admin_client.post(preview, follow=True))
    work_until_idle()
    assert kept(current()) == URLS[:1]
    assert "Why rule: parameter ref" in words(admin_client.get(address("collection_record", pk, 2)))


def test_a_preview_applies_only_to_the_rules_that_it_was_made_from(admin_client):
    rules = address("collection_rules", imported(URLS).collection_id)
    one, other = (
        admin_client.post(rules, {"parameters": name, "preview": ""}).url for name in ("ref", "x")
    )
    work_until_idle()
    admin_client.post(one)
    assert "Another change" in words(admin_client.post(other, follow=True))
    work_until_idle()
    for preview, said in ((one, "have been applied"), (other, "have changed since this preview")):
        page = words(admin_client.post(preview, follow=True))
        assert (said in page, "Apply these" in page, "Would merge" in page) == (True, False, False)
        assert current().next_keyspace is None
    assert kept(current()) == URLS[:1]
