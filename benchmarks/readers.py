"""Each reader's peak memory at N and 10 N rows, and on files made to exhaust it.

python -m benchmarks.readers [N]
"""

import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO

import xlsxwriter

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Writer = Callable[[IO[bytes], int], None]

# Linux carries ru_maxrss over from the parent, so the process's own peak is read where it can be.
READ = """
import os, re, resource, sys, time
from dedupsite.readers import InputError, read_batches
try:
    counts = [(len(b), len(b.rejections)) for b in read_batches(open(sys.argv[1], "rb"))]
    result = f"{sum(n for n, _ in counts):,} records, {sum(n for _, n in counts):,} rejected"
except InputError as error:
    result = f"refused: {error}"
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
if os.path.exists("/proc/self/status"):
    peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 2**10
print(peak, time.process_time(), result)
"""


def urls(rows: int) -> Iterator[str]:
    return (f"https://www.site{n % 97}.example.com/articles/{n}?page={n % 13}" for n in range(rows))


def text(row: str, start: str = "", between: str = "\n", end: str = "\n") -> Writer:
    def write(file: IO[bytes], rows: int) -> None:
        file.write(start.encode())
        for number, url in enumerate(urls(rows)):
            file.write(((between if number else "") + row.replace("URL", url)).encode())
        file.write(end.encode())

    return write


def write_xlsx(file: IO[bytes], rows: int) -> None:
    with xlsxwriter.Workbook(file, {"strings_to_urls": False}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Address", "Status"])
        for number, url in enumerate(urls(rows), 1):
            sheet.write_row(number, 0, [url, 200])
        sheet.write_url(1, 0, "https://example.com/", string="Home")


def write_parquet(file: IO[bytes], rows: int) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table({"url": list(urls(rows))}), file)


def tarred(content: bytes) -> bytes:
    file, member = io.BytesIO(), tarfile.TarInfo("list")
    member.size = len(content)
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return file.getvalue()


def zipped(content: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo("list"), content, zipfile.ZIP_DEFLATED)
        archive.writestr(zipfile.ZipInfo("README"), "The pages of one crawl.")
    return file.getvalue()


OBJECT = json.dumps({"url": "URL", "response": {"status": 200, "type": "text/html"}})
POST = {"method": "POST", "url": "URL", "postData": {"mimeType": "text/plain", "text": "a"}}
HTTP = "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n<p>"
CAPTURE = "WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: URL\r\nContent-Length: "
ARC = "filedesc://a.arc 0.0.0.0 20010304120000 text/plain 0\n"
BURP = f"<item><url>URL</url><method>GET</method><response><![CDATA[{HTTP}]]></response></item>"
WRITERS: dict[str, Writer] = {
    "list": text("URL"),
    "csv": text('URL,200,"Title, with a comma"', "Address,Status,Title\n"),
    "json": text(OBJECT, '{"results": [', ",", "]}"),
    "jsonl": text(OBJECT),
    "sitemap": text("<url><loc>URL</loc></url>", "<urlset>", end="</urlset>"),
    "har": text(json.dumps({"request": POST}), '{"log": {"entries": [', ",", "]}}"),
    "cdx": text("com,example)/ 20240105100000 URL text/html 200 ABC", " CDX N b a m s k\n"),
    "cdxj": text('com,example)/ 20240105100000 {"url": "URL", "status": "200"}'),
    "warc": text(f"{CAPTURE}{len(HTTP)}\r\n\r\n{HTTP}\r\n\r\n", between="", end=""),
    "xlsx": write_xlsx,
    "text": text("- [A page](URL), to read"),
    "log": text('::1 - - [12/Mar/2025:09:14:00 +0000] "GET URL HTTP/1.1" 200 5'),
    "arc": text(f"URL 192.0.2.1 20010304120100 text/html {len(HTTP)}\n{HTTP}", ARC),
    "burp": text(BURP, '<items burpVersion="1">', end="</items>"),
    "feed": text("<item><link>URL</link></item>", "<rss><channel>", end="</channel></rss>"),
    "bookmarks": text('<DT><A HREF="URL">A page</A>', "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n"),
    "shortcut": text("[InternetShortcut]\nurl=URL"),
    "python": text("'URL'", "[", ", ", "]"),
    "parquet": write_parquet,
}
PACKERS: dict[str, Callable[[bytes], bytes]] = {
    "gzip": lambda content: gzip.compress(content, 1, mtime=0),
    "bzip2": lambda content: bz2.compress(content, 1),
    "xz": lambda content: lzma.compress(content, preset=1),
    "zstd": zstd.compress,
    "zip": zipped,
    "tar": tarred,
}


def framed(response: bytes) -> bytes:
    start = CAPTURE.replace("URL", "https://example.com/").encode()
    return b"%s%d\r\n\r\n%s\r\n\r\n" % (start, len(response), response)


def capture(body: bytes, coding: str = "identity") -> bytes:
    headers = f"Content-Type: text/html\r\nContent-Encoding: {coding}\r\nTransfer-Encoding: chunked"
    return framed(f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n".encode() + body)


def bomb(filler: bytes, start: bytes = b"", end: bytes = b"") -> bytes:
    return gzip.compress(start) + gzip.compress(filler * 2**24) * 64 + gzip.compress(end)


def hostile_files() -> Iterator[tuple[str, bytes]]:
    url = b"https://example.com/"
    row = b'{"url": "%s"}' % url
    yield "gzip, 1 GiB of NULs", bomb(b"\0")
    yield "gzip, a 1 GiB line", bomb(b"a", url + b"\n")
    yield "gzip, 1 GiB of line ends", bomb(b"\n", url)
    yield "gzip, a 1 GiB CSV cell", bomb(b"a", b"url,n\n" + url + b',1\n"')
    yield "gzip, a 1 GiB JSON string", bomb(b"a", b"[" + row + b',"', b'"]')
    yield "gzip, a 1 GiB XML text", bomb(b"a", b"<urlset><url><loc>", b"</loc></url></urlset>")
    yield "gzip, a 1 GiB WARC header", bomb(b"a", b"WARC/1.0\r\n")
    yield "gzip, a 1 GiB text in JSON Lines", bomb(b"a", b'{"text":"', b'"}\n{"text":"b"}')
    yield "gzip, a 1 GiB text in JSON", bomb(b"a", b'[{"text":"', b'"},{"text":"b"}]')
    yield "gzip, a 1 GiB text in CSV", bomb(b"a", b'id,text\n1,"', b'"\n2,b')
    yield "gzip, a 1 GiB Python string", bomb(b"a", b"['%s', '" % url, b"']")
    yield "gzip, a 1 GiB bookmark", bomb(b"a", b"<!DOCTYPE NETSCAPE-Bookmark-file-1><A HREF=")
    burp = b"<items burpVersion=''><item><url>%s</url><response>" % url
    yield "gzip, a 1 GiB response in Burp's XML", bomb(b"a", burp, b"</response></item></items>")
    yield "text, 200,000 links on one line", b"[a](%s)" % url * 200_000
    yield "WARC, a page that inflates to 1 GiB", capture(bomb(b"a"), "gzip")
    yield "WARC, a page 2 million elements deep", capture(b"<div>" * 1_999_999)
    yield (
        "WARC, a tag with a million attributes",
        capture(b"<p %s>" % b" ".join(b"a%d" % n for n in range(10**6))),
    )
    yield "JSON, 10 million arrays deep", b"[" * 10**7 + b"]" * 10**7
    yield "JSON, a million objects deep", b'{"a":' * 10**6 + b"1" + b"}" * 10**6
    yield "JSON Lines, one line a million deep", row + b"\n" + b"[" * 10**6 + b"]" * 10**6


def read(path: Path) -> tuple[float, float, str]:
    """Return the peak in MB, the CPU seconds and the result of reading in a new process."""
    output = subprocess.check_output([sys.executable, "-c", READ, path], text=True)
    peak, seconds, result = output.strip().split(" ", 2)
    return float(peak), float(seconds), result


def main(rows: int = 50_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        print(f"| Format | MB at {rows:,} | MB at {10 * rows:,} | Ratio | Records per CPU second |")
        print("|" + " --- |" * 5)
        for name in [*WRITERS, *PACKERS]:
            peaks = []
            for size in (rows, 10 * rows):
                with path.open("wb") as file:
                    WRITERS.get(name, WRITERS["list"])(file, size)
                if name in PACKERS:
                    path.write_bytes(PACKERS[name](path.read_bytes()))
                peak, seconds, result = read(path)
                assert result == f"{size:,} records, 0 rejected", result
                peaks.append(peak)
            few, many = peaks
            print(f"| {name} | {few:.0f} | {many:.0f} | {many / few:.2f} | {size / seconds:,.0f} |")
        print("\n| File | Peak MB | CPU seconds | Result |\n|" + " --- |" * 4)
        for name, content in hostile_files():
            path.write_bytes(content)
            peak, seconds, result = read(path)
            print(f"| {name} | {peak:.0f} | {seconds:.1f} | {result} |")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
