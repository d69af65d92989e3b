import re

import pytest
from django.utils import translation

from dedupsite.language.catalogue import COMPILED, compiled_messages
from dedupsite.language.stored import translate_stored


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
            "文件的编码不是 utf-8，看起来是 big5：请更改编码（--encoding），或不指定",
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
    assert translate_stored(stored) == shown


def test_no_template_takes_the_messages_of_another():
    templates = {k: v for k, v in compiled_messages(COMPILED).items() if "{" in k}
    del templates["{name}: {cause}"]  # It needs a cause that is ours.
    assert len(templates) > 50

    def filled(text):
        return re.sub(r"\{(\w+)\}", lambda m: "" if m[1] == "hint" else m[1].upper(), text)

    for english, chinese in templates.items():
        assert translate_stored(filled(english)) == filled(chinese)
