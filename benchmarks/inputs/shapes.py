"""Lists of awkward shapes. Each function takes the lines that an ordinary list would have."""

from collections.abc import Callable, Iterable

from benchmarks.inputs.lists import crawl_like

_SITE = "https://example.org"


def _word(number: int) -> str:
    """Letters alone, so that no template takes it for an id."""
    return f"{number * 2654435761 % 2**32:x}".translate(str.maketrans("0123456789", "ghijklmnop"))


SHAPES: dict[str, Callable[[int], Iterable[str]]] = {
    "Ordinary": crawl_like,
    "One host": lambda lines: (f"{_SITE}/{url.split('/', 3)[3]}" for url in crawl_like(lines)),
    "One cluster": lambda lines: (f"{_SITE}/item?id={n}&utm_source=a" for n in range(lines)),
    "All distinct": lambda lines: (f"https://{_word(n)}.org/{_word(n)}" for n in range(lines)),
    "All the same": lambda lines: [f"{_SITE}/a?b=1"] * lines,
    # In these two it is the URLs that grow, up to the limit, and not their number.
    "Long URLs": lambda lines: (
        f"{_SITE}/{'/'.join(_word(n + k) for k in range(min(lines // 80, 3000)))}"
        for n in range(200)
    ),
    "Many parameters": lambda lines: (
        f"{_SITE}/s?{'&'.join(f'{_word(n + k)}=1' for k in range(min(lines // 80, 2800)))}"
        for n in range(200)
    ),
}
