"""The IR's decimal and double-width ops against Python's own arithmetic, on each engine and in the folder."""

import decimal
import random
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from harness import ProgramTest, glassbox

# Ops that compute %r, in which @ stands for the case's number; then the bits of %r, and the flags.
Case = tuple[str, int, int]

ROUNDINGS = (
    decimal.ROUND_HALF_EVEN,
    decimal.ROUND_FLOOR,
    decimal.ROUND_CEILING,
    decimal.ROUND_DOWN,
    decimal.ROUND_HALF_UP,
    decimal.ROUND_DOWN,  # And then to odd.
)
TO_ODD = 5
INVALID, INEXACT = 1, 16
FLAGS = {
    decimal.InvalidOperation: INVALID,
    decimal.DivisionByZero: 2,
    decimal.Overflow: 4,
    decimal.Underflow: 8,
    decimal.Inexact: INEXACT,
}


@dataclass(frozen=True)
class Format:
    """IEEE 754-2008, 3.5.2, with a binary significand."""

    bits: int
    digits: int
    emax: int
    coefficient_bits: int

    @property
    def bias(self) -> int:
        return self.emax + self.digits - 2

    def context(self, mode: int) -> decimal.Context:
        return decimal.Context(self.digits, ROUNDINGS[mode], 1 - self.emax, self.emax, clamp=1, traps=[])

    def encode(self, number: Decimal) -> int:
        negative, digits, exponent = number.as_tuple()
        sign = negative << self.bits - 1
        if not number.is_finite():
            return sign | (0x7C if number.is_nan() else 0x78) << self.bits - 8
        coefficient, field = int("".join(map(str, digits))), int(exponent) + self.bias
        if coefficient >> self.coefficient_bits == 0:
            return sign | field << self.coefficient_bits | coefficient
        low = self.coefficient_bits - 2
        return sign | 3 << self.bits - 3 | field << low | coefficient % (1 << low)

    def draw(self, seeded: random.Random) -> Decimal:
        if seeded.random() < 0.1:
            return Decimal(seeded.choice(("NaN", "Inf", "-Inf", "0", "-0")))
        alphabet = seeded.choice(("0123456789", "059"))
        digits = "".join(seeded.choices(alphabet, k=seeded.randint(1, self.digits)))
        top = self.emax - self.digits + 1
        exponent = seeded.choice((seeded.randint(-20, 8),) * 4 + (-self.bias, top, seeded.randint(0, 38)))
        return Decimal(f"{seeded.choice('+-')}{digits}E{exponent}")

    def constant(self, name: str, number: Decimal) -> str:
        return f"%{name}@ = const {self.encode(number):#x} : d{self.bits} "

    def rounded(self, mode: int, operation: str, *operands: Decimal | int) -> tuple[int, int]:
        context = self.context(mode)
        bits = self.encode(getattr(context, operation)(*operands))
        flags = sum(flag for signal, flag in FLAGS.items() if context.flags[signal])
        return bits | (mode == TO_ODD and flags & INEXACT != 0), flags


D64, D128 = Format(64, 16, 384, 53), Format(128, 34, 6144, 113)


def signed(bits: int, width: int) -> int:
    return bits - (bits >> width - 1 << width)


def draw_integer(seeded: random.Random, width: int) -> int:
    power = 1 << seeded.randrange(width)
    value = seeded.choice((0, -1, power, -power, seeded.randrange(power), seeded.getrandbits(width)))
    return value % (1 << width)


def to_integer(number: Decimal, mode: int, least: int, most: int) -> tuple[int, int]:
    if not number.is_finite():
        return (0 if number.is_nan() else least if number < 0 else most), INVALID
    whole = int(number.to_integral_value(ROUNDINGS[mode]))
    inexact = whole != number
    if inexact and mode == TO_ODD:
        whole = (abs(whole) | 1) * (-1 if number < 0 else 1)
    return (whole, INEXACT * inexact) if least <= whole <= most else (min(max(whole, least), most), INVALID)


def decimal_cases(seeded: random.Random, form: Format, mode: int) -> Iterator[Case]:
    a, b = form.draw(seeded), form.draw(seeded)
    both = form.constant("a", a) + form.constant("b", b) + "%r@ = "
    for op, method in (("fadd", "add"), ("fsub", "subtract"), ("fmul", "multiply"), ("fdiv", "divide")):
        yield f"{both}{op} %a@, %b@, {mode}", *form.rounded(mode, method, a, b)
    unordered = a.is_nan() or b.is_nan()
    order = 1 << 31 if unordered else (a >= b) + (a > b)
    yield f"{both}forder %a@, %b@, signaling", order, INVALID * unordered
    if form == D64:
        yield f"{both}fpext %a@ : d128", D128.encode(a), 0
    else:
        yield f"{both}fptrunc %a@, {mode} : d64", *D64.rounded(mode, "create_decimal", a)
    width = seeded.choice((1, 8, 32, 64, 128))
    half, bits = 1 << width - 1, draw_integer(seeded, width)
    for kind, least, value in (("s", -half, signed(bits, width)), ("u", 0, bits)):
        whole, flags = to_integer(a, mode, least, least + 2 * half - 1)
        yield f"{both}fpto{kind}i %a@, {mode} : i{width}", whole % (2 * half), flags
        text = f"%a@ = const {bits} : i{width} %r@ = {kind}itofp %a@, {mode} : d{form.bits}"
        yield text, *form.rounded(mode, "create_decimal", value)


def divided(a: int, b: int) -> tuple[int, int]:
    quotient = 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient, a - quotient * b


def integer_cases(seeded: random.Random, width: int) -> Iterator[Case]:
    half, size = width // 2, 1 << width // 2
    a, b, c, d = (draw_integer(seeded, bits) for bits in (width, width, half, half))
    b = seeded.choice((b, b, a, a ^ 1 << seeded.randrange(width)))
    sa, sb, sc, sd = signed(a, width), signed(b, width), signed(c, half), signed(d, half)
    text, count = f"{a:0{width}b}", b % width

    def pack(quotient: int, remainder: int) -> int:
        return remainder * size + quotient % size

    whole = {
        "umulhigh %a@, %b@": a * b >> width,
        "smulhigh %a@, %b@": sa * sb >> width,
        "urem %a@, %b@": divided(a, b)[1],
        "srem %a@, %b@": divided(sa, sb)[1],
        "rotr %a@, %b@": a >> count | a << width - count,
        "smin %a@, %b@": min(sa, sb),
        "abs %a@": abs(sa),
        "clz %a@": width - a.bit_length(),
        "ctz %a@": width - len(text.rstrip("0")),
        "popcount %a@": a.bit_count(),
        "bitreverse %a@": int(text[::-1], 2),
        "byteswap %a@": int.from_bytes(a.to_bytes(width // 8), "little"),
        "icmp ult, %a@, %b@": a < b,
        "icmp sle, %a@, %b@": sa <= sb,
        "icmp neg, %a@, %b@": (a - b) >> width - 1 & 1,
        "icmp ovf, %a@, %b@": signed((a - b) % size**2, width) != sa - sb,
        "umulwide %c@, %d@": c * d,
        "smulwide %c@, %d@": sc * sd,
        "udivmod %a@, %c@": pack(*divided(a, c)),
        "sdivmod %a@, %c@": pack(*divided(sa, sc)),
        f"join %c@, %d@ : i{width}": d * size + c,
        "lowhalf %a@": a % size,
        "highhalf %a@": a // size,
        "unarrow %a@": min(a, size - 1),
        "snarrow %a@": min(max(sa, -size // 2), size // 2 - 1) % size,
        "sunarrow %a@": min(max(sa, 0), size - 1),
    }
    constants = f"%a@ = const {a} : i{width} %b@ = const {b} : i{width} "
    constants += f"%c@ = const {c} : i{half} %d@ = const {d} : i{half}"
    for op, value in whole.items():
        yield f"{constants} %r@ = {op}", value % size**2, 0


def division_cases(seeded: random.Random, width: int) -> Iterator[Case]:
    """A reciprocal errs first on either side of the last multiple."""
    size, b = 1 << width, draw_integer(seeded, width)
    multiple = size - 1 - (size - 1) % max(b, 1)
    for a in (multiple, multiple - 1, draw_integer(seeded, width)):
        start = f"%a@ = const {a} : i{width} %b@ = const {b} : i{width} %r@ ="
        yield f"{start} udiv %a@, %b@", divided(a, b)[0], 0
        yield f"{start} sdiv %a@, %b@", divided(signed(a, width), signed(b, width))[0] % size, 0


class Arithmetic(ProgramTest):
    def check(self, cases: list[Case]) -> None:
        lines = "".join(
            f"put flags, 0 {text} %f@ = get flags\n".replace("@", str(number))
            for number, (text, _, _) in enumerate(cases)
        )
        results = ", ".join(f"%r{number}, %f{number}" for number in range(len(cases)))
        module = f"slot flags: i32 floatflags region r() {{ {lines} return {results} }}"
        path = self.save("r.ir", module.encode())
        for flags in (("--engine", "interpreter"), ("--passes", "none"), ("--passes", "fold")):
            result = glassbox("ir", "run", path, *flags)
            self.assertEqual(result.returncode, 0, result.stderr)
            found = iter(result.stdout.decode().split())
            for text, bits, raised in cases:
                self.assertEqual((next(found), next(found)), (hex(bits), hex(raised)), (text, flags))

    def test_decimals_in_every_rounding_mode(self) -> None:
        seeded = random.Random(1)
        for form in (D64, D128) * 30:
            self.check([case for mode in [*range(6)] * 2 for case in decimal_cases(seeded, form, mode)])

    def test_integers_at_every_width(self) -> None:
        seeded = random.Random(1)
        for width in (16, 32, 64, 128, 128) * 8:
            self.check([case for _ in range(5) for case in integer_cases(seeded, width)])

    def test_narrow_division_by_constants(self) -> None:
        seeded = random.Random(1)
        for width in (8, 16) * 10:
            self.check([case for _ in range(20) for case in division_cases(seeded, width)])
