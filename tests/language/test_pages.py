import pytest

from tests.support.api import Caller
from tests.support.uploads import analyzed

CHINESE = {"Accept-Language": "zh-CN,zh;q=0.9,en;q=0.8"}


@pytest.mark.parametrize(
    ("asked", "given"), [("zh", "zh-hans"), ("zh-TW", "zh-hans"), ("de", "en"), ("en,zh", "en")]
)
def test_the_browser_chooses_the_language(client, db, asked, given):
    page = client.get("/admin/login/", headers={"Accept-Language": asked})
    assert f'<html lang="{given}"' in page.text


def test_the_switch_overrides_the_browser_before_signing_in(client, db):
    assert 'name="language" value="en"' in client.get("/admin/login/", headers=CHINESE).text
    choice = {"language": "en", "next": "/admin/login/"}
    page = client.post("/language", choice, headers=CHINESE, follow=True)
    assert '<html lang="en"' in page.text
    assert client.cookies["dedupsite_language"].value == "en"


def test_a_reason_is_chinese_on_the_page_and_english_in_an_export(admin_client, transactional_db):
    upload = analyzed(["https://example.com/", "https://EXAMPLE.com/"])
    page = admin_client.get(f"{upload.get_absolute_url()}?show=duplicate", headers=CHINESE)
    assert "主机名大小写" in page.text
    address = f"/admin/catalog/collection/{upload.collection_id}/exports/"
    export = admin_client.post(address, {"what": "report", "format": "csv"}, headers=CHINESE)
    assert b"host case" in export.getvalue()


def test_the_api_stays_english(db, admin_user):
    caller = Caller(admin_user)
    refused = caller.post("/collections", {"name": "a/b"}, CHINESE)
    assert "cannot hold a slash" in refused.json()["detail"]
