"""How kernels are compiled, and the one mixing function that they share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

Array = NDArray[Any]

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile at the first call, and keep the machine code on disk if there is a place for it."""
    try:
        return njit(cache=True, nogil=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        return njit(nogil=True)(function)


@kernel
def mix(value: np.uint64) -> np.uint64:
    """SplitMix64's finaliser. Stored fingerprints depend on it."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
