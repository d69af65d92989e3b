"""Strict workbooks, which differ from the usual ones in little but their namespaces."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from dedupsite.readers.containers.zip import member_chunks
from dedupsite.readers.limits import Allowance
from filters.temporary import temporary_file

_STRICT = b"http://purl.oclc.org/ooxml/"
# Only an attribute's value is changed, and not a cell that holds such an address.
_NAMESPACE = re.compile(rb"""((?:xmlns(?::\w+)?|Type)=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_USUAL = rb"\1http://schemas.openxmlformats.org/\2/2006/"
_LONGEST = 200


@contextmanager
def in_usual_form(archive: zipfile.ZipFile) -> Iterator[zipfile.ZipFile]:
    """Give the workbook itself, or a temporary copy of a strict one."""
    allowance, names = Allowance(), archive.namelist()  # The caller has counted its size.
    books = [archive.getinfo(name) for name in names if name == "xl/workbook.xml"]
    if not any(_STRICT in next(member_chunks(archive, book, allowance), b"") for book in books):
        yield archive
        return
    with temporary_file() as file:
        with zipfile.ZipFile(file, "w") as copy:
            for name in dict.fromkeys(names):
                with copy.open(name, "w", force_zip64=True) as target:
                    held = b""
                    for chunk in member_chunks(archive, archive.getinfo(name), allowance):
                        data = _NAMESPACE.sub(_USUAL, held + chunk)
                        target.write(data[:-_LONGEST])
                        held = data[-_LONGEST:]
                    target.write(held)
        with zipfile.ZipFile(file) as usual:
            yield usual
