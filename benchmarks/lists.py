"""The commands on a list of bare URLs, beside mawk and uro, and `clean` beside `dedup`."""

import shutil
import sys
from pathlib import Path

from benchmarks.inputs.lists import crawl_like
from benchmarks.support.measure import DEDUPSITE, given_list, print_comparisons

LONG_LIST = 2_000_000


def main() -> None:
    path, records = given_list(__doc__)
    if not shutil.which("mawk"):
        sys.exit("mawk is not installed")
    mawk, uro = ["mawk", "!s[$0]++"], [str(Path(sys.executable).with_name("uro")), "-i"]
    beside_uro = [
        "clean",
        "clean --for endpoints",
        "similar --by template --keep 1",
        "similar --by params --keep 1",
    ]
    commands = {words: [*DEDUPSITE, *words.split()] for words in ("dedup", *beside_uro)}

    def on(path: str | Path, *names: str) -> dict[str, list[str]]:
        return {f"`{name}`": [*commands[name], str(path)] for name in names}

    print_comparisons(f"{records:,} URLs", on(path, "dedup"), "mawk", [*mawk, path], 7, head=True)
    print_comparisons(f"{records:,} URLs", on(path, *beside_uro), "uro", [*uro, path])
    with (long := Path(path).with_name("long.txt")).open("w") as file:
        file.writelines(f"{url}\n" for url in crawl_like(LONG_LIST))
    name = f"{LONG_LIST:,} generated URLs"
    print_comparisons(name, on(long, "dedup"), "mawk", [*mawk, str(long)])
    print_comparisons(name, on(long, "clean"), "`dedup`", [*commands["dedup"], str(long)])
    (one := Path(path).with_name("one.txt")).write_text("https://example.com/a\n")
    print_comparisons("One URL", on(one, "dedup"), "uro", [*uro, str(one)], 11)


if __name__ == "__main__":
    main()
