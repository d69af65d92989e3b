import gzip
import io
import tarfile
import zipfile

import pytest

from benchmarks.readers import PACKERS, zstd
from dedupsite.readers import InputError
from tests.readers.reading import A, B, C, read, understood, urls, zip_of

LIST = "".join(f"{A}/{n}\n" for n in range(30)).encode()
STREAMS = ["gzip", "bzip2", "xz", "zstd"]


@pytest.mark.parametrize("packing", sorted({*PACKERS} - {"tar"}))  # Its end is only padding.
def test_a_packed_file_cut_anywhere_is_refused(packing):
    content = PACKERS[packing](LIST)
    for end in range(4, len(content)):
        with pytest.raises(InputError, match="cut short"):
            read(content[:end])


@pytest.mark.parametrize("packing", STREAMS)
def test_joined_streams_are_all_read_and_a_damaged_one_is_not_ignored(packing):
    content = PACKERS[packing](LIST)
    assert len(read(content * 2)) == 60
    with pytest.raises(InputError, match="damaged"):
        read(content + b"x" + content[1:])


def test_members_are_read_in_order_each_in_its_own_way():
    content = zip_of(
        {
            "README": "These are the lists.",
            "a/": "",
            "a/list.gz": gzip.compress(A.encode()),
            "__MACOSX/a/._list.gz": b"\0\5",
            "logo.png": bytes(range(256)),
            "b.zip": zip_of({"x": f"n;url\n1;{B}".encode("utf-16"), "y": f'["{C}"]'}),
        }
    )
    found = [(found.part, found.line, found.text) for found in read(content)]
    assert found == [("a/list.gz", 1, A), ("b.zip/x", 2, B), ("b.zip/y", 1, C)]
    reading = understood(content)
    assert reading.format == "list"
    assert [warning.split(":")[0] for warning in reading.warnings] == ["README", "logo.png"]


def test_an_only_member_has_no_part_name():
    assert read(zip_of({"list.txt": A}))[0].part == ""


def test_warnings_are_capped():
    warnings = understood(zip_of({"list": A} | {str(n): "" for n in range(99)})).warnings
    assert (len(warnings), warnings[-1]) == (20, "further warnings are left out")


@pytest.mark.parametrize("packing", PACKERS)
def test_the_unpacked_size_is_limited(packing, monkeypatch):
    monkeypatch.setenv("DEDUPSITE_MAX_UNPACKED_BYTES", str(2 * len(LIST)))
    assert len(urls(PACKERS[packing](LIST))) == 30
    with pytest.raises(InputError, match="DEDUPSITE_MAX_UNPACKED_BYTES"):
        read(PACKERS[packing](LIST * 3))


def test_the_members_are_limited(monkeypatch):
    monkeypatch.setattr("dedupsite.readers.limits.MAX_MEMBERS", 3)
    with pytest.raises(InputError, match="more than 3 members"):
        read(zip_of({"a": A, "b": zip_of({"c": B, "d": C})}))


def packed_often():
    content = LIST
    for _ in range(5):
        content = gzip.compress(content)
    return content


def tar_of(members, form=tarfile.PAX_FORMAT):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=form) as archive:
        for name, text in members.items():
            (member := tarfile.TarInfo(name)).size = len(text or "")
            if text is None:
                member.type, member.linkname = tarfile.SYMTYPE, "/etc/passwd"
            archive.addfile(member, io.BytesIO((text or "").encode()))
    return file.getvalue()


@pytest.mark.parametrize("form", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
def test_a_tar_file_gives_its_files_and_follows_no_link(form):
    members = {"../up/" + "长" * 90: A, "link": None, "./._litter": "junk", "/b.csv": f"url\n{B}"}
    assert urls(tar_of(members, form)) == [A, B]
    assert "passed over links" in understood(tar_of(members, form)).warnings[0]


@pytest.mark.parametrize("packed", [False, True])
def test_a_zstd_file_can_bring_its_dictionary(packed):
    lines = [f"{A}/{n}/{n * 7919}\n".encode() for n in range(2000)]
    shared = zstd.train_dict(lines, 2000)
    own = zstd.compress(shared.dict_content) if packed else shared.dict_content
    start = b"\x5d\x2a\x4d\x18" + len(own).to_bytes(4, "little") + own
    content = start + b"".join(zstd.compress(line, zstd_dict=shared) for line in lines[:9])
    assert urls(content) == [line.decode().strip() for line in lines[:9]]
    with pytest.raises(InputError, match="cut short"):
        urls(start[:-1])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zip_of({"a": "", "b": "no links"}), "no member of the archive holds URLs"),
        (lambda: zip_of({"a": A, "b": gzip.compress(LIST)[:-9]}), "^b: .*cut short"),
        (lambda: zip_of({"a": LIST}, 0).replace(b"/a/7", b"/a/8"), "damaged"),
        (lambda: zip_of({"a": A}, zipfile.ZIP_BZIP2), "Deflate"),
        (lambda: zip_of({"mimetype": "", "content.xml": ""}), "save it as XLSX"),
        (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "save it as XLSX"),
        (packed_often, "packed more than 4 times"),
        (lambda: b"7z\xbc\xaf" + bytes(99), "7z archive"),
        (lambda: tar_of({"a": A, "b": B}, tarfile.GNU_FORMAT)[:1024], "tar file is cut short"),
        (lambda: tar_of({"a": A, "bb": B}).replace(b"bb", b"bc"), "cut short or damaged"),
        (lambda: tar_of({"a" * 2**21: A}), "cut short or damaged"),
    ],
)
def test_an_unusable_archive_says_why(make, cause):
    with pytest.raises(InputError, match=cause):
        read(make())
