import pytest

from similarity.keep import choose


@pytest.mark.parametrize(
    ("keep", "preferred", "spared", "kept", "dropped"),
    [
        (1, [3], (), [3], [1, 2, 4]),
        (2, [3], (), [3, 1], [2, 4]),
        (1, [9, 4], (), [4], [1, 2, 3]),
        (1, [9], (), [1], [2, 3, 4]),
        (3, [4, 3, 4], (), [4, 3, 1], [2]),
        (1, [2], {4}, [2, 4], [1, 3]),
        (9, [], (), [1, 2, 3, 4], []),
    ],
)
def test_the_preferred_lead_and_the_earliest_follow(keep, preferred, spared, kept, dropped):
    assert choose([1, 2, 3, 4], keep, preferred, spared)[:2] == (kept, dropped)
