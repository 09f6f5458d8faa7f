"""The functions of `math`, as terms with intervals.

libm is trusted to stay within 4 ulp of the true value, inside the function's range, and on the
right side of exact points such as `exp(0) == 1`. It is not trusted to be monotone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from rewardspec.prover.logic import doubles
from rewardspec.prover.logic import terms as t
from rewardspec.prover.logic.doubles import INFINITY, Number
from rewardspec.prover.logic.terms import Sort, Term

RELATIVE_SLACK = Fraction(1, 2**48)
"""Two libms that are each within 4 ulp of the truth differ by less than this."""
ABSOLUTE_SLACK = Fraction(1, 2**1069)
"""The same among the subnormal numbers."""


@dataclass(frozen=True, eq=False)
class Function:
    name: str
    compute: Callable[[float], float]
    domain: tuple[float, float] = (-math.inf, math.inf)
    """Arguments are clamped to this, so that the term has a value where Python would raise."""
    image: tuple[float, float] = (-math.inf, math.inf)
    direction: int = 1
    """1 where the true function rises along `stretch`, -1 where it falls."""
    stretch: tuple[float, float] = (-math.inf, math.inf)
    exact_at: tuple[tuple[float, float], ...] = ()
    correctly_rounded: bool = False
    peak: float | None = None
    """For a wave: where it is 1. It turns at every multiple of pi from there."""
    gap: tuple[float, float] | None = None
    """Arguments this far apart, absolutely plus relatively, keep their order despite the error."""
    steep: tuple[float, float] = (-math.inf, math.inf)
    """Where `gap` holds."""
    degree: int | None = None
    """For a small whole power: its exponent."""

    def at(self, x: Number) -> Number:
        try:
            return doubles.exact(self.compute(doubles.to_float(x)))
        except OverflowError:
            return INFINITY

    def bounds(self, lo: Number, hi: Number) -> tuple[Number, Number]:
        """An interval that holds the result for every double from `lo` to `hi`."""
        least, most = sorted((self.at(lo), self.at(hi)))
        if not self.correctly_rounded:
            least = doubles.nearest(
                least - doubles.magnitude(least) * RELATIVE_SLACK - ABSOLUTE_SLACK
            )
            most = doubles.nearest(most + doubles.magnitude(most) * RELATIVE_SLACK + ABSOLUTE_SLACK)
        if self.peak is not None:
            turns = self._turns(doubles.to_float(lo), doubles.to_float(hi), self.peak)
            least = -1 if any(turn % 2 for turn in turns) else least
            most = 1 if any(turn % 2 == 0 for turn in turns) else most
        if self.stretch[0] <= doubles.to_float(lo) and doubles.to_float(hi) <= self.stretch[1]:
            for x, y in self.exact_at:
                after, before = lo >= x, hi <= x
                if after if self.direction > 0 else before:
                    least = max(least, doubles.exact(y))
                if before if self.direction > 0 else after:
                    most = min(most, doubles.exact(y))
        return max(least, doubles.exact(self.image[0])), min(most, doubles.exact(self.image[1]))

    @staticmethod
    def _turns(lo: float, hi: float, peak: float) -> range:
        if max(-lo, hi) > 1e6 or hi - lo > 7:
            return range(2)
        first, last = (lo - peak) / math.pi - 1e-9, (hi - peak) / math.pi + 1e-9
        return range(math.ceil(first), math.floor(last) + 1)


def call(function: Function, x: Term) -> Term:
    low, high = map(doubles.exact, function.domain)
    x = t.rounded(t.clamp(x, low, high))

    def within(end: Number) -> Number:
        """A clamp's interval, or a case that is never taken, may lie outside its limits."""
        return min(max(end, low), high)

    if t.is_choice(x):
        return t.over_cases(x, lambda leaf: t.const(function.at(within(leaf.lo))))
    bounds = function.bounds(within(x.lo), within(x.hi))
    return t.make("call", (x,), function, Sort.REAL, *bounds, double=True)


_FINITE = (-float(doubles.LARGEST), float(doubles.LARGEST))
_POSITIVE = (5e-324, math.inf)
_NOT_NEGATIVE = (0.0, math.inf)

SQRT = Function("sqrt", math.sqrt, _NOT_NEGATIVE, _NOT_NEGATIVE, correctly_rounded=True)
EXP = Function(
    "exp", math.exp, image=_NOT_NEGATIVE, exact_at=((0, 1.0),), gap=(2**-44, 0), steep=(-700, 700)
)
LOG, LOG2, LOG10 = (
    Function(f.__name__, f, _POSITIVE, exact_at=((1, 0.0),), gap=(0, 2**-34), steep=(1e-300, 1e300))
    for f in (math.log, math.log2, math.log10)
)
LOG1P = Function(
    "log1p",
    math.log1p,
    (math.nextafter(-1, 0), math.inf),
    exact_at=((0, 0.0),),
    gap=(2**-34, 2**-34),
    steep=(0, 1e300),
)
TANH = Function(
    "tanh", math.tanh, image=(-1.0, 1.0), exact_at=((0, 0.0),), gap=(2**-18, 0), steep=(-10, 10)
)
COS, SIN = (
    Function(
        f.__name__,
        f,
        _FINITE,
        (-1.0, 1.0),
        direction,
        stretch,
        exact_at=((0, f(0)),),
        peak=peak,
        gap=(2**-20, 0),
        steep=stretch,
    )
    for f, direction, stretch, peak in (
        (math.cos, -1, (0.0, math.pi), 0.0),
        (math.sin, 1, (-math.pi / 2, math.pi / 2), math.pi / 2),
    )
)
UNARY = (SQRT, EXP, LOG, LOG2, LOG10, LOG1P, TANH, COS, SIN)


@cache
def power(exponent: float) -> Function:
    """`x ** exponent` for x of 0 or more, and a finite exponent other than 0."""
    rising = exponent > 0
    reach = 2.0 ** min(900 / abs(exponent), 900)
    return Function(
        f"** {exponent}",
        lambda x: math.pow(x, exponent),
        _NOT_NEGATIVE if rising else _POSITIVE,
        _NOT_NEGATIVE,
        1 if rising else -1,
        exact_at=((1, 1.0), (0, 0.0)) if rising else ((1, 1.0),),
        gap=(0, 2**-34) if abs(exponent) >= 2**-8 else None,
        steep=(1 / reach, reach),
        degree=int(exponent) if exponent in (1, 2, 3, 4) else None,
    )


@cache
def exponential(base: float) -> Function:
    """`base ** x` for a finite, positive base other than 1."""
    slope = abs(math.log(base))
    return Function(
        f"{base} **",
        lambda x: math.pow(base, x),
        image=_NOT_NEGATIVE,
        direction=1 if base > 1 else -1,
        exact_at=((0, 1.0),),
        gap=(2**-43 / slope, 0),
        steep=(-690 / slope, 690 / slope),
    )
