import io

import pytest

from dedupsite.readers import AmbiguousInput, Detail, InputError, Reading, read_batches
from tests.readers.reading import A, B, C, Pipe, read, understood, urls


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "above",
    [
        "Title~URL~Code\n",
        "标题~网址~状态\n",
        "What~Where~How\n",
        "",
        "sep=~\nTitle~URL~Code\n",
        "Links, week 12\n\nTitle~URL~Code\n~~\n",
        "Top pages~~\n~~\nTitle~URL~Code\n",
        "Site:~https://example.com/\n\nTitle~URL~Code\n",
        "# made on Monday\n#~URL~Code\n",
    ],
)
def test_any_separator_header_and_line_end_gives_the_same_urls(above, separator, end):
    content = f'{above}Home~{A}~200\n\n"x~ y"~"{B}?q=1~2"~404\n'
    content = content.replace("~", separator).replace("\n", end)
    assert urls(content) == urls(Pipe(content.encode())) == [A, f"{B}?q=1{separator}2"]


def test_rows_keep_their_lines_and_other_columns():
    first, second = read(f'Note,URL,Note,\n"two\r\nlines",{A},x,y\n\nnul\0,{B},,\n')
    assert (first.line, second.line) == (2, 5)
    assert first.detail == Detail({"Note": "two\r\nlines", "Note (2)": "x", "column 4": "y"})
    assert second.detail.columns["Note"] == r"nul\x00"


@pytest.mark.parametrize(
    "content",
    [
        f"{A},200\n{B},404",
        f"{A},Home page\n{B},News",
        f"{A};2024-01-05\n{B};2024-01-06",
        f"{A}\tx\n{B}\ty",
        f"{A},\n{B},",
        f"1,{A}\n2,{B}",
        f'"{A}"\n"{B}"',
        f"200 {A}\n404 {B}",
        f"{A}   200\n{B}   404",
        f"url\n{A}\n{B}",
        f"Report\n\n链接\n{A}\n{B}",
        f"url,code\n{A},200\n#{C},200\n# gone\n{B},200",
    ],
)
def test_a_table_gives_all_its_urls_and_nothing_else(content):
    assert urls(content) == [A, B]


@pytest.mark.parametrize(
    "lines",
    [
        [f"{A}?box=1,2,3", f"{B}?box=4,5,6"],
        [f"{A},b", B, C],
        [f"{A};jsessionid=1", f"{B};jsessionid=2"],
        [f"{A}/0,1518,00.html", f"{B}/0,1519,00.html"],
        [f"{A}/w_200,h_300/x", f"{B}/w_200,h_300/x"],
        [f"{A}/Smith, John.pdf", f"{B}/Doe, Jane.pdf"],
        [f"{A}/annual report", f"{B}/press release"],
        [f"{A}?q=a|b", f"{B}?q=c|d"],
        ["nonsense", f"{A}?x=1,2", B],
    ],
)
def test_a_list_with_separators_in_its_urls_is_not_split(lines):
    assert urls("\n".join(lines)) == lines


def test_a_header_over_one_column_does_not_split_its_urls():
    assert urls(f"url\n{A}?x=1,2\n{B}?x=3,4") == [f"{A}?x=1,2", f"{B}?x=3,4"]


def test_what_could_be_a_list_or_a_table_is_asked_about():
    content = f"{A},17\n{B},5"
    with pytest.raises(AmbiguousInput, match=r"--format csv.*--format list"):
        read(content)
    assert urls(content, format="csv") == urls(content, column="1") == [A, B]
    assert urls(content, format="list") == content.split()


def test_ragged_rows_without_a_header_do_not_pass_as_a_list():
    with pytest.raises(AmbiguousInput, match="--format"):
        read(f"{A},Home\n{B},News, more\n{C},x")


def test_dotted_headers_are_not_taken_for_hosts():
    assert urls(f"request.url,response.status\n{A},1\n{B},2") == [A, B]


def test_a_first_row_without_a_url_is_not_taken_for_a_header():
    assert urls(f"x,,404\ny,{A},200\nz,{B},200") == ["the URL is empty", A, B]
    assert urls(f"x,mailto:a@b.c\ny,{A}\nz,{B}") == ["mailto:a@b.c", A, B]


@pytest.mark.parametrize(
    ("header", "column"),
    [("Redirect URL,Address", "Address"), ("来源,网址", "网址"), ("image.url,link", "link")],
)
def test_a_clear_name_decides_between_url_columns(header, column):
    assert urls(f"{header}\n{A},{B}") == [B]
    assert understood(f"{header}\n{A},{B}").column == column


def test_equal_candidates_are_shown_and_chosen_by_name_or_number():
    content, reading = f"From,To\n{A},{B}\n{B},{C}", Reading()
    with pytest.raises(AmbiguousInput, match="--column"):
        read(content, reading)
    assert (reading.columns, reading.sample) == (["From", "To"], [[A, B], [B, C]])
    assert urls(content, column="to") == urls(content, column="2") == [B, C]


@pytest.mark.parametrize("column", ["Link", "3", "0", "Title"])
def test_a_wrong_column_names_the_option(column):
    with pytest.raises(AmbiguousInput, match="--column"):
        read(f"Title,URL\nHome,{A}", column=column)


def test_a_table_without_urls_is_not_read_as_a_list():
    with pytest.raises(InputError, match="no column holds URLs"):
        read("name,age\nAnn,31\nBo,45")


def test_relative_and_bare_addresses_count_as_urls():
    assert urls("Page,Views\n/a,1\n/b,2", base=A) == ["/a", "/b"]
    assert urls("Rank,Site\n1,example.com\n2,example.org") == ["example.com", "example.org"]
    assert urls(f"host,target\nexample.com,{A}") == [A]


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (",x", "the URL is empty"),
        (f'"{C}\nmore",x', "contains a line break"),
        (f'{C},"x', "a quote is never closed"),
        (f"{C}?x=1,2,x", "more cells than the header has; the URL may lack its quotes"),
        ("url,note", "repeats the header"),
        (f"{C},{'x' * 5_000_000}", "the record's columns and body are larger than 4 MiB"),
        (f"{C},{'x' * 9_000_000}", "the record's columns and body are larger than 4 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_rejected_and_the_rest_loads(row, reason):
    assert urls(f'url,note\n{A},x\n{row}\n{B},"y"\n') == [A, reason, B]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    assert urls(f'title\turl\n"Open\t{A}\nx\t{B}\n5"\t{C}\n') == [A, B, C]


def test_a_row_that_starts_with_a_hash_but_has_its_url_is_data():
    assert urls(f"title,url\n# 1 song,{A}\n#2,{B}") == [A, B]


def test_a_title_above_a_list_does_not_split_it():
    lines = [f"{A}?box=1,2,3", f"{B}?box=4,5,6"]
    assert urls("\n".join(["Report,,", *lines]))[1:] == lines


@pytest.mark.parametrize("content", [f"{A}\n{B}", f"n,url\n1,{A}\n2,{B}", f'["{A}",\n"{B}"]'])
def test_a_markdown_fence_around_pasted_text_is_ignored(content):
    assert urls(f"```text\n{content}\n```\n") == [A, B]


def test_a_quote_in_a_tab_separated_title_is_only_text():
    assert urls(f'title\turl\n"Open\t{A}\n"Hi" there\t{B}\n') == [A, B]


@pytest.mark.parametrize("between", [" ", ", ", ",", "\n", ";", " | ", " and ", "，"])
def test_each_url_of_a_cell_is_a_record_without_the_rows_response(between):
    content = f'url,status\n"{A}{between}{B}",200\n{C},200\n'.encode()
    assert urls(content) == [A, B, C]
    (batch,) = read_batches(io.BytesIO(content), responses=True)
    assert [bool(detail.response) for detail in batch.details.values()] == [False, False, True]


def test_a_url_inside_another_stays_there():
    inner = [f"{A}?to={B}", f"{A}/web/2020/{B}", f"{A}?u={B},{C}"]
    assert urls("url,n\n" + "".join(f'"{url}",1\n' for url in inner)) == inner


def test_valid_csv_is_read_as_such_and_a_cell_like_rows_is_warned_about():
    content = f'url,note\n{A},"one\n{B},two"\n{C},x\n'
    assert urls(content) == [A, C]
    assert "look like rows" in understood(content).warnings[0]


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (f"Logo,Domain\n{A}.png,a.test\n{B}.png,b.test", ["a.test", "b.test"]),
        (f"Canonical URL;Page URL;Referrer\n{C};{A};{C}\n{C};{B};{A}", [A, B]),
        (f"Canonical URL,Landing,Image\n{C},{A},{C}\n{C},{B},{A}", [A, B]),
        (f"Domain,Example\nexample.com,{A}\nexample.com,{B}", [A, B]),
        (f"Image,Size\n{A}.png,1\n{B}.png,2", [f"{A}.png", f"{B}.png"]),
    ],
)
def test_a_column_of_icons_or_canonicals_is_the_last_choice(content, wanted):
    assert urls(content) == wanted


@pytest.mark.parametrize(
    "content",
    [f"Source,Destination\n{A},{B}\n{B},{C}", f"a.test,{A}.png\nb.test,{B}.png"],
)
def test_two_columns_that_could_both_be_meant_need_a_choice(content):
    with pytest.raises(AmbiguousInput, match="--column"):
        urls(content)


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
@pytest.mark.parametrize("title", ["Red, blue", "It''s, here", "It's, here"])
def test_cells_may_stand_in_single_quotes(separator, title):
    rows = [("title", "url"), (title, f"{A}?x=1,2"), ("Other", B)]
    found = read("".join(separator.join(f"'{cell}'" for cell in row) + "\n" for row in rows))
    assert [each.text for each in found] == [f"{A}?x=1,2", B]
    assert found[0].detail.columns == {"title": title.replace("''", "'")}


@pytest.mark.parametrize("logo", ["Logo", "Logo URL"])
@pytest.mark.parametrize("home", ["Homepage", "Home page", "Company site"])
def test_logos_are_not_taken_in_place_of_home_pages(logo, home):
    content = f"Name,{logo},{home}\nA,{A}.png,a.example.com\nB,{B}.png,b.example.com"
    assert urls(content) == ["a.example.com", "b.example.com"]


def test_home_pages_beside_urls_of_an_unknown_kind_are_asked_about():
    with pytest.raises(AmbiguousInput, match="--column"):
        read(f"Name,Brand,Homepage\nA,{A},a.example.com\nB,{B},b.example.com")
