import copy
import re
from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection
from django.utils import translation

from dedupsite.catalog.models import Upload
from dedupsite.jobs.models import Job
from dedupsite.jobs.schedules.runs import results_of
from dedupsite.language.wording import translate
from filters.messages import Message, about, from_stored, worded
from tests.support.api import Caller
from tests.support.catalogue import compiled_messages
from tests.support.uploads import imported


def upgraded(sentence):
    """As a page shows what an earlier release stored."""
    migration = import_module("dedupsite.catalog.migrations.0002_message_codes")
    return translate(from_stored(migration.coded(sentence)))


@pytest.fixture(autouse=True)
def _chinese():
    with translation.override("zh-hans", deactivate=True):
        yield


@pytest.mark.parametrize(
    ("stored", "shown"),
    [
        ("a.txt: passed over: it holds no URLs", "a.txt：已跳过：其中没有 URL"),
        (
            "the file is not in utf-8, but seems to be in big5: change --encoding, or leave it out",
            "文件的编码不是 utf-8，看起来是 big5：请更改“编码”栏，或将它留空",
        ),
        (
            "not all went well: a.gz was not imported: the gzip file is cut short; "
            "Nothing was exported to out: Permission denied",
            "部分操作未成功：a.gz 未导入：gzip 文件不完整；未能导出到 out：没有权限",
        ),
        ("parameter comma", "参数 comma"),
        ("parameter {cause}%s", "参数 {cause}%s"),
        ("KeyError: 'x'", "KeyError: 'x'"),
        ("", ""),
    ],
)
def test_our_phrases_are_translated_and_users_text_is_not(stored, shown):
    assert upgraded(stored) == shown


def test_no_template_takes_the_messages_of_another():
    templates = {k: v for k, v in compiled_messages().items() if "{" in k}
    del templates["{name}: {cause}"]  # It needs a cause that is ours.
    assert len(templates) > 50

    def filled(text):
        text = re.sub(r"\{(--\w+)\}", r"\1", text)
        return re.sub(r"\{(\w+)\}", lambda m: "" if m[1] == "hint" else m[1].upper(), text)

    for english, chinese in templates.items():
        # A phrase that is none of ours only has its options worded as boxes.
        assert upgraded(filled(english)) == translate(filled(chinese))


def test_the_upgrade_keeps_what_jobs_schedules_and_uploads_said(transactional_db, admin_client):
    upload = imported(["https://example.com/"])
    warning = "a.txt: passed over: it holds no URLs"
    said = [
        [
            "%(name)s was not imported: %(cause)s",
            {"name": "a", "cause": "the gzip file is cut short"},
            True,
        ]
    ]
    Upload.objects.update(reading=upload.reading | {"warnings": [warning]})
    Job.objects.update(message="the xz file is cut short", position={"said": said})
    migration = import_module("dedupsite.catalog.migrations.0002_message_codes")
    migration.code_messages(apps, connection.schema_editor())
    job, upload = Job.objects.first(), Upload.objects.get()
    assert (job.message, translate(job.message)) == ("the xz file is cut short", "xz 文件不完整")
    assert [(translate(m), problem) for m, problem in results_of(job)] == [
        ("a 未导入：gzip 文件不完整", True)
    ]
    assert upload.warnings == [warning]
    page = admin_client.get(upload.get_absolute_url(), headers={"Accept-Language": "zh"})
    assert "已跳过：其中没有 URL" in page.text


def test_a_message_is_stored_as_its_code_and_worded_for_each_reader(transactional_db, admin_user):
    job = imported(["a,b", "https://example.com/--column,https://example.com/b"], name="x").job
    assert job.message.values == {"names": "'a', 'b'"}
    assert "choose one with --column" in job.message
    assert translate(job.message) == "有多列包含 URL（'a', 'b'）：请在“列”栏中选择一列"
    assert "choose one with `column`" in Caller(admin_user).get(f"/jobs/{job.pk}").json()["message"]
    quoting = about(
        "--column {cause}", Message("the {compression} file is cut short", compression="xz")
    )
    assert (
        worded(copy.deepcopy(quoting), option="`{}`")
        == "--column {cause}: the xz file is cut short"
    )
