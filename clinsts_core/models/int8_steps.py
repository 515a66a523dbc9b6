"""What an 8-bit encoder layer does between its matrix products, compiled by numba.

Each step reads a product's 32-bit sums and writes the next product's bytes while a token is still
in the processor's cache. As a runtime's separate operators they cost a third of the layer.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy import float32
from numpy.typing import NDArray

from clinsts_core.models.compiling import compiled, greater, lesser, use_widest_vectors

Floats = NDArray[np.float32]


class Quantised(NamedTuple):
    """Each token's values are `lowest + step * levels`, so no token's range affects another's."""

    levels: NDArray[np.uint8]
    lowest: Floats
    step: Floats


class Product(NamedTuple):
    """The levels times a layer's whole-number weights, and what restores the layer's output."""

    sums: NDArray[np.int32]
    lowest: Floats  # by token
    step: Floats  # by token
    scales: Floats  # by output
    weight_sums: Floats  # by output
    bias: Floats  # by output


def _fitted(curve: Callable[[float], float], low: float, high: float, degree: int) -> Any:
    """A polynomial's coefficients, highest first. Unlike exp and erf, it can be vectorised."""
    series = np.polynomial.Chebyshev.interpolate(np.vectorize(curve), degree, (low, high))
    return tuple(map(float32, series.convert(kind=np.polynomial.Polynomial).coef[::-1]))


_CACHE_LINE = 64
# Beyond this, GELU is its input or nothing.
_GELU_EDGE = 4.0
_BELL_AREA = _fitted(lambda x2: math.erf((x2 / 2) ** 0.5) / 2 / x2**0.5, 0, _GELU_EDGE**2, 7)
_POWER_OF_TWO = _fitted(math.exp2, 0, 1, 3)


@compiled
def _polynomial(coefficients: Any, x: float32) -> float32:
    total: float32 = coefficients[0]
    for place in range(1, len(coefficients)):
        total = total * x + coefficients[place]
    return total


@compiled
def _gelu(x: float32) -> float32:
    within = lesser(greater(x, float32(-_GELU_EDGE)), float32(_GELU_EDGE))
    share = float32(0.5) + within * _polynomial(_BELL_AREA, within * within)
    return float32(greater(x, within) * share)


@compiled
def exp(x: float32) -> float32:
    """For x of 0 or less, as a power of two whose whole part goes into the exponent's bits."""
    x = greater(x * float32(1 / math.log(2)), float32(-60))
    whole = np.floor(x)
    power = np.int32((np.int32(whole) + 127) << 23).view(float32)
    return float32(power * _polynomial(_POWER_OF_TWO, x - whole))


@compiled
def restored(product: Product, token: int, output: int | np.uint64) -> float32:
    scaled = float32(product.sums[token, output]) * product.scales[output] * product.step[token]
    offset = product.lowest[token] * product.weight_sums[output] + product.bias[output]
    return float32(scaled + offset)


@compiled
def aligned(rows: int, width: int) -> NDArray[np.uint8]:
    """Unset bytes that start at a cache line, since a load from two lines is slower."""
    room = np.empty(rows * width + _CACHE_LINE, np.uint8)
    start = -np.int64(room.ctypes.data) % _CACHE_LINE
    return room[start : start + rows * width].reshape(rows, width)


@compiled
def blank(tokens: int, width: int) -> Quantised:
    return Quantised(aligned(tokens, width), np.empty(tokens, float32), np.empty(tokens, float32))


@compiled
def store(values: Floats, into: Quantised, token: int) -> None:
    use_widest_vectors()
    low = high = values[0]
    for place in range(len(values)):
        low, high = lesser(low, values[place]), greater(high, values[place])
    step = greater(high - low, float32(1e-12)) / float32(255)
    into.lowest[token], into.step[token] = low, step
    for place in range(len(values)):
        into.levels[token, place] = np.int32((values[place] - low) / step + float32(0.5))


@compiled
def quantise(states: Floats) -> Quantised:
    result = blank(*states.shape)
    for token in range(len(states)):
        store(states[token], result, token)
    return result


@compiled
def activate(product: Product) -> Quantised:
    use_widest_vectors()
    tokens, width = product.sums.shape
    result, values = blank(tokens, width), np.empty(width, float32)
    for token in range(tokens):
        for place in range(width):
            values[place] = _gelu(restored(product, token, place))
        store(values, result, token)
    return result


@compiled
def add_and_norm(
    product: Product, states: Floats, gain: Floats, bias: Floats, epsilon: float
) -> Quantised:
    """Adds the product to `states` and normalises them, in place."""
    use_widest_vectors()
    tokens, width = states.shape
    result = blank(tokens, width)
    for token in range(tokens):
        own, total, squares = states[token], float32(0), float32(0)
        for place in range(width):
            own[place] += restored(product, token, place)
            total += own[place]
        mean = float32(total / width)
        for place in range(width):
            squares += (own[place] - mean) * (own[place] - mean)
        scale = float32(1 / math.sqrt(squares / width + epsilon))
        for place in range(width):
            own[place] = (own[place] - mean) * scale * gain[place] + bias[place]
        store(own, result, token)
    return result
