"""Prints lib/LLVM/Math/Coefficients.h, which clang-format then lays out.

Each polynomial interpolates its function at Chebyshev nodes, which is within a bit or so of the
best fit, and has the fewest terms whose error is small beside the rounding of its type.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.prec = 400

HEAD = """\
// The numbers behind the expansions. scripts/fit_math.py writes this file.

#ifndef INGOT_LLVM_MATH_COEFFICIENTS_H
#define INGOT_LLVM_MATH_COEFFICIENTS_H

#include "Expr.h"

namespace ingot::expansion {

// NOLINTBEGIN(modernize-use-std-numbers)
"""
TAIL = """\
// NOLINTEND(modernize-use-std-numbers)

} // namespace ingot::expansion

#endif // INGOT_LLVM_MATH_COEFFICIENTS_H"""


@dataclass
class Fit:
    name: str
    comment: str
    function: Callable[[mpf], mpf]
    low: float
    high: float
    # The relative error of the result that an error of 1 in the polynomial causes, at worst.
    gain: float

    def coefficients(self, precision: int) -> list[mpf]:
        """The constant term comes first."""
        interval = [mpf(self.low), mpf(self.high)]
        samples = [(x, self.function(x)) for x in mp.linspace(*interval, 200) if x]
        for terms in range(2, 40):
            # The nudge keeps the middle node off 0, where the functions are 0 / 0.
            descending = mp.chebyfit(lambda x: self.function(x + mpf(2) ** -80), interval, terms)
            fitted = list(reversed(descending))
            error = max(abs(sum(c * x**i for i, c in enumerate(fitted)) - y) for x, y in samples)
            if error * self.gain < 2.0 ** -(precision + 1):
                return fitted
        raise ValueError(f"{self.name} does not converge")


def odd(function: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
    """P, where function(x) = x + x³ P(x²)."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(t: mpf) -> mpf:
    x = 3 * (1 + t) / (1 - t)
    return (1 + 2 * x) * mp.exp(x * x) * mp.erfc(x)


FITS = [
    Fit(
        "kExp",
        "exp(x) = 1 + x + x² P(x), for |x| <= ln 2 / 2.",
        lambda x: (mp.expm1(x) - x) / x**2,
        low=-0.35,
        high=0.35,
        gain=0.42,
    ),
    Fit(
        "kLog",
        "2 atanh(x) = 2x + 2x³/3 + x⁵ P(x²), for |x| <= 3 - √8.",
        lambda z: (2 * odd(mp.atanh)(z) - mpf(2) / 3) / z,
        low=0,
        high=0.0295,
        gain=0.35,  # A power multiplies the error by up to 745.
    ),
    Fit("kSin", "sin(x) = x + x³ P(x²), for |x| <= π/4.", odd(mp.sin), 0, 0.63, 0.7),
    Fit(
        "kCos",
        "cos(x) = 1 - x²/2 + x⁴ P(x²), for |x| <= π/4.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        low=0,
        high=0.63,
        gain=0.6,
    ),
    Fit("kAsin", "asin(x) = x + x³ P(x²), for |x| <= 1/2.", odd(mp.asin), 0, 0.25, 0.5),
    Fit("kAtan", "atan(x) = x + x³ P(x²), for |x| <= 1.", odd(mp.atan), 0, 1, 1.3),
    Fit(
        "kErf",
        "erf(x) = x P(x²), for |x| <= 1.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z),
        low=0,
        high=1,
        gain=1.2,
    ),
    Fit(
        "kErfc",
        "erfc(x) = exp(-x²) P((x - 3) / (x + 3)) / (1 + 2x), for 0 <= x <= 28.",
        scaled_erfc,
        low=-1,
        high=0.81,
        gain=1,
    ),
]
CONSTANTS = {
    "kHalfPi": mp.pi / 2,
    "kLn2": mp.log(2),
    "kLog2E": 1 / mp.log(2),
    "kLog10E": 1 / mp.log(10),
    "kTwoThirds": mpf(2) / 3,
}


def braced(numbers: Iterable[mpf], digits: int = 17) -> str:
    return "{" + ", ".join(f"{float(number):.{digits}g}" for number in numbers) + "}"


def three_doubles(value: mpf) -> list[float]:
    parts = []
    for _ in range(3):
        parts.append(float(value))
        value -= parts[-1]
    return parts


def main() -> None:
    print(HEAD)
    for name, value in CONSTANTS.items():
        print(f"inline constexpr Constant {name} = {braced(three_doubles(value))};")

    words = 19
    with mp.workprec(64 * (words + 1)):
        bits = int(mp.ldexp(2 / mp.pi, 64 * words))
    table = ", ".join(f"{bits >> 64 * i & 2**64 - 1:#018x}" for i in reversed(range(words)))
    print("\n/// The bits of 2/π that follow the point.")
    print(f"inline constexpr uint64_t kTwoOverPiBits[] = {{{table}}};\n")

    for fit in FITS:
        print(f"/// {fit.comment}")
        print(f"inline constexpr double {fit.name}32[] = {braced(fit.coefficients(24), 9)};")
        print(f"inline constexpr double {fit.name}64[] = {braced(fit.coefficients(53))};")
        print(f"inline constexpr Polynomial {fit.name} = {{{fit.name}32, {fit.name}64}};\n")
    print(TAIL)


if __name__ == "__main__":
    main()
