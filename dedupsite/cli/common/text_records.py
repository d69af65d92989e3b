"""`dedupsite neardup` with `--text` or `--against`."""

import json
import os
import sys
from argparse import Namespace
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of, name_of
from dedupsite.cli.common.options import reading_options
from dedupsite.cli.common.outputs import Output, Results, outputs
from dedupsite.cli.common.records import (
    URL_OPTIONS,
    records_target,
    refuse_options,
    take_format,
    whole_records,
    writing_records,
)
from dedupsite.cli.common.terminal import say, summarise
from dedupsite.dedup.by_key import report_line
from dedupsite.dedup.spools import DistinctTexts
from dedupsite.dedup.texts.text_records import (
    Place,
    TextBatch,
    TextRecords,
    texts_in_field,
    texts_of_documents,
)
from dedupsite.dedup.thinning import (
    MEMBER_COLUMNS,
    Thinning,
    describe_clusters,
    member_rows,
)
from dedupsite.readers import ReadOptions
from filters.urls.canonical import InvalidURL, canonical_url, host_of
from similarity.lsh.methods import Method
from similarity.texts.cluster import TextCluster, Texts, clusters_of
from similarity.texts.nearness import Nearness, text_cluster_json
from similarity.texts.overlaps import CONTAINED, CONTAINS, NEAR_COPY, Overlap, TextSet, overlaps
from similarity.urls.cluster import Found

_PLACE_COLUMNS = {"id": None, "file": str, "line": int}
_PAIR_COLUMNS = {
    **_PLACE_COLUMNS,
    "relation": str,
    **{f"against_{name}": own for name, own in _PLACE_COLUMNS.items()},
    "similarity": float,
    "containment": float,
}
_REASONS = {
    NEAR_COPY: "near-copy of a text of the other file: similarity",
    CONTAINS: "contains a text of the other file: containment",
    CONTAINED: "contained in a text of the other file: containment",
}
# Gives, for a position, the record that it went for and the reason, or None if it stays.
Verdicts = Callable[[int], tuple[Place, str] | None]


def neardup_on_records(arguments: Namespace, method: Method) -> None:
    against = arguments.against or []
    _check(arguments, method)
    target, as_input = records_target(arguments)
    with outputs([*arguments.files, *against], arguments.report, target=target) as (out, report):
        batches = _text_batches(arguments.files, arguments.text, reading_options(arguments))
        first = next(batches)
        if as_input and arguments.keep:
            take_format(out, first[1])
        with TextRecords(_other_batches(arguments), with_records=False) as others:
            if against:
                _check_others(others, against)
            with TextRecords(chain([first], batches), bool(arguments.keep)) as records:
                if records.totals.records and not any(records.lengths):
                    raise CommandFailed("no record has a text: name its field with --text")
                summarise(records.totals)
                if records.without_text:
                    say(f"{records.without_text:,} of the records have no text, and match nothing.")
                if against:
                    _against(records, others, method.threshold, bool(arguments.keep), out, report)
                else:
                    _within(records, method, arguments.keep, out, report)


def _check(arguments: Namespace, method: Method) -> None:
    option = "--against" if arguments.against else "--text"
    refuse_options(arguments, [*URL_OPTIONS, "apply", "prefer"], option)
    if "" in (arguments.text, arguments.against_text):
        raise CommandFailed("--text and --against-text need the name of a field")
    if not arguments.against:
        return
    if method.by_distance:
        raise CommandFailed("--method simhash cannot be used with --against")
    if (arguments.keep or 1) > 1:
        raise CommandFailed("with --against, --keep takes no number: every match goes")
    if "-" in arguments.against and "-" in arguments.files:
        raise CommandFailed("only one side of --against can be standard input")


def _text_batches(
    paths: Sequence[str], field: str | None, options: ReadOptions
) -> Iterator[TextBatch]:
    if field is not None:
        return texts_in_field(whole_records(paths, [field], options), field)
    return chain.from_iterable(_field_or_documents(path, "text", options) for path in paths)


def _other_batches(arguments: Namespace) -> Iterator[TextBatch]:
    """--format and --encoding describe the main files, so these are left to their content."""
    for path in arguments.against or ():
        if arguments.against_text or (arguments.text and path == "-"):
            yield from _text_batches(
                [path], arguments.against_text or arguments.text, ReadOptions()
            )
        else:
            yield from _field_or_documents(path, arguments.text or "text", ReadOptions(), True)


def _field_or_documents(
    path: str, field: str, options: ReadOptions, is_other: bool = False
) -> Iterator[TextBatch]:
    """Read the field if the file has it, and otherwise its documents, as plain `neardup` does."""
    cause = ""
    if path != "-" and (os.path.isfile(path) or os.path.isdir(path)):  # A pipe is read only once.
        batches = _text_batches([path], field, options)
        try:
            first = next(batches)
        except CommandFailed as error:
            cause = str(error).removeprefix(f"{name_of(path)}: ")
        else:
            yield from chain([first], batches)
            return
    has_text = False
    try:
        found = batches_of([path], options, prose=True, link_lists=True, sources=True)
        for batch in texts_of_documents(found):
            has_text = has_text or any(batch[2])
            yield batch
    except CommandFailed:
        if has_text or not cause.startswith("no record has"):
            raise
    if not has_text:
        option = "--against-text" if is_other else "--text"
        raise CommandFailed(
            f"{name_of(path)}: {cause or 'no record has a text'}. Name the field with {option}"
        )


def _check_others(others: TextRecords, paths: Sequence[str]) -> None:
    """A text that was not read could not be looked for, and the result would seem clean."""
    for rejected in others.totals.first_rejections[:1]:
        raise CommandFailed(
            f"--against: {others.totals.rejected:,} record(s) cannot be read; "
            f"{rejected.sighting.file}, line {rejected.sighting.line}: {rejected.rejection}"
        )
    names = ", ".join(map(name_of, paths))
    if not any(others.lengths):
        raise CommandFailed(f"--against: no record of {names} has a text")
    if others.without_text:
        say(f"{others.without_text:,} of the records of {names} have no text.")


def _against(
    records: TextRecords,
    others: TextRecords,
    threshold: float,
    keep: bool,
    out: Results,
    report: Output | None,
) -> None:
    ours, theirs = (TextSet(each.text, each.lengths) for each in (records, others))
    found = overlaps(ours, theirs, threshold)
    # Each record's closest pair, by column: millions may have one.
    partners, scores = array("q", [-1]) * len(records), array("d", [0]) * len(records)
    relations, is_met = [""] * len(records), bytearray(len(others))

    def noted(pair: Overlap) -> Overlap:
        score = pair.similarity if pair.relation == NEAR_COPY else pair.containment
        is_met[pair.other] = True
        if score > scores[n := pair.position]:
            partners[n], scores[n], relations[n] = pair.other, score, pair.relation
        return pair

    def verdict(n: int) -> tuple[Place, str] | None:
        if partners[n] < 0:
            return None
        return others.place(partners[n]), f"{_REASONS[relations[n]]} {scores[n]:.2f}"

    if keep:
        for pair in found:
            noted(pair)
        ending = _write_kept(records, verdict, out, report)
    else:
        lines = (_pair_line(noted(pair), records, others) for pair in found)
        out.write_json_rows("pairs", _PAIR_COLUMNS, lines)
        ending = ""
    matched = len(records) - partners.count(-1)
    say(f"{matched:,} of the records match {sum(is_met):,} of {len(others):,} other texts{ending}")


def _pair_line(pair: Overlap, records: TextRecords, others: TextRecords) -> str:
    ours, theirs = records.place(pair.position), others.place(pair.other)
    values: list[Any] = [ours.identifier, ours.file, ours.line, pair.relation]
    values += theirs.identifier, theirs.file, theirs.line
    values += round(pair.similarity, 4), round(pair.containment, 4)
    return json.dumps(dict(zip(_PAIR_COLUMNS, values, strict=True)), ensure_ascii=False) + "\n"


def _within(
    records: TextRecords, method: Method, keep: int | None, out: Results, report: Output | None
) -> None:
    clusters = _clusters(records, method)
    summary = describe_clusters("text", len(clusters), sum(len(c.members) for c in clusters))
    if not keep:
        lines = (_cluster_line(cluster, records) for cluster in clusters)
        out.write_json_rows("clusters", MEMBER_COLUMNS, lines, member_rows)
        say(summary)
        return
    thinning = Thinning("text", keep)
    for cluster in clusters:
        near = {m.position: Nearness(m.similarity, m.distance) for m in cluster.members}
        thinning.add(Found("", cluster.representative, list(near)), near)

    def verdict(position: int) -> tuple[Place, str] | None:
        if (cluster := thinning.dropped.get(position)) is None:
            return None
        return records.place(cluster.representative), thinning.reason(position)

    say(summary + _write_kept(records, verdict, out, report))


def _clusters(records: TextRecords, method: Method) -> list[TextCluster]:
    with DistinctTexts() as texts:
        numbers, hosts = array("q"), list[str | None]()
        for position, length in enumerate(records.lengths):
            numbers.append(texts.number_of(records.text(position)) if length else -1)
            if numbers[-1] == len(hosts):
                hosts.append(_host(records.place(position).url))
        texts.close_to_new()
        return clusters_of(numbers, Texts(texts.text, texts.lengths, hosts), method)


def _host(url: str) -> str | None:
    with suppress(InvalidURL):
        return sys.intern(host_of(canonical_url(url))) if url else None
    return None


def _cluster_line(cluster: TextCluster, records: TextRecords) -> str:
    places = ((records.place(member.position), member) for member in cluster.members)
    members = ((at.identifier, at.url, Nearness(m.similarity, m.distance)) for at, m in places)
    return text_cluster_json(records.place(cluster.representative).identifier, members) + "\n"


def _write_kept(
    records: TextRecords, verdict: Verdicts, out: Results, report: Output | None
) -> str:
    """Return the end of the summary."""
    dropped = 0
    with writing_records(out) as write:
        for start, batch in records.batches():
            gone = {n: why for n in range(len(batch)) if (why := verdict(start + n))}
            dropped += len(gone)
            write(
                batch, [n for n in range(len(batch)) if n not in gone and n not in batch.rejections]
            )
            if report:
                places = map(records.place, range(start, start + len(batch)))
                report.write_json(
                    _report_line(place, gone.get(n), batch.rejections.get(n))
                    for n, place in enumerate(places)
                )
    return f": {dropped:,} dropped, {records.totals.new - dropped:,} kept"


def _report_line(place: Place, gone: tuple[Place, str] | None, rejection: str | None) -> str:
    if gone:
        return report_line(place.file, place.line, "dropped", gone[0].where, gone[1])
    return report_line(place.file, place.line, "rejected" if rejection else "new", None, rejection)
