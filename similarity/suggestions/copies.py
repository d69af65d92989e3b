"""Learns the forms of URL that only ever gave a copy, such as `/print/…` or `?page=1`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import islice, takewhile

from filters.rules import Rules
from filters.rules.copies import PATH, CopyForm
from filters.rules.switches import is_known_noise
from filters.tokens import TOKEN
from filters.traps import parts_of
from filters.urls.spelling import mask_credentials
from similarity.analysis.sites import DistinctUrl
from similarity.pages import evidence
from similarity.pages.forms import (
    VERSION_OR_LANGUAGE,
    is_paging,
    is_print,
    origin_of,
    with_rules,
    without_view,
)
from similarity.pages.kinds import WALL
from similarity.suggestions.verdicts import LEAST_PAGES

Fetched = Mapping[str, DistinctUrl]  # By canonical form, with no rules applied.
Proofs = dict[str, int]  # The URLs that bear a form out, each with its page.

MAX_FORMS = 100  # Tried for a site. Each costs a pass over its URLs, and a test of each request.
# A form whose originals mostly were not fetched may hold pages that have no other URL.
MIN_PROOFS_PER_UNPROVED = 4
MAX_PARTS = 30  # Each segment and pair is a candidate, and only a trap's URLs have more.

_PROOFS = (evidence.CONTENT, evidence.BODY, evidence.REDIRECT)
_MAY_DIVERGE = re.compile(rf"(?i){VERSION_OR_LANGUAGE}|all").fullmatch
_WORD = re.compile(r"[A-Za-z_-]+").fullmatch
_ENDINGS = [
    re.compile(ending).search
    for ending in (
        r"/(?P<word>page)/1(?P<kept>/?)\Z",
        r"/(?P<word>[A-Za-z_-]+)(?P<kept>/?)\Z",
        r"/(?P<word>[A-Za-z_-]+)(?:\.\w+|/)?(?P<kept>)\Z",
        r"(?<=/)(?P<word>[A-Za-z_-]+)(?:\.\w+)?(?P<kept>)\Z",
        r"[._-](?P<word>[A-Za-z]+)(?P<kept>(?:\.\w+)?)\Z",
    )
]


def learn_copy_forms(fetched: Fetched, rules: Rules) -> list[CopyForm]:
    """Return the forms that the responses prove, other than those which the rules cover."""
    by_id = {url.id: url for url in fetched.values()}
    proofs = defaultdict[CopyForm, Proofs](dict)
    with_copies = {url.verdict.page for url in fetched.values() if url.verdict.page != url.id}
    for canonical, url in fetched.items():
        if url.verdict.page not in with_copies or mask_credentials(canonical) != canonical:
            continue
        for form in _candidates(canonical, by_id[url.verdict.page].canonical):
            original = fetched.get(form.applied(canonical) or "")
            if (
                original
                and _is_proof(url, original)
                and with_rules(canonical, rules) != with_rules(original.canonical, rules)
            ):
                proofs[form][canonical] = url.verdict.page
    likely = [form for form, pages in proofs.items() if _has_enough(pages)]
    likely.sort(key=lambda form: (-len(proofs[form]), form))
    forms = (own for form in likely for own in _where_it_holds(form, proofs[form], fetched))
    return [*filter(None, islice(forms, MAX_FORMS))]


def _where_it_holds(form: CopyForm, proofs: Proofs, fetched: Fetched) -> Iterator[CopyForm | None]:
    """Try it on the whole site, or else in each top folder. None stands for a failed try."""

    def holds(form: CopyForm, proofs: Proofs) -> bool:
        is_proved = MIN_PROOFS_PER_UNPROVED * _unproved(form, fetched) <= len(proofs)
        return is_proved and not counter_example(form, fetched)

    if holds(form, proofs):
        yield _in_common_folder(form, [*proofs])
        return
    yield None
    by_folder = defaultdict[str, Proofs](dict)
    for url, page in proofs.items():
        folder, slash, _ = _path_in(form, url).partition("/")
        if slash:
            by_folder[folder + slash][url] = page
    for folder, own in by_folder.items():
        if _has_enough(own):
            yield _in_common_folder(form, [*own]) if holds(_inside(form, folder), own) else None


def _has_enough(proofs: Proofs) -> bool:
    return len({*proofs.values()}) >= LEAST_PAGES


def counter_example(form: CopyForm, fetched: Fetched) -> str | None:
    """Return a URL of this form that gave something which its original did not."""
    for canonical, url in fetched.items():
        original = fetched.get(form.applied(canonical) or "")
        is_error = url.response and url.response.is_error
        if original and original.verdict.page != url.verdict.page and not is_error:
            return canonical
    return None


def _unproved(form: CopyForm, fetched: Fetched) -> int:
    originals = map(form.applied, fetched)
    return sum(original not in fetched for original in originals if original)


def _is_proof(copy: DistinctUrl, original: DistinctUrl) -> bool:
    page = original.verdict.page
    return (
        copy.verdict.page == page
        and bool(original.visit and original.visit.is_page)
        and original.verdict.kind != WALL
        and all(url.id == page or url.verdict.evidence in _PROOFS for url in (copy, original))
    )


def _candidates(canonical: str, representative: str) -> Iterator[CopyForm]:
    address, pairs = parts_of(canonical)
    root = origin_of(canonical) + "/"
    segments = address[len(root) :].split("/")
    if "@" in root or "#" in canonical or {*"{}"} & {*address} or len(segments + pairs) > MAX_PARTS:
        return
    for pair in filter(_is_lasting, pairs):
        yield CopyForm(f"{root}{PATH}?{pair}", root + PATH)
    others = parts_of(representative)[0].removeprefix(root).split("/")
    for n, segment in enumerate(segments[:-1]):
        if _WORD(segment) and not _MAY_DIVERGE(segment):
            folder = "/".join([root[:-1], *segments[:n], ""])
            yield CopyForm(f"{folder}{segment}/{PATH}", folder + PATH)
            if is_print(f"{root}{segment}/") and len(others) == len(segments):
                yield CopyForm(f"{folder}{segment}/{PATH}", f"{folder}{others[n]}/{PATH}")
    for ending in _ENDINGS:
        if (found := ending(address, len(root))) and not _MAY_DIVERGE(found["word"]):
            # The slash stays in the pattern, or `print` would match `/blueprint` too.
            slash = "/" * (address[found.start() - 1] == "/" and found[0][0].isalpha())
            yield CopyForm(root + PATH + slash + found[0], root + PATH + slash + found["kept"])


def _is_lasting(pair: str) -> bool:
    """`page=2` can repeat the first page only while a list is short."""
    url = f"https://a.example/?{pair}"
    is_later_page = is_paging(f"?{pair.partition('=')[0]}=") and without_view(url) == url
    is_a_visitors = is_known_noise(pair) or TOKEN.search(pair)
    return not (is_later_page or is_a_visitors or _MAY_DIVERGE(pair.partition("=")[2]))


def _in_common_folder(form: CopyForm, copies: list[str]) -> CopyForm:
    """Another folder can be another program's, of which nothing is known."""
    levels = zip(*(_path_in(form, url).split("/")[:-1] for url in copies), strict=False)
    common = takewhile(lambda names: len({*names}) == 1, levels)
    return _inside(form, "".join(f"{names[0]}/" for names in common))


def _inside(form: CopyForm, folder: str) -> CopyForm:
    return CopyForm(*(pattern.replace(PATH, folder + PATH) for pattern in form))


def _path_in(form: CopyForm, copy: str) -> str:
    head, _, tail = form.copy.partition("?")[0].partition(PATH)
    return parts_of(copy)[0].removeprefix(head).removesuffix(tail)
