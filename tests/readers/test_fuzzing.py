import random

import pytest

from benchmarks.fuzz import case, outcome, seeds
from dedupsite.readers.formats import FORMATS


@pytest.mark.slow
def test_damaged_files_give_sound_batches_or_a_clean_error():
    dice, samples = random.Random(1), seeds()
    assert {outcome(*case(samples, dice)) for _ in range(2000)} == {"refused", *FORMATS}
