import json
from typing import get_args

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from dedupsite.api.routes.clusters import Kind
from dedupsite.api.routes.exports import NewExport
from dedupsite.catalog.export_kinds import WHAT
from dedupsite.review.clustering.groups import KINDS
from dedupsite.writers import FORMATS
from tests.support.api import failure
from tests.support.review import SITE, clustered, kept_paths, settle
from tests.support.uploads import analyzed, imported, numbered


def send(api, content, **options):
    file = SimpleUploadedFile("list.csv", content)
    return api.call("post", "/collections/c/uploads", {"file": file, **options})


def test_collections_are_created_listed_and_read(api):
    assert api.post("/collections", {"name": "新闻 1"}).status_code == 201
    assert api.post("/collections", {"name": "新闻 1"}).status_code == 409
    assert "slash" in failure(api.post("/collections", {"name": "a/b"}))[1]
    assert api.post("/collections", {"name": "\ud800"}).status_code == 422
    api.check(numbered(2) * 2, collection="新闻 1")
    assert [c["name"] for c in api.everything("/collections", limit=1)] == ["c", "新闻 1"]
    totals = api.get("/collections/新闻 1").json()
    assert (totals["records"], totals["duplicate"], totals["kept"]) == (4, 2, 2)


def test_a_file_is_uploaded_and_followed(api):
    accepted = send(api, b"from,to\n/a,/b\n/c,/b\n", column="to", base=SITE)
    assert (accepted.status_code, accepted.json()["job"]["state"]) == (202, "waiting")
    settle()
    upload = api.get(f"/uploads/{accepted.json()['id']}").json()
    assert (upload["new"], upload["duplicate"], upload["collection"]) == (1, 1, "c")
    assert api.get(f"/jobs/{upload['job']['id']}").json()["percent"] == 100


def test_an_unusable_file_is_refused_with_its_cause(api, settings):
    assert failure(send(api, b"/a", base="nowhere")) == (
        422,
        "`base` must be an absolute URL, such as https://example.com/",
    )
    assert failure(api.call("post", "/collections/c/uploads")) == (422, "file: Field required")
    settings.MAX_UPLOAD_BYTES = 5
    assert send(api, SITE.encode()).status_code == 413


def test_urls_and_duplicates_are_paged_to_their_end(api):
    first = imported(numbered(5))
    second = analyzed([numbered(1)[0] + "#top", *numbered(2, start=5)])
    urls = api.everything("/collections/c/urls", limit=2)
    assert [url["url"] for url in urls] == numbered(7)
    assert (urls[0]["duplicates"], urls[0]["kept"], urls[0]["method"]) == (1, True, "GET")
    own = api.everything("/collections/c/urls", upload=second.pk, limit=1)
    assert [url["line"] for url in own] == [2, 3]
    assert api.get("/collections/c/urls", cursor="99").json() == {"next": None, "results": []}
    assert api.get("/collections/c/urls", cursor="1.2").status_code == 422
    (duplicate,) = api.everything("/collections/c/duplicates")
    assert (duplicate["reason"], duplicate["first"]["upload"]) == ("fragment", first.pk)


@pytest.fixture
def cluster(api):
    clustered(["/a?p=1", "/a?p=2", "/a?p=3", "/b?q=1", "/b?q=2", "/c?q=1", "/c?q=2"])
    return api.get("/collections/c/clusters").json()["results"][0]


def decide(api, cluster, **fields):
    body = {"version": cluster["version"], **fields}
    return api.post(f"/collections/c/clusters/{cluster['id']}/decide", body)


def test_clusters_are_paged_decided_and_undone(api, cluster):
    path = "/collections/c/clusters"
    assert [c["size"] for c in api.everything(path, limit=1)] == [3, 2, 2]
    assert api.everything(path, host="example.org") == []
    members = api.everything(f"{path}/{cluster['id']}/members", limit=2)
    assert (len(members), members[0]) == (3, cluster["representative"])
    assert decide(api, cluster, action="take_out").status_code == 422
    assert decide(api, cluster, action="keep", version="old").status_code == 409

    decision = decide(api, cluster, action="keep", member=members[1]["id"]).json()
    assert (decision["dropped"], kept_paths()[:2]) == (2, ["/a?p=2", "/b?q=1"])
    assert [c["kept"] for c in api.everything(path, state="decided")] == [1]
    assert decide(api, cluster, action="keep_all").status_code == 409
    assert api.post(f"/decisions/{decision['id']}/undo").json()["undone_at"]
    assert api.post(f"/decisions/{decision['id']}/undo").status_code == 409
    assert len(kept_paths()) == 7


@pytest.mark.parametrize(("action", "member"), [("keep_all", None), ("take_out", 2)])
def test_the_other_actions_drop_nothing(api, cluster, action, member):
    decision = decide(api, cluster, action=action, member=member).json()
    assert api.get(f"/decisions/{decision['id']}").json()["action"] == action
    assert [c["size"] for c in api.everything("/collections/c/clusters")] in ([2, 2], [2, 2, 2])
    assert len(kept_paths()) == 7


def test_members_of_a_text_cluster_have_their_similarity(api):
    text = " ".join(f"word{number}" for number in range(60))
    rows = [{"id": "one", "text": text}, {"id": "two", "text": f"{text} more"}]
    imported(map(json.dumps, rows), name="texts.jsonl")
    settle()
    (cluster,) = api.everything("/collections/c/clusters", kind="text")
    members = api.everything(f"/collections/c/clusters/{cluster['id']}/members")
    assert [(m["label"], m["similarity"] > 0.9) for m in members] == [("one", True), ("two", True)]
    assert [url["url"] for url in api.everything("/collections/c/urls")] == ["", ""]


def test_an_export_is_started_followed_and_fetched(api):
    analyzed(numbered(3))
    path = f"/exports/{api.post('/collections/c/exports', {}).json()['id']}"
    assert failure(api.get(f"{path}/file")) == (409, "the export has no file; its job is waiting")
    settle()
    assert api.get(path).json()["ready"]
    assert api.get(f"{path}/file").getvalue().decode().split() == numbered(3)


def test_the_schemas_offer_all_that_the_site_does():
    fields = NewExport.model_fields
    assert set(get_args(fields["what"].annotation)) == set(WHAT)
    assert set(get_args(get_args(fields["format"].annotation)[0])) == set(FORMATS)
    assert set(get_args(Kind)) == set(KINDS)
