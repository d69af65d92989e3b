"""Knows the lines that directory scanners print, such as feroxbuster, gobuster and dirsearch."""

import re

# Its last group is the URL or the path that was found.
FINDING = re.compile(
    r"(?:\[[\d:]+\] )?[1-5]\d\d(?: +(?:- +|[A-Z]{3,7} +)?[\d.]+[KMG]?[Blwc])+ +(?:- )?"
    r"((?:/|\w+://)\S*)|(\S++) ++\(Status: \d{3}\)"
).match
# Settings, messages and progress bars. Only beside findings are they known to be that.
BANNER = re.compile(r"[^│]*+│|\[\+\] |\[[#>-]+\] - |MSG |Target: |# Dirsearch ").match


def has_banner(lines: list[str]) -> bool:
    return any(map(FINDING, lines)) and any(map(BANNER, lines))
