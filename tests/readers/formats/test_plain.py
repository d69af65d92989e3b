import gzip
import re
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dedupsite.readers import InputError
from dedupsite.readers.containers.chunks import split_lines
from dedupsite.readers.fields.urls import trimmed
from tests.readers.reading import A, B, read, understood, urls


def records(content):
    return [found[:3] for found in read(content)]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_lines_keep_their_numbers_past_blanks_and_comments(end, pack):
    content = end.join(["\ufeff" + A, "", "# note", f"  {B}\t"]).encode()
    assert records(pack(content)) == [(1, A, None), (4, B, None)]


@pytest.mark.parametrize(
    ("line", "shown", "reason"),
    [
        (b"https://example.com/\0", r"https://example.com/\x00", "contains a NUL byte"),
        (b"https://example.com/\xff", r"https://example.com/\xff", "not valid UTF-8"),
        (b"x" * 32769, "x" * 200 + "…", "longer than 32 KiB"),
        ("ü".encode() * 16385, "ü" * 100 + "…", "longer than 32 KiB"),
    ],
    ids=["nul", "bad byte", "long", "long in bytes"],
)
def test_a_bad_line_is_rejected_and_the_rest_loads(line, shown, reason):
    content = b"\n".join([f"{A}/中文".encode(), line, B.encode()])
    assert records(content) == [(1, f"{A}/中文", None), (2, shown, reason), (3, B, None)]


@pytest.mark.parametrize(
    "line",
    [
        f"{A} [200] [Home, sweet [home]] [nginx]",
        f"{A} [\x1b[32m301,200\x1b[0m] [Cut sho",
        f"{A} [Home page]",
        f"{A}   (Status: 200) [Size: 12]",
        f"{A}  # the home page",
        f"\x1b[1;32m{A}\x1b[0m\x1b[K",
        f"\ufeff\xa0{A}\u200b\u3000",
    ],
)
def test_what_tools_leave_around_a_url_is_removed(line):
    assert urls(f"{line}\n{line}") == [A, A]


@pytest.mark.parametrize("url", [f"{A} [1].pdf", f"{A}?x[]=1&y[0]", f"{A}?q=a [b]", f"{A}?a&amp;b"])
def test_brackets_and_entities_in_a_url_stay(url):
    assert urls(url) == [url]


def test_a_route_is_a_link_only_with_a_base():
    content = f"#/inbox\n#!x\n# note\n{A}"
    assert urls(content) == [A]
    assert urls(content, base=B) == ["#/inbox", "#!x", A]


def test_table_rows_far_down_a_list_are_warned_about():
    assert "line 401 has a tab" in understood(f"{A}\n" * 400 + f"{B}\t200").warnings[0]


def test_a_url_of_exactly_the_limit_loads():
    url = A.ljust(32768, "x")
    assert records(url.encode()) == [(1, url, None)]


def test_a_huge_line_is_never_held_in_memory():
    member = gzip.compress(b"x" * 2**24, 1)
    content = gzip.compress(f"{A}\n".encode()) + member * 16 + gzip.compress(f"\n{B}".encode())
    tracemalloc.start()
    found = records(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [reason for _, _, reason in found] == [None, "longer than 32 KiB", None]
    assert peak < 2**24


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n# nothing\n", "empty"),
        (gzip.compress(b""), "empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9, "binary"),
        (gzip.compress(f"{A}\n".encode() * 999)[:-12], "cut short"),
        (gzip.compress(f"{A}\n".encode())[:-8] + bytes(8), "damaged"),
    ],
    ids=range(6),
)
def test_an_unusable_file_says_why(content, cause):
    with pytest.raises(InputError, match=cause):
        records(content)


@given(st.lists(st.text("ab \r\n", max_size=6), max_size=8))
def test_lines_do_not_depend_on_where_chunks_end(chunks):
    def seen(line):
        return line.strip() if len(line.strip()) <= 3 else "too long"

    lines = [line for part in split_lines(chunks, 3) for line in part]
    expected = re.split("\r\n|\r|\n", "".join(chunks))
    assert {n: seen(line) for n, line in enumerate(lines) if line.strip()} == {
        n: seen(line) for n, line in enumerate(expected) if line.strip()
    }


def test_any_mixture_of_white_space_and_marks_is_trimmed_in_one_pass():
    class Counted(str):
        strips = 0

        def strip(self, *characters):
            Counted.strips += 1
            assert Counted.strips <= 2
            return Counted(super().strip(*characters))

    spaces = [char for char in map(chr, range(0x10000)) if char.isspace()]
    padding = "\u200b".join(spaces * 100)
    assert trimmed(Counted(padding + A + padding)) == A
    assert urls(f'{{"url": "{A}' + " \u200b" * 400_000 + '"}') == [A]
