"""`neardup` on files: nothing is stored, and Django is never loaded."""

import gc
from argparse import Namespace
from collections.abc import Iterator
from typing import NamedTuple

from dedupsite.cli.common.errors import CommandFailed
from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.options import reading_options
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import Tally, say
from dedupsite.dedup.keys import key_batch
from dedupsite.dedup.outcomes import NO_DETAIL, Outcome, Sighting, file_label
from dedupsite.dedup.thinning import TextThinning, describe_text_clusters, record_line
from filters.rules import Rules
from filters.urls.canonical import host_of
from similarity.lsh.methods import Method
from similarity.texts.cluster import cluster_texts
from similarity.texts.nearness import Nearness, text_cluster_json

_RULES = Rules()


class _Record(NamedTuple):
    sighting: Sighting
    host: str
    rejection: str | None
    first: Sighting | None


def neardup_in_memory(
    arguments: Namespace, method: Method, out: Output, report: Output | None
) -> None:
    gc.disable()  # Many objects and no cycles: collecting would only cost time.
    records = _read(arguments)
    documents = {n: d for n, r in enumerate(records) if (d := r.sighting.detail.document)}
    if not documents:
        raise CommandFailed(
            "no record has a document: give a `text` or `html` column, a WARC, "
            "or .txt and .html files"
        )
    # That no text was found in two pages does not make them alike.
    texts = {n: d.text for n, d in documents.items() if d.text or d.text_column}
    numbers = list(texts)
    hosts = [records[number].host for number in numbers]
    clusters = [
        (numbers[c.representative], {numbers[m.position]: Nearness(*m[1:]) for m in c.members})
        for c in cluster_texts(texts.values(), method.name, method.threshold, hosts=hosts)
    ]
    summary = describe_text_clusters(len(clusters), sum(len(members) for _, members in clusters))
    if bare := sum(not record.rejection for record in records) - len(documents):
        say(f"{bare:,} of the records have no document, and so join no cluster.")
    if textless := len(documents) - len(texts):
        say(f"No text was found in {textless:,} of the documents, and so they join no cluster.")
    if not arguments.keep:
        out.write_json(_cluster_line(records, *cluster) + "\n" for cluster in clusters)
        say(summary)
        return
    thinning = TextThinning(clusters, arguments.keep)
    if report:
        report.write_json(_report_lines(records, thinning))
    kept = [r for n, r in enumerate(records) if n not in thinning.dropped and not r.rejection]
    out.write_json(record_line(record.sighting) for record in kept)
    say(f"{summary}: {len(thinning.dropped):,} dropped, {len(kept):,} kept")


def _read(arguments: Namespace) -> list[_Record]:
    options, records = reading_options(arguments), []
    tally, seen = Tally(_RULES, options.base), dict[bytes, Sighting]()
    texts: dict[str, str] = {}  # So that exact copies take the memory of one.
    for name, batch in batches_of(arguments.files, options, prose=True):
        keyed, label, before = (
            key_batch(batch, _RULES, options.base),
            file_label(name, batch.part),
            len(seen),
        )
        for index, canonical in enumerate(keyed.canonicals):
            rejection = batch.rejections.get(index)
            detail = NO_DETAIL if rejection else batch.details.get(index, NO_DETAIL)
            if document := detail.document:
                document = document._replace(
                    text=texts.setdefault(document.text, document.text),
                    html=document.html if arguments.keep else "",
                )
                detail = detail._replace(document=document)
            sighting = Sighting(label, batch.lines[index], batch.texts[index], options.base, detail)
            first = sighting if rejection else seen.setdefault(keyed.fingerprints[index], sighting)
            host = canonical and host_of(canonical)
            records.append(_Record(sighting, host, rejection, None if first is sighting else first))
        tally.add(name, keyed, len(seen) - before)
    tally.say()
    return records


def _cluster_line(records: list[_Record], representative: int, members: dict[int, Nearness]) -> str:
    sightings = ((records[number].sighting, near) for number, near in members.items())
    return text_cluster_json(
        records[representative].sighting.identifier,
        ((sighting.identifier, sighting.url, near) for sighting, near in sightings),
    )


def _report_lines(records: list[_Record], thinning: TextThinning) -> Iterator[str]:
    for number, (sighting, _, rejection, first) in enumerate(records):
        outcome = Outcome(sighting, _RULES, first, rejection)
        if number in thinning.dropped:
            representative = records[thinning.dropped[number][0]].sighting
            yield thinning.report_line(outcome.report_row(), number, representative)
        else:
            yield outcome.report_line()
