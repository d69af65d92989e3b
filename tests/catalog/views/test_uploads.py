import io
import zipfile

import pytest

from dedupsite.catalog.models import Span
from dedupsite.catalog.records import forget_url
from dedupsite.jobs.workers.runner import work_until_idle
from tests.support.pages import address, body, link, signed_in, started, words
from tests.support.uploads import fresh, imported, numbered, queued, stopped_after_one_step


def test_each_list_says_where_and_why(admin_client):
    imported(["https://example.com/a"], name="monday.txt")
    upload = imported(["https://example.com/b", "https://example.com:443/a", "https://[/"])
    pages = {
        status: words(admin_client.get(upload.get_absolute_url(), {"show": status}))
        for status in ("new", "duplicate", "rejected")
    }
    assert pages["new"].endswith("As written 1 https://example.com/b")
    assert pages["duplicate"].endswith(
        "2 https://example.com:443/a https://example.com/a monday.txt line 1 default port"
    )
    assert pages["rejected"].endswith("3 https://[/ the host is not valid")


def test_paging_crosses_many_spans_in_both_directions(admin_client):
    upload = imported(numbered(460))
    upload.spans.all().delete()
    Span.objects.bulk_create(
        Span(upload=upload, first_place=n, last_place=n) for n in range(1, 461, 2)
    )

    def walk(start, relation):
        while start:
            response = admin_client.get(start)
            yield start, [entry.line for entry in response.context["entries"]]
            start = link(response, relation)

    forward = list(walk(upload.get_absolute_url(), "next"))
    assert [line for _, lines in forward for line in lines] == list(range(1, 461, 2))
    backward = [lines for _, lines in walk(forward[-1][0], "prev")]
    assert backward[::-1] == [lines for _, lines in forward]


def test_the_download_holds_only_this_uploads_new_urls(admin_client):
    imported(numbered(2))
    upload = imported(numbered(4), name='周二 "list".txt.gz')
    response = admin_client.get(address("upload_download", upload.pk))
    assert body(response).splitlines() == numbered(2, start=2)
    assert response["Content-Disposition"].endswith("%E5%91%A8%E4%BA%8C%20%22list%22-new.txt")


@pytest.mark.parametrize("role", ["Viewer", "Reviewer", "Operator"])
def test_the_download_of_an_unfinished_upload_waits_for_it(client, role):
    link = address("upload_download", queued(numbered(2)).pk)
    waiting = signed_in(client, role).get(link).url
    assert "not complete" in words(page := client.get(waiting))
    assert started(client, page) is None
    work_until_idle()
    assert body(started(client, client.get(waiting))).split() == numbered(2)


@pytest.mark.parametrize("asked", ["x", "nan", "inf", "1e30", "-1e18", "9999999999"])
def test_a_bad_time_of_asking_counts_as_now(admin_client, asked):
    link = address("upload_download", imported(numbered(2)).pk)
    assert body(admin_client.get(link, {"asked": asked})).split() == numbered(2)


def test_forgotten_records_are_explained_and_listed(admin_client):
    first, later = imported(numbered(2)), imported(numbered(1))
    assert "Forgotten" not in words(admin_client.get(first.get_absolute_url()))
    forget_url(first.collection_id, 1)
    for upload in (first, later):
        page = admin_client.get(upload.get_absolute_url(), {"show": "forgotten"})
        assert "Forgotten since: 1 of these records." in words(page)
        assert [entry.text for entry in page.context["entries"]] == numbered(1)


def test_an_import_can_be_cancelled_and_retried(admin_client):
    upload = queued(numbered(2))
    assert "Cancelled" in words(admin_client.post(address("upload_cancel", upload.pk), follow=True))
    work_until_idle()
    assert fresh(upload).records == 0
    admin_client.post(address("upload_retry", upload.pk))
    work_until_idle()
    assert fresh(upload).records == 2


def test_a_later_upload_names_a_partial_one(admin_client):
    stopped_after_one_step(numbered(15_000))
    page = words(admin_client.get(imported(numbered(1)).get_absolute_url()))
    assert "until they are removed: partial.txt" in page


def test_new_urls_that_lack_those_of_a_partial_upload_say_so(admin_client):
    stopped_after_one_step(numbered(15_000))
    for urls, is_partial in ((numbered(2), True), (numbered(2, start=20_000), False)):
        download = admin_client.get(address("upload_download", imported(urls).pk))
        assert ("-partial" in download["Content-Disposition"]) == is_partial


def test_removing_hands_an_uploads_urls_to_the_later_one(admin_client):
    first, second = imported(numbered(3)), imported(numbered(2))
    page = admin_client.post(address("upload_delete", first.pk), follow=True)
    assert "Being taken out" in words(page)
    work_until_idle()
    assert admin_client.get(first.get_absolute_url()).status_code == 404
    assert fresh(second).new == 2


def test_assumed_schemes_and_literal_ampersands_are_counted(admin_client):
    upload = imported(["example.com/a", "example.com/b", "https://example.com/?a=1&amp;b=2"])
    page = words(admin_client.get(upload.get_absolute_url()))
    assert "2 of the records: no scheme, so read as https" in page
    assert "1 of the records: holds a literal &amp;" in page


def test_a_record_in_an_archive_names_its_member(admin_client):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("a.txt", "\n".join(numbered(2)))
        archive.writestr("b.txt", numbered(2)[1])
    upload = imported(content.getvalue(), name="all.zip")
    page = words(admin_client.get(upload.get_absolute_url(), {"show": "duplicate"}))
    assert "b.txt 1 https" in page
    assert "all.zip a.txt line 2 identical" in page
