import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_possessive_group_works_before_python_3_11_5():
    """There it keeps what its failed last round took, unless its last branch is `(?!)`."""
    unguarded = re.compile(r"(?<!\|\(\?!\))(?<!\()\)(?:[*+?]|\{[\d,]+\})\+").search
    packages = "dedupsite", "filters", "similarity"
    sources = [path for name in packages for path in (ROOT / name).rglob("*.py")]
    assert sources
    assert unguarded("(?:ab)*+")
    assert [path.name for path in sources if unguarded(path.read_text())] == []
