"""The compiled loops of Bloom filters. `stages` has a row of start, bits, hashes and limit."""

import numpy as np

from filters.compiling import Array, kernel, mix


@kernel
def _bit(hashes: Array, item: int, stages: Array, stage: int, number: int) -> int:
    """Each is mixed anew: evenly spaced positions collide too often in a small stage."""
    step = np.uint64(64 * stage + number) * (hashes[2 * item + 1] | np.uint64(1))
    # Scaling a fraction of 52 bits is faster than a remainder, and as exact on every machine.
    fraction = np.int64(mix(hashes[2 * item] + step) >> np.uint64(12)) * 2.0**-52
    return int(stages[stage, 0]) + int(fraction * stages[stage, 1])


@kernel
def holds(bits: Array, stages: Array, hashes: Array, item: int) -> bool:
    for stage in range(len(stages) - 1, -1, -1):  # The later ones hold more.
        for number in range(stages[stage, 2]):
            bit = _bit(hashes, item, stages, stage, number)
            if not bits[bit >> 3] & (128 >> (bit & 7)):
                break
        else:
            return True
    return False


@kernel
def holds_each(bits: Array, stages: Array, hashes: Array) -> Array:
    answers = np.empty(len(hashes) // 2, np.bool_)
    for item in range(len(answers)):
        answers[item] = holds(bits, stages, hashes, item)
    return answers


@kernel
def add(bits: Array, count: Array, stages: Array, hashes: Array, answers: Array) -> int:
    """Add items until the last stage is full, and return how many were answered.

    `count[0]` goes up as each is added, so that it is right wherever the process may be killed.
    """
    last = len(stages) - 1
    earlier, own = stages[:last], np.empty(stages[last, 2], np.uint64)
    three, seven = np.uint64(3), np.uint64(7)
    for item in range(len(answers)):
        if count[0] >= stages[last, 3]:
            return item
        # With no early exit, the processor fetches all the bytes at once.
        unset = 0
        for number in range(len(own)):
            own[number] = _bit(hashes, item, stages, last, number)
            unset |= ~bits[own[number] >> three] & (128 >> np.int64(own[number] & seven))
        answers[item] = not unset or (last > 0 and holds(bits, earlier, hashes, item))
        if not answers[item]:
            for bit in own:
                bits[bit >> three] |= 128 >> np.int64(bit & seven)
            count[0] += 1
    return len(answers)


@kernel
def positions(stages: Array, hashes: Array) -> Array:
    """Return a row for each item, with its bits in one stage after another."""
    result = np.empty((len(hashes) // 2, stages[:, 2].sum()), np.int64)
    for item in range(len(result)):
        column = 0
        for stage in range(len(stages)):
            for number in range(stages[stage, 2]):
                result[item, column] = _bit(hashes, item, stages, stage, number)
                column += 1
    return result
