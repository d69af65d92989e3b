"""`similar` on files: nothing is stored, and Django is never loaded."""

import gc
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field

from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.options import given_rules, reading_options
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import Tally, say
from dedupsite.dedup.keys import canonical_batch, is_request, memory_keys
from dedupsite.dedup.outcomes import Outcome, Sighting
from dedupsite.dedup.thinning import Thinning, describe_clusters
from filters.rules import Rules
from similarity.urls.cluster import Cluster, find_clusters


@dataclass
class _Unique:
    """The new records, by position. Only a report needs the last two lists."""

    texts: list[str] = field(default_factory=list)
    canonicals: list[str] = field(default_factory=list)  # Empty for a request: it joins no cluster.
    sightings: list[Sighting] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)  # Of every record, new or not.


def similar_in_memory(arguments: Namespace, out: Output, report: Output | None) -> None:
    gc.disable()  # Millions of objects and no cycles: collecting would only cost time.
    unique, kind = _read(arguments, bool(report)), arguments.by
    texts = unique.texts
    significant, rules = arguments.significant or (), given_rules(arguments) or Rules()
    found = find_clusters(unique.canonicals, kind, significant, arguments.slugs, rules)
    summary = describe_clusters(kind, len(found), sum(len(cluster.members) for cluster in found))
    if not arguments.keep:
        out.write_json(
            Cluster(kind, pattern, texts[representative], [texts[m] for m in members]).as_json()
            + "\n"
            for pattern, representative, members in found
        )
        say(summary)
        return
    thinning = Thinning(kind, found, arguments.keep)
    if report:
        report.write_json(_report_lines(unique, thinning))
    out.write_urls(map(texts.__getitem__, thinning.kept(range(len(texts)))))
    say(
        f"{summary}: {len(thinning.dropped):,} dropped, {len(texts) - len(thinning.dropped):,} kept"
    )


def _read(arguments: Namespace, reporting: bool) -> _Unique:
    options, rules = reading_options(arguments), given_rules(arguments) or Rules()
    unique, tally = _Unique(), Tally(rules, options.base)
    positions: dict[str | bytes, int] = {"": -1}
    for name, batch in batches_of(arguments.files, options, texts=False):
        parsed, before = canonical_batch(batch, rules, options.base), len(unique.texts)
        keys = memory_keys(parsed)
        requests = {index for index, detail in batch.details.items() if is_request(detail)}
        new: list[int] = []
        for index, key in enumerate(keys):
            if key not in positions:
                positions[key] = before + len(new)
                new.append(index)
        unique.texts += map(batch.texts.__getitem__, new)
        unique.canonicals += ["" if n in requests else parsed.canonicals[n] for n in new]
        for index, key in enumerate(keys if reporting else ()):
            sighting = Sighting.in_batch(name, batch, index, options.base)
            is_new = positions[key] == len(unique.sightings)
            first = unique.sightings[positions[key]] if key and not is_new else None
            unique.outcomes.append(Outcome(sighting, rules, first, batch.rejections.get(index)))
            unique.sightings += [sighting] * is_new
        tally.add(name, parsed, len(unique.texts) - before)
    tally.say()
    return unique


def _report_lines(unique: _Unique, thinning: Thinning) -> Iterator[str]:
    position = -1
    for outcome in unique.outcomes:
        position += outcome.status == "new"
        if outcome.status == "new" and position in thinning.dropped:
            representative = unique.sightings[thinning.dropped[position].representative]
            yield thinning.report_line(outcome.report_row(), position, representative)
        else:
            yield outcome.report_line()
