"""A run's records with their documents. They wait on disk, so a million take little memory."""

import pickle
import sys
from array import array
from collections import Counter
from collections.abc import Iterator

from dedupsite.dedup.outcomes import NO_DETAIL, Outcome, Sighting
from dedupsite.dedup.run import Outcomes
from dedupsite.dedup.spools import DistinctTexts, Spool
from dedupsite.readers import Detail, Document
from filters.rules import Rules
from filters.urls.canonical import host_of

NO_TEXT = -1


class Documents(Spool):
    """A record's position is its rank in the run, whatever became of it."""

    def __init__(self, rules: Rules, with_html: bool) -> None:
        super().__init__()
        self.texts, self.hosts = DistinctTexts(), list[str]()  # Each text's first host.
        self.numbers = array("q")  # Each record's text.
        self.counts = Counter[str]()  # Of the records "excluded", "bare", "textless" and "texts".
        self.without_text = set[int]()  # The fetches that gave none, such as redirects and images.
        self._rules, self._with_html = rules, with_html

    def __exit__(self, *_: object) -> None:
        self.texts.__exit__()
        super().__exit__()

    def add(self, outcomes: Outcomes) -> None:
        details, canonicals = outcomes.parsed.batch.details, outcomes.parsed.canonicals
        for index, outcome in enumerate(outcomes):
            detail = details.get(index, NO_DETAIL) if counts(outcome) else NO_DETAIL
            number, document = NO_TEXT, detail.document
            # That no text was found in two pages does not make them alike.
            if document and (document.text or document.text_column):
                if (number := self.texts.number_of(document.text)) == len(self.hosts):
                    self.hosts.append(sys.intern(canonicals[index] and host_of(canonicals[index])))
                self.counts["texts"] += 1
            elif counts(outcome):
                self.counts["textless" if document else "bare"] += 1
                if detail.response:
                    self.without_text.add(len(self.numbers))
            elif outcome.drop:
                self.counts["excluded"] += 1
            self.numbers.append(number)
            html = document.html if document and self._with_html else ""
            # As plain tuples, which take a fraction of the time.
            held = document and (document.text_column, html, document.html_column)
            own = outcome.sighting[:4], detail[:4], held, outcome[2:], detail.source
            self.append(pickle.dumps(own))

    def at(self, position: int, with_text: bool = False) -> Outcome:
        where, request, held, fate, source = pickle.loads(self.read(position))
        number = self.numbers[position] if with_text else NO_TEXT
        document = held and Document("" if number == NO_TEXT else self.texts.text(number), *held)
        sighting = Sighting._make([*where, Detail._make([*request, document, None, source])])
        return Outcome(sighting, self._rules, *fate)

    def came_with_text(self, position: int) -> bool:
        """Say whether its text was a column, and not taken from a page."""
        held = pickle.loads(self.read(position))[2]
        return bool(held and held[0])

    def sighting(self, position: int) -> Sighting:
        return self.at(position).sighting

    def __iter__(self) -> Iterator[Outcome]:
        return map(self.at, range(len(self)))


def counts(record: Outcome) -> bool:
    return not (record.rejection or record.drop)
