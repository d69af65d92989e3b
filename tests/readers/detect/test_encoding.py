import pytest

from dedupsite.readers import AmbiguousInput
from tests.readers.reading import A, B, read, understood, urls

WORDS = {
    "gb18030": ["中文新闻", "财经", "搜索", "北京大学 招生", "新聞頻道", "a股行情"],
    "big5": ["中文新聞", "台灣", "財經頻道", "體育", "首頁", "產品介紹"],
    "windows-1252": ["café", "größe", "Ärzte", "ação", "l’été", "niño", "5€"],
}


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "gb18030"])
@pytest.mark.parametrize("layout", ["{}\r\n{}", "网址\t标题\n{}\t首页\n{}\t新闻", '["{}", "{}"]'])
def test_unicode_reads_the_same_with_or_without_a_mark(layout, codec, mark):
    content = (mark + layout.format(f"{A}/中文", B)).encode(codec)
    assert urls(content) == [f"{A}/中文", B]


@pytest.mark.parametrize(("codec", "word"), [(c, w) for c, words in WORDS.items() for w in words])
def test_one_word_tells_a_legacy_encoding_and_the_guess_is_reported(codec, word):
    content = f"{A}/{word}\n{B}".encode(codec)
    assert urls(content) == [f"{A}/{word}", B]
    reading = understood(content)
    assert reading.encoding == codec
    assert "--encoding" in reading.warnings[0]


@pytest.mark.parametrize("codec", WORDS)
@pytest.mark.parametrize("offset", [0, 1, 2, 3000])
def test_the_first_foreign_byte_may_come_late_and_across_chunks(codec, offset):
    last = f"{A}/{WORDS[codec][0]}"
    padding = f"{A}\n" * 400 + "#" * (2**20 - 400 * len(A) - 400 - len(A) - 3 + offset)
    assert urls(f"{padding}\n{last}".encode(codec))[-1] == last


def test_a_bad_byte_before_any_utf8_still_costs_only_its_line():
    content = f"{A}/".encode() + b"\xe9\n" + f"{B}\n".encode() * 40_000 + f"{A}/中文".encode()
    found = urls(content)
    assert (found[0], found[-1]) == ("not valid UTF-8", f"{A}/中文")


def test_a_bad_unit_in_utf16_costs_only_its_line():
    content = f"{A}\n{A}\ud800x\n{B}".encode("utf-16", "surrogatepass")
    assert urls(content) == [A, "not valid in the file's encoding", B]


@pytest.mark.parametrize(
    ("word", "codec"),
    [("图片", "gbk"), ("目前", "gbk"), ("概览", "gbk"), ("六月", "big5"), ("à", "cp1252")],
)
def test_a_word_that_fits_several_encodings_is_read_only_when_one_is_named(word, codec):
    with pytest.raises(AmbiguousInput, match="--encoding"):
        read(content := f"{A}/{word}".encode(codec))
    assert urls(content, encoding=codec) == [f"{A}/{word}"]


def test_utf8_needs_no_warning():
    for word in ("größe", "новости", "ação", "ελλάδα", "հայ", "«да»", "中文"):
        assert understood(f"{A}/{word}").warnings == []


@pytest.mark.parametrize(
    ("codec", "words"),
    [
        *((codec, "новости/спорт/погода") for codec in ("cp1251", "koi8-r")),
        *(
            (codec, "東京のお知らせ/会社概要/お問い合わせ/商品を検索する")
            for codec in ("shift_jis", "euc_jp")
        ),
        ("cp1253", "ειδήσεις/αθλητικά/καιρός"),
        ("euc_kr", "뉴스/스포츠/날씨"),
    ],
)
def test_lists_in_other_scripts_load(codec, words):
    assert urls(f"{A}/{words}".encode(codec)) == [f"{A}/{words}"]


@pytest.mark.parametrize(
    ("actual", "named"),
    [("gbk", "utf-8"), ("utf-16", "gbk"), ("utf-8", "utf-16"), ("utf-8-sig", "big5")],
)
def test_a_wrong_encoding_names_the_option(actual, named):
    with pytest.raises(AmbiguousInput, match="--encoding"):
        read(f"{A}/中文新闻\n".encode(actual) * 3, encoding=named)
