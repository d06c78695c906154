"""What each constant and each polynomial of the maths library is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from mpmath import mp, mpf
from remez import Function

T = TypeVar("T")


@dataclass(frozen=True)
class Format:
    suffix: str
    precision: int
    max_exponent: int

    def pick(self, single: T, double: T) -> T:
        return single if self.precision == 24 else double

    def round(self, value: mpf) -> mpf:
        with mp.workprec(self.precision):
            return +value

    def spell(self, value: mpf) -> str:
        """A short decimal that reads back as the rounded value."""
        exact = self.round(value)
        spellings = (float(f"{float(exact):.{digits}g}") for digits in range(1, 18))
        return repr(next(number for number in spellings if self.round(mpf(number)) == exact))


FORMATS = [Format("F32", 24, 127), Format("F64", 53, 1023)]

# The fourth root of erfc is very nearly a float here in both formats, so ERF_TAIL loses nothing to its constant term.
ERF_SPLIT = 1 + 2**-8

# A digit of 2/pi times half of a float is exact. Enough are read for the float nearest to a multiple of pi/2.
DIGIT_BITS = (12, 24)
DIGITS_READ = (8, 9)


@dataclass(frozen=True)
class Fit:
    """P approximates `function` from `low` to `high`, and `weight` turns its error into the result's."""

    name: str
    meaning: str
    terms: int
    low: mpf
    high: mpf
    function: Function
    weight: Function
    denominator_terms: int = 1


Constants = dict[str, Callable[[Format], mpf]]


def constants() -> Iterator[tuple[str, Constants]]:
    """Groups of constants. A _HI part has so few bits that its products are exact, and _LO is the positive rest."""
    plain = {"LN2": mp.ln2, "LOG2_E": 1 / mp.ln2, "LOG10_E": 1 / mp.ln10}
    plain |= {"CBRT2": mp.cbrt(2), "SQRT_PI": mp.sqrt(mp.pi), "ERF_SPLIT": mpf(ERF_SPLIT)}
    yield "Rounded to nearest.", {name: whole(value) for name, value in plain.items()}
    yield "log(2). The high part times any exponent is exact.", split("LN2", mp.ln2, 15, 41)
    yield "log10(2), likewise.", split("LOG10_2", mp.log10(2), 15, 41)
    yield "log2(e). The high part times a `high_half` is exact.", split("LOG2_E", 1 / mp.ln2, 12, 26)
    yield "log10(e), likewise.", split("LOG10_E", 1 / mp.ln10, 12, 26)
    yield (
        "pi/4. The high part is so low that `arc` seldom rounds in a binade above its result's.",
        split("EIGHTH_TURN", mp.pi / 4, 5, 5),
    )
    yield "2/3.", split("TWO_THIRDS", mpf(2) / 3, 24, 53)
    yield "log(2 pi)/2 - 1/2.", split("STIRLING_OFFSET", (mp.log(2 * mp.pi) - 1) / 2, 24, 53)
    yield (
        "The digits of 2/pi: how many bits each has, and how many one reduction reads.",
        {
            "TWO_OVER_PI_DIGIT_BITS": lambda form: mpf(form.pick(*DIGIT_BITS)),
            "TWO_OVER_PI_DIGITS_READ": lambda form: mpf(form.pick(*DIGITS_READ)),
        },
    )
    yield "pi/2 in positive parts, for fused products.", pieces("QUARTER_TURN", mp.pi / 2, [23, 47], [52, 105])
    yield (
        "pi/2 in positive parts, all but the last so short that unfused products are exact.",
        pieces("QUARTER_TURN_SHORT", mp.pi / 2, [11, 23, 35], [26, 53, 80]),
    )


def whole(value: mpf) -> Callable[[Format], mpf]:
    return lambda _: value


def split(name: str, value: mpf, single_bits: int, double_bits: int) -> Constants:
    def high(form: Format) -> mpf:
        return mp.fadd(value, 0, prec=form.pick(single_bits, double_bits), rounding="d")

    return {f"{name}_HI": high, f"{name}_LO": lambda form: value - high(form)}


def pieces(name: str, value: mpf, single_cuts: list[int], double_cuts: list[int]) -> Constants:
    """The value's bits, cut at these places after the point."""

    def piece(index: int) -> Callable[[Format], mpf]:
        def of(form: Format) -> mpf:
            sums = [0, *(mp.floor(value * 2**cut) / 2**cut for cut in form.pick(single_cuts, double_cuts)), value]
            return sums[index + 1] - sums[index]

        return of

    return {f"{name}_{index + 1}": piece(index) for index in range(len(single_cuts) + 1)}


def two_over_pi_digits(form: Format) -> list[int]:
    """As many as `huge_quarter_turns` reads for the largest exponent, which is infinity's."""
    bits = form.pick(*DIGIT_BITS)
    count = (form.max_exponent + 1 - form.precision - 2) // bits + form.pick(*DIGITS_READ)
    with mp.workprec(bits * count + 64):
        return [int(mp.ldexp(2 / mp.pi, bits * (i + 1))) % 2**bits for i in range(count)]


def fits(form: Format) -> Iterator[Fit]:
    yield from exponential_fits(form)
    yield from circular_fits(form)
    yield from special_fits(form)


def odd(name: str, text: str, terms: int, limit: mpf, function: Function) -> Fit:
    """The fit of an odd function whose slope at 0 is 1."""
    return Fit(
        name,
        f"{text}(x) = x + x**3 P(x**2).",
        terms,
        0,
        mpf(limit) ** 2,
        lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
    )


def exponential_fits(form: Format) -> Iterator[Fit]:
    pick = form.pick
    half_ln2 = mp.ln2 / 2 * mpf("1.001")

    def exp_tail(r: mpf) -> mpf:
        return (mp.expm1(r) - r) / r**2

    meaning = "exp(r) = 1 + r + r**2 P(r)."
    yield Fit("EXP", meaning, pick(5, 10), -half_ln2, half_ln2, exp_tail, lambda r: r**2 / mp.exp(r))
    yield Fit("WIDE_EXP", meaning, pick(5, 10), -0.387, 0.387, exp_tail, lambda r: r**2 / mp.exp(r))
    meaning = "expm1(r) = r + r**2 P(r)."
    yield Fit("EXPM1", meaning, pick(6, 11), -half_ln2, half_ln2, exp_tail, lambda r: r**2 / mp.expm1(r))
    yield Fit("EXP2", "2**r = 1 + r P(r).", pick(6, 11), -0.5, 0.5, lambda r: (2**r - 1) / r, lambda r: r / 2**r)
    yield odd("SINH", "sinh", pick(4, 7), 1, mp.sinh)
    yield odd("TANH", "tanh", pick(5, 11), 0.625, mp.tanh)

    def log_tail(z: mpf) -> mpf:
        return 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    top = ((mp.sqrt(2) - 1) / (mp.sqrt(2) + 1)) ** 2
    yield Fit("LOG", "log((1 + s)/(1 - s)) = 2 s + s**3 P(s**2).", pick(3, 7), 0, top, log_tail, lambda z: z / 2)
    meaning = "log((1 + s)/(1 - s)) = 2 s + 2/3 s**3 + s**5 P(s**2)."
    yield Fit("LONG_LOG", meaning, pick(3, 7), 0, top, lambda z: (log_tail(z) - mpf(2) / 3) / z, lambda z: z**2 / 2)
    low, high = mp.sqrt(0.5) - 1, mp.sqrt(2) - 1
    yield Fit("CBRT", "cbrt(1 + f) = P(f).", 5, low, high, lambda f: mp.cbrt(1 + f), lambda f: 1 / mp.cbrt(1 + f))


def circular_fits(form: Format) -> Iterator[Fit]:
    """The ranges allow for a count of turns that was rounded the wrong way."""
    pick = form.pick
    eighth = pick(0.83, 0.786)
    yield odd("WIDE_SIN", "sin", pick(4, 8), pick(1.578, 1.571), mp.sin)
    yield odd("SIN", "sin", pick(3, 6), eighth, mp.sin)
    yield Fit(
        "COS",
        "cos(x) = 1 - x**2/2 + x**4 P(x**2).",
        pick(3, 6),
        0,
        mpf(eighth) ** 2,
        lambda z: (mp.cos(mp.sqrt(z)) - 1 + z / 2) / z**2,
        lambda z: z**2 / mp.cos(mp.sqrt(z)),
    )
    yield odd("TAN", "tan", pick(7, 14), eighth, mp.tan)
    yield odd("ASIN", "asin", pick(5, 12), 0.5, mp.asin)
    yield odd("ATAN", "atan", pick(5, 12), 0.5, mp.atan)


def special_fits(form: Format) -> Iterator[Fit]:
    pick = form.pick
    split_at = mpf(ERF_SPLIT)
    yield Fit(
        "ERF",
        "erf(x) = x + x P(x**2).",
        pick(6, 12),
        0,
        split_at**2,
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
    )
    yield Fit(
        "ERF_TAIL",
        "erf(ERF_SPLIT + t) = 1 - P(t)**4, with an absolute error.",
        pick(9, 20),
        0,
        pick(4, 6) - split_at,
        lambda t: mp.erfc(split_at + t) ** 0.25,
        lambda t: 4 * (mp.erfc(split_at + t) + 2**-form.precision) ** 0.75,
    )

    def scaled_erfc(x: mpf) -> mpf:
        return mp.erfc(x) * mp.exp(x * x)

    yield Fit(
        "ERFC",
        "erfc(x) = exp(-x**2) / (sqrt(pi) x + ABOVE(x) / BELOW(x)).",
        pick(4, 10),
        0,
        pick(10.5, 27.5),
        lambda x: 1 / scaled_erfc(x) - form.round(mp.sqrt(mp.pi)) * x,
        scaled_erfc,
        denominator_terms=pick(6, 11),
    )
    meaning = "lgamma(2 + t) = t P(t), with an absolute error."
    yield Fit("LGAMMA", meaning, pick(8, 18), -0.5, 0.5, lambda t: mp.loggamma(2 + t) / t, lambda t: t)

    def stirling_tail(z: mpf) -> mpf:
        x = 1 / mp.sqrt(z)
        return x * (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2)

    meaning = "lgamma(x) = (x - 1/2) log(x) - x + log(2 pi)/2 + P(1/x**2)/x, with an absolute error."
    yield Fit("STIRLING", meaning, pick(2, 4), 0, mpf(1) / pick(14, 24) ** 2, stirling_tail, mp.sqrt)
