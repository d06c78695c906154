//! An exact `fma` for a target that has neither the instruction nor a C library.

use std::cell::RefCell;
use std::ops;

use super::divide::multiply_high;
use crate::ir::*;

/// For float32. The product is exact in float64, and a sum that is rounded to odd there can be rounded again.
pub(super) fn single(b: &mut Builder, args: &[Value]) -> Value {
    let [x, y, addend] = [0, 1, 2].map(|n| b.convert(args[n], Scalar::F64));
    let product = b.mul(x, y);
    let sum = b.add(product, addend);
    let added = b.sub(sum, product);
    let kept = b.sub(sum, added);
    let lost = [b.sub(product, kept), b.sub(addend, added)];
    let error = b.add(lost[0], lost[1]);

    let (zero, size) = (b.float_like(error, 0.0), b.unary(Unary::Abs, error));
    let is_inexact = b.compare(Compare::Lt, zero, size);
    let [bits, error] = [sum, error].map(|float| b.bitcast(float, Scalar::U64));
    let signs = b.binary(Binary::Xor, bits, error);
    let overshoot = b.with_constant(Binary::Shr, signs, 63);
    let truncated = b.sub(bits, overshoot);
    let odd = b.with_constant(Binary::Or, truncated, 1);
    let rounded = b.select(is_inexact, odd, bits);
    let rounded = b.bitcast(rounded, Scalar::F64);
    b.convert(rounded, Scalar::F32)
}

const SIGN: i64 = i64::MIN;
const INFINITY: i64 = 0x7FF << 52;

/// For float64: a function from the bits of the operands to those of the result, which adds in 128-bit integers.
pub(crate) fn double_fma() -> Function {
    let b = RefCell::new(Builder::new());
    let [x, y, z] = [0, 1, 2].map(|n| Word(b.borrow_mut().op(Scalar::I64, Op::Parameter(n), &[]), &b));
    let ((x_digits, x_exponent), (y_digits, y_exponent), (z_digits, z_exponent)) = (x.unpack(), y.unpack(), z.unpack());

    // Both terms have their leading bit at 124 or 125, and at least 20 zeros at the end. So bits are shifted out only
    // of one that is too small to cancel the other.
    let (x_digits, y_digits) = (x_digits << 10, y_digits << 10);
    let high = x_digits.unsigned(y_digits, multiply_high);
    let terms = [
        (Wide(high, x_digits * y_digits), x_exponent + y_exponent - 20, x ^ y),
        (Wide(z_digits << 8, z.constant(0)), z_exponent - 72, z),
    ];
    let exponent = terms[0].1.max(terms[1].1);
    let [product, addend] = terms.map(|(term, own, sign)| term.shift(exponent - own).times_sign_of(sign));
    let sum = product.plus(addend);
    let (sign, sum) = (sum.0 & SIGN, sum.times_sign_of(sum.0));

    // The leading bit moves to 62, or lower for a subnormal, which leaves 10 bits to round by.
    let excess = sum.0.is_zero().choose(sum.1.length(), sum.0.length() + 64) - 63;
    let biased = exponent + excess + (62 + 1023);
    let field = biased.max(1).min(0x7FF);
    let surplus = excess + (field - biased).max(0);
    let digits = sum.shift(surplus.max(0)).1 << (surplus * -1).max(0);
    let rounded = (digits + 0x1FF + (digits >> 10 & 1)) >> 10;
    let magnitude = (field - 0x7FF).is_zero().choose(x.constant(INFINITY), ((field - 1) << 52) + rounded);
    let ordinary = (sum.0 | sum.1).is_zero().choose(x.constant(0), magnitude | sign);

    let rounded_product = x.float(Binary::Mul, y);
    let result = z.is_special().choose((z << 1).is_zero().choose(rounded_product, z), ordinary);
    let result = (x.is_special() | y.is_special()).choose(rounded_product.float(Binary::Add, z), result).0;
    let mut b = b.into_inner();
    b.exit(result);
    b.finish()
}

/// An `I64` or a bool, with operators that build IR. `>>` shifts zeros in.
#[derive(Clone, Copy)]
struct Word<'a>(Value, &'a RefCell<Builder>);

/// The upper and lower half of 128 bits.
#[derive(Clone, Copy)]
struct Wide<'a>(Word<'a>, Word<'a>);

trait Operand<'a> {
    fn beside(self, other: Word<'a>) -> Word<'a>;
}

impl<'a> Operand<'a> for Word<'a> {
    fn beside(self, _: Word<'a>) -> Word<'a> {
        self
    }
}

impl<'a> Operand<'a> for i64 {
    fn beside(self, other: Word<'a>) -> Word<'a> {
        other.constant(self)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $op:ident),*) => {$(
        impl<'a, T: Operand<'a>> ops::$name<T> for Word<'a> {
            type Output = Word<'a>;

            fn $method(self, other: T) -> Word<'a> {
                let other = other.beside(self);
                match Binary::$op {
                    Binary::Shr => self.unsigned(other, |b, x, y| b.binary(Binary::Shr, x, y)),
                    op => self.make(|b| b.binary(op, self.0, other.0)),
                }
            }
        }
    )*};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr Shr);

impl<'a> Word<'a> {
    fn make(self, build: impl FnOnce(&mut Builder) -> Value) -> Self {
        Word(build(&mut self.1.borrow_mut()), self.1)
    }

    fn constant(self, value: i64) -> Self {
        self.make(|b| b.int(value))
    }

    fn reinterpreted(
        self,
        other: Self,
        scalar: Scalar,
        build: impl FnOnce(&mut Builder, Value, Value) -> Value,
    ) -> Self {
        self.make(|b| {
            let [x, y] = [self.0, other.0].map(|bits| b.bitcast(bits, scalar));
            let result = build(b, x, y);
            if b.ty(result).scalar == Scalar::Bool { result } else { b.bitcast(result, Scalar::I64) }
        })
    }

    fn unsigned(self, other: Self, build: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Self {
        self.reinterpreted(other, Scalar::U64, build)
    }

    fn float(self, op: Binary, other: Self) -> Self {
        self.reinterpreted(other, Scalar::F64, |b, x, y| b.binary(op, x, y))
    }

    fn is_less(self, other: impl Operand<'a>) -> Self {
        let other = other.beside(self);
        self.make(|b| b.compare(Compare::Lt, self.0, other.0))
    }

    fn is_zero(self) -> Self {
        self.make(|b| b.compare_to(Compare::Eq, self.0, 0))
    }

    fn choose(self, then: impl Operand<'a>, otherwise: impl Operand<'a>) -> Self {
        let (then, otherwise) = (then.beside(self), otherwise.beside(self));
        self.make(|b| b.select(self.0, then.0, otherwise.0))
    }

    fn min(self, other: impl Operand<'a> + Copy) -> Self {
        self.is_less(other).choose(self, other)
    }

    fn max(self, other: impl Operand<'a> + Copy) -> Self {
        self.is_less(other).choose(other, self)
    }

    /// How many bits there are up to the highest one.
    fn length(self) -> Self {
        let filled = [1, 2, 4, 8, 16, 32].into_iter().fold(self, |bits, count| bits | bits >> count);
        self.make(|b| b.unary(Unary::Popcount, filled.0))
    }

    /// Whether a float is zero, infinite or NaN.
    fn is_special(self) -> Self {
        (self << 1).is_zero() | ((self & INFINITY) - INFINITY).is_zero()
    }

    /// A float's magnitude as 53 digits and the exponent of the last.
    fn unpack(self) -> (Self, Self) {
        let field = (self >> 52 & 0x7FF).max(1);
        let digits = (self & !SIGN) - ((field - 1) << 52);
        let lack = digits.length() * -1 + 53;
        (digits << lack, field - lack - 1075)
    }
}

impl<'a> Wide<'a> {
    fn plus(self, other: Self) -> Self {
        let low = self.1 + other.1;
        let carries = low.unsigned(self.1, |b, x, y| b.compare(Compare::Lt, x, y));
        Wide(self.0 + other.0 + carries.choose(1, 0), low)
    }

    fn times_sign_of(self, word: Word<'a>) -> Self {
        let flip = word.is_less(0).choose(-1, 0);
        Wide(self.0 ^ flip, self.1 ^ flip).plus(Wide(word.constant(0), flip & 1))
    }

    /// Shifts a number below 2^127 to the right, and sets the last bit if any that was set is lost.
    fn shift(self, count: Word<'a>) -> Self {
        let count = count.min(127);
        let is_short = count.is_less(64);
        let (high, low) = (is_short.choose(self.0, 0), is_short.choose(self.1, self.0));
        // The bits that a word loses, at the top of another. The count is taken modulo 64.
        let spill = |word: Word<'a>| word << 1 << (count ^ 63);
        let lost = spill(low) | is_short.choose(0, self.1);
        Wide(high >> count, low >> count | spill(high) | lost.is_zero().choose(0, 1))
    }
}
