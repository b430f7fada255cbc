"""Keep the sums of the exact kernel inside floating-point range.

Only skipped symbols are decayed, so a text's kernel with itself is 0 or at least 1, and underflow
is harmless. Overflow is bounded beforehand, which sets the precision and how often to rescale.
"""

import math
from functools import lru_cache
from typing import NamedTuple

EXPONENT_BITS = {"float32": 126, "float64": 1022}
TILE_BITS = 20  # a tile adds up fewer than 2 ** 20 cells
MAX_STRIDE = 4  # rows that the recurrence takes at once
MAX_SHIFT = 900  # leaves room below 1 for small kernel values
MAX_FLOAT32_TERMS = 300  # terms of similar size that float32 adds to a relative 1e-4
MAX_FLOAT32_SYMBOL = 1 << 24  # symbols are compared as floating-point numbers


class Scaling(NamedTuple):
    """How to run the recurrence. Every sum is held times ``scale``."""

    lengths: tuple[int, ...]
    decay: float
    precision: str
    scale: float
    deferred_steps: int  # rows plus columns that may pass between rescalings


class Extent(NamedTuple):
    """The extremes of some texts."""

    size: int
    symbol: int
    weight: float


@lru_cache(maxsize=1024)
def choose_scaling(lengths: tuple[int, ...], decay: float, wanted: str, extent: Extent) -> Scaling:
    """Return the cheapest safe scaling, in the ``wanted`` precision if that can hold the sums."""
    depth = lengths[-1] - 1
    reach = min(extent.size, math.inf if decay == 1 else 1 / (1 - decay))
    ways = math.comb(extent.size, min(depth, extent.size // 2))
    one_side = min(depth * math.log2(max(reach, 1)), math.log2(ways))
    bits = 2 * (one_side + lengths[-1] * math.log2(extent.weight)) + TILE_BITS
    fits_float32 = (
        bits < EXPONENT_BITS["float32"]
        and reach <= MAX_FLOAT32_TERMS
        and extent.symbol < MAX_FLOAT32_SYMBOL
    )
    precision = wanted if fits_float32 else "float64"
    # Whole tables are added up in float64, so they need the bits of their area too.
    spare = (
        EXPONENT_BITS[precision] - bits - (precision == "float64") * 2 * extent.size.bit_length()
    )
    scale = 2.0 ** -min(MAX_SHIFT, max(0, math.ceil(-spare)))
    step_bits = max(-math.log2(decay), 1e-3)
    steps = spare / step_bits - 2 * depth if extent.weight == 1 else 0
    if steps >= MAX_STRIDE:  # a tile's totals lag by no more, and only they need TILE_BITS
        steps += TILE_BITS / step_bits
    return Scaling(lengths, decay, precision, scale, max(0, int(steps)))
