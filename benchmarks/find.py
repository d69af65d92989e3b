"""Searches over HTTP in a stored list, and `compare` of two such uploads beside importing one."""

import html
import re
import time
from statistics import median
from urllib.parse import urlencode, urlsplit

from benchmarks.scale import cut
from benchmarks.support.measure import DEDUPSITE, given_list, measure, print_row
from benchmarks.support.pages import Visitor, visiting
from benchmarks.support.servers import query, scratch_site

_PASSES = 5


def searched(visitor: Visitor, page: str, text: str) -> tuple[float, float, int]:
    """Return the seconds to the first answer and to a full page, and how many rows it has."""
    following, times, rows = [f"?{urlencode({'q': text})}"], [], 0
    while following:
        times.append(visitor.seconds(page + html.unescape(following[0]), None))
        following = re.findall('data-more="([^"]+)"', visitor.page)
        rows += visitor.page.count('<a class="url')
    return times[0], sum(times), rows


def main() -> None:
    path, count = given_list(__doc__)
    size = count * 10 // 11
    with scratch_site() as home:
        measure(*DEDUPSITE, "work", "--until-idle")
        old, new = (
            cut(path, 0, size, home / "old.txt"),
            cut(path, count - size, count, home / "new.txt"),
        )
        imported = measure(*DEDUPSITE, "dedup", old, "--collection=benchmark")
        measure(*DEDUPSITE, "work", "--until-idle")
        hosts = [name for (name,) in query("SELECT name FROM catalog_host ORDER BY urls DESC")]
        last = query("SELECT text FROM catalog_record ORDER BY place DESC LIMIT 1")[0][0]
        rare = urlsplit(last).path
        searches = {
            "The largest host": hosts[0],
            "The smallest host": hosts[-1],
            "The domain of them all": ".".join(hosts[0].split(".")[-2:]),
            "A prefix with its host": urlsplit(last).netloc + rare,
            "A common path prefix": rare[: rare.find("/", 1)],
            "A path prefix that is nowhere": "/nowhere/",
            "A common word": rare.split("/")[1],
            "A word that is nowhere": "nowhere",
            "A Chinese word that is nowhere": "手机",
        }
        print_row("Search", "First answer, ms", "Full page or the end, ms", "Rows", head=True)
        with visiting(home) as visitor:
            for name, text in searches.items():
                runs = [
                    searched(visitor, "/admin/catalog/collection/1/", text) for _ in range(_PASSES)
                ]
                first, whole, rows = map(median, zip(*runs, strict=True))
                print_row(name, 1000 * first, 1000 * whole, rows)
            measure(*DEDUPSITE, "dedup", new, "--collection=benchmark")
            measure(*DEDUPSITE, "work", "--until-idle")
            started = time.perf_counter()
            visitor.seconds("/admin/catalog/upload/2/compare/", {"other": "1"})
            job = measure(*DEDUPSITE, "work", "--until-idle")
            job = job._replace(seconds=time.perf_counter() - started)
        if visitor.errors or not query(
            "SELECT id FROM catalog_comparison WHERE counts IS NOT NULL"
        ):
            raise SystemExit("a page gave an error")
        runs_by_name = {
            "Importing one": imported,
            "Comparing on the site": job,
            "`compare --collection`": measure(
                *DEDUPSITE, "compare", "--collection=benchmark", "1", "2"
            ),
            "`compare` of the files": measure(*DEDUPSITE, "compare", old, new),
        }
    print()
    print_row("Run", "Seconds", "Peak MB", "Over the import", head=True)
    for name, run in runs_by_name.items():
        print_row(
            name, f"{run.seconds:.1f}", run.megabytes, f"{run.seconds / imported.seconds:.2f}"
        )


if __name__ == "__main__":
    main()
