"""Finds the answers that stand in a page's place: walls, and "not found" pages with status 200."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from filters.caches import per_text
from filters.urls.canonical import split_canonical
from filters.urls.escapes import name_of
from similarity.pages import kinds
from similarity.pages.forms import is_sign_in, path_of, without_view
from similarity.pages.visits import Visit


@dataclass(frozen=True)
class Thresholds:
    """At how many names one answer is a wall, if nothing ties it to them."""

    min_names: int = 3  # A page often has two, such as an id and a slug.
    min_names_outside_the_layout: int = 2  # A proxy's or a firewall's page lacks the template.
    min_values: int = 3  # Of one parameter. Two are often only two sources of visitors.
    # Of: it looks like a wall, the parameter chooses other pages, and it never came without it.
    min_signs: int = 2
    min_paths_of_a_body: int = 3  # These two are for crawls with only a digest of each body.
    min_queries_of_a_body: int = 5


THRESHOLDS = Thresholds()

_without_view = per_text(without_view)


def find_stock_answers(pages: Sequence[Visit], errors: Mapping[int, str]) -> dict[int, str]:
    """Return WALL or MISSING by position. `errors` has the kinds of the site's error pages."""
    answers = defaultdict[Hashable, list[int]](list)
    for position, page in enumerate(pages):
        if page.content:
            answers[page.content.digest].append(position)
        elif page.digest and page.is_html:
            answers[page.digest].append(position)
    errors = {**_hinted_answers(pages), **errors}
    choosing, found = _choosing_parameters(pages), dict[int, str]()
    for positions in answers.values():
        group = [pages[position] for position in positions]
        if group[0].content:
            own = list(_kinds_in(group, errors, choosing))
        else:
            own = [kinds.WALL * _is_generic_body(group)] * len(group)
        found |= {position: kind for position, kind in zip(positions, own, strict=True) if kind}
    return found


def _hinted_answers(pages: Sequence[Visit]) -> dict[int, str]:
    """Words of an error count where unrelated URLs got them, each perhaps with its own address."""
    asking, hints = defaultdict[int, set[str]](set), dict[int, str]()
    for page in pages:
        if (content := page.content) and content.traits.hints and not page.declared_canonical:
            answer = content.traits.answer or content.digest
            # A long text with such words may be an article about them, and must not go.
            is_sure = content.traits.is_short or content.traits.kind == kinds.LIST
            hints[answer] = content.traits.hints if is_sure else kinds.WALL
            asking[answer].add(_path_of(page))
    return {answer: hints[answer] for answer, names in asking.items() if len(names) > 1}


def _kinds_in(
    group: list[Visit], errors: Mapping[int, str], choosing: Mapping[str, int]
) -> Iterator[str]:
    """The group has one content. Yield "" for each URL whose page that is."""
    canonicals = {page.declared_canonical for page in group}
    is_declared = len(canonicals) == 1 and not canonicals & {""}
    is_generic = _is_generic(group, is_declared)
    by_value = set() if is_declared or len(group) == 1 else _asking_by_value(group, choosing)
    has_sign_in = any(page.content and page.content.traits.asks_for_password for page in group)
    sign_in_names = {_name_of(page) for page in group if has_sign_in and _is_sign_in_address(page)}
    for page in group:
        assert page.content
        traits = page.content.traits
        stock = traits.says or errors.get(traits.answer or page.content.digest, "")
        if traits.asks_for_password:
            is_its_copy = _name_of(page) in sign_in_names and page.canonical not in by_value
            yield "" if _is_sign_in_address(page) or is_its_copy else kinds.WALL
        elif page.canonical in by_value:
            yield stock or kinds.WALL
        elif _has_asked_for_it(page) or (stock == kinds.MISSING and _is_home(page)):
            yield ""
        else:
            yield stock or kinds.WALL * is_generic


def _has_asked_for_it(page: Visit) -> bool:
    assert page.content
    return page.content.traits.matches_path or _explains_its_query(page)


def _explains_its_query(page: Visit) -> bool:
    assert page.content
    return page.content.traits.has_permalinks or page.content.names_its_referrer


def _is_sign_in_address(page: Visit) -> bool:
    assert page.content
    traits = page.content.traits
    opened_from_menu = traits.is_in_the_menu and page.content.names_its_referrer
    return bool(is_sign_in(page.canonical)) or traits.matches_path or opened_from_menu


def _is_home(page: Visit) -> bool:
    return page.url_without_tracking.count("/") == 3 and page.url_without_tracking.endswith("/")


def _is_generic(group: list[Visit], is_declared: bool) -> bool:
    """Say whether URLs that ask for different things all got this answer."""
    content = group[0].content
    assert content
    if len(group) == 1:
        return False
    unexplained = [page for page in group if not _has_asked_for_it(page)]
    # `/item/1/details` and `/item/2/details` end alike too, so only a long text goes by that.
    names = len(set(map(_path_of if content.traits.is_short else _name_of, unexplained)))
    is_named = is_declared or len(unexplained) < len(group) or any(map(_is_home, group))
    if not content.traits.is_short and (is_named or content.traits.kind == kinds.LIST):
        return False
    if is_declared and any(page.url_without_tracking == page.declared_canonical for page in group):
        return False
    if not any(page.content and page.content.in_usual_layout for page in group):
        return names >= THRESHOLDS.min_names_outside_the_layout
    return names >= THRESHOLDS.min_names


def _asking_by_value(group: list[Visit], choosing: Mapping[str, int]) -> set[str]:
    """Return the URLs that got this answer for several values of what may be an item's id."""
    content = group[0].content
    assert content
    looks_like_a_wall = content.traits.is_short or bool(content.traits.hints)
    if content.traits.kind == kinds.LIST and not looks_like_a_wall:
        return set()
    urls, families = set(map(_identity, group)), defaultdict[str, dict[str, str]](dict)
    for page in group:
        for family, rest, pair in () if _explains_its_query(page) else _families(_identity(page)):
            is_needed = not (rest in urls or _is_a_plain_form_of(rest, urls))
            # Under one title, a long answer is rather a later page, or another day's.
            chooses = choosing.get(family, 0) > (not looks_like_a_wall)
            if looks_like_a_wall + chooses + is_needed >= THRESHOLDS.min_signs:
                families[family][page.canonical] = pair
    asking = set[str]()
    for family, pairs in families.items():
        is_likely = looks_like_a_wall and family in choosing
        if len({*pairs.values()}) >= (2 if is_likely else THRESHOLDS.min_values):
            asking.update(pairs)
    return asking


def _is_a_plain_form_of(rest: str, urls: set[str]) -> bool:
    return rest.partition("?")[0] in urls


def _choosing_parameters(pages: Sequence[Visit]) -> dict[str, int]:
    """Return the families of URLs whose one parameter chooses the page, and their titles' count."""
    contents = defaultdict[str, dict[int, str]](dict)
    for page in pages:
        if page.content:
            for family, _, _ in _families(_identity(page)):
                contents[family][page.content.digest] = page.title
    return {family: len({*own.values()}) for family, own in contents.items() if len(own) > 1}


def _families(url: str) -> Iterable[tuple[str, str, str]]:
    """Yield for each parameter a key of the URLs that differ only in it, the rest, and the pair."""
    parts = split_canonical(url) if "?" in url else None
    for pair in parts.pairs[:10] if parts else ():
        assert parts
        rest = parts._replace(pairs=[other for other in parts.pairs if other != pair]).joined()
        yield f"{name_of(pair)} {rest}", rest, pair


def _identity(page: Visit) -> str:
    return _without_view(page.url_without_ignored_params)


def _name_of(page: Visit) -> str:
    """One item keeps the last segment of its path, under whichever category it is shown."""
    return _path_of(page).rpartition("/")[2]


def _path_of(page: Visit) -> str:
    return path_of(_identity(page)).rstrip("/").lower()


def _is_generic_body(group: list[Visit]) -> bool:
    if len(group) < THRESHOLDS.min_paths_of_a_body:
        return False
    urls = set(map(_identity, group))
    canonicals = {page.declared_canonical for page in group}
    if len(canonicals) == 1 and not canonicals & {""} and len({*map(_name_of, group)}) == 1:
        return False
    paths = {path_of(url).rstrip("/").lower() for url in urls}
    by_value = len(urls) >= THRESHOLDS.min_queries_of_a_body and all("?" in url for url in urls)
    return by_value or len(paths) >= THRESHOLDS.min_paths_of_a_body
