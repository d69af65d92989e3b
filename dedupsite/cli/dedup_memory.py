"""`dedup` without a collection: nothing is stored, and Django is never loaded."""

from collections.abc import Sequence

from dedupsite.cli.common.inputs import batches_of
from dedupsite.cli.common.outputs import Output
from dedupsite.cli.common.terminal import Tally
from dedupsite.dedup.keys import canonical_batch, memory_keys
from dedupsite.dedup.outcomes import Outcome, Sighting
from dedupsite.readers import ReadOptions
from filters.rules import Rules


def dedup_in_memory(
    paths: Sequence[str], options: ReadOptions, rules: Rules, out: Output, report: Output | None
) -> None:
    tally = Tally(rules, options.base)
    seen: set[str | bytes] = {""}
    # Only a report needs to remember where each URL was first seen.
    firsts: dict[str | bytes, Sighting | None] = {"": None}
    for name, batch in batches_of(paths, options, texts=False):
        parsed = canonical_batch(batch, rules, options.base)
        keys, new = memory_keys(parsed), []
        if report:
            lines = []
            for index, key in enumerate(keys):
                sighting = Sighting.in_batch(name, batch, index, options.base)
                outcome = Outcome(sighting, rules, firsts.get(key), batch.rejections.get(index))
                lines.append(outcome.report_line())
                if key not in firsts:
                    firsts[key] = sighting
                    new.append(sighting.url)
            report.write_json(lines)
        else:
            for key, text in zip(keys, batch.texts, strict=True):
                if key not in seen:
                    seen.add(key)
                    new.append(text)
        out.write_urls(new)
        tally.add(name, parsed, len(new))
    tally.say()
