//! Python numbers whose values are known, and arithmetic on them. Integers are exact.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use super::number::Number;
use super::range::Range;
use crate::limits::CONSTANT_BITS;
use crate::syntax::ast::{BinaryOp, CompareOp};

/// Floats are kept as bits, so that equal constants are the same constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Const {
    Bool(bool),
    Int(BigInt),
    /// It is NumPy's float64 if one of NumPy's functions made it.
    Float {
        bits: u64,
        python: bool,
    },
}

impl From<f64> for Const {
    fn from(value: f64) -> Const {
        Const::Float { bits: value.to_bits(), python: true }
    }
}

impl Const {
    pub fn int(value: impl Into<BigInt>) -> Const {
        Const::Int(value.into())
    }

    pub fn number(&self) -> Number {
        match self {
            Const::Bool(_) => Number::BOOL,
            Const::Int(value) if value.is_positive() && value.bits() >= 64 => Number::NATURAL,
            Const::Int(_) => Number::INT,
            &Const::Float { python, .. } => Number { python, ..Number::FLOAT },
        }
    }

    pub fn range(&self) -> Range {
        let saturated =
            |value: BigInt| value.to_i128().unwrap_or(if value.is_negative() { i128::MIN } else { i128::MAX });
        match self.integer().map(saturated) {
            Some(value) => Range::new(value, value),
            None => Range::around(self.float().unwrap_or(f64::NAN)),
        }
    }

    pub fn integer(&self) -> Option<BigInt> {
        match self {
            Const::Bool(value) => Some(u8::from(*value).into()),
            Const::Int(value) => Some(value.clone()),
            Const::Float { .. } => None,
        }
    }

    /// Its whole part, unless it is infinite or NaN.
    pub fn truncated(&self) -> Option<Const> {
        self.integer().or_else(|| BigInt::from_f64(self.float().ok()?)).map(Const::Int)
    }

    pub fn float(&self) -> Result<f64, String> {
        match self {
            Const::Float { bits, .. } => Ok(f64::from_bits(*bits)),
            _ => (self.integer().and_then(|value| value.to_f64()).filter(|value| value.is_finite()))
                .ok_or_else(|| format!("{self} is too large for a float")),
        }
    }

    /// Whether it keeps its value as a number of this type, rounding aside.
    pub fn fits(&self, number: Number) -> bool {
        match (self.integer(), number.dtype.integer_range()) {
            (Some(value), Some((least, greatest))) => value >= least.into() && value <= greatest.into(),
            _ => true,
        }
    }

    pub fn is_true(&self) -> bool {
        self.float() != Ok(0.0)
    }

    fn exact(&self) -> Option<BigRational> {
        match self {
            Const::Float { bits, .. } => BigRational::from_float(f64::from_bits(*bits)),
            _ => self.integer().map(BigRational::from),
        }
    }

    pub fn compare(&self, op: CompareOp, other: &Const) -> bool {
        let finite = |constant: &Const| constant.float().unwrap_or(0.0);
        let order = match (self.exact(), other.exact()) {
            (Some(a), Some(b)) => Some(a.cmp(&b)),
            _ => finite(self).partial_cmp(&finite(other)),
        };
        match op {
            CompareOp::NotEqual => order != Some(Ordering::Equal),
            CompareOp::Equal => order == Some(Ordering::Equal),
            CompareOp::Less => order == Some(Ordering::Less),
            CompareOp::Greater => order == Some(Ordering::Greater),
            CompareOp::LessEqual => order.is_some_and(Ordering::is_le),
            CompareOp::GreaterEqual => order.is_some_and(Ordering::is_ge),
        }
    }

    /// `self op other`, or None where that is left to the ordinary rules.
    pub fn binary(&self, op: BinaryOp, other: &Const) -> Result<Option<Const>, String> {
        let result = match (op, self.integer(), other.integer()) {
            (BinaryOp::Divide, Some(a), Some(b)) if !b.is_zero() && !a.is_zero() => round(BigRational::new(a, b)),
            (BinaryOp::Power, Some(a), Some(b)) if !b.is_negative() => Some(Const::Int(power(a, b)?)),
            (BinaryOp::Power, ..) => self.float_power(other),
            (BinaryOp::Divide, ..) | (_, None, _) | (_, _, None) => match (op, self.float()?, other.float()?) {
                (BinaryOp::Add, a, b) => Some((a + b).into()),
                (BinaryOp::Subtract, a, b) => Some((a - b).into()),
                (BinaryOp::Multiply, a, b) => Some((a * b).into()),
                (BinaryOp::Divide, a, b) => Some((a / b).into()),
                _ => None,
            },
            (_, Some(a), Some(b)) => integer_binary(op, a, b)?.map(Const::Int),
        };
        let is_logic = matches!(op, BinaryOp::And | BinaryOp::Or | BinaryOp::Xor);
        match (result, self, other) {
            (Some(Const::Int(value)), ..) if value.bits() > CONSTANT_BITS => Err(too_large()),
            (Some(result), Const::Bool(_), Const::Bool(_)) if is_logic => Ok(Some(Const::Bool(result.is_true()))),
            (Some(Const::Float { bits, .. }), a, b) => {
                Ok(Some(Const::Float { bits, python: a.number().python && b.number().python }))
            }
            (result, ..) => Ok(result),
        }
    }

    /// A whole power, correctly rounded, so that `10**-6` is `1e-6`.
    fn float_power(&self, exponent: &Const) -> Option<Const> {
        let base = self.exact().filter(|base| !base.is_zero())?;
        let exponent = exponent.exact().filter(BigRational::is_integer)?.to_i32()?;
        let bits = base.numer().bits().max(base.denom().bits()) * u64::from(exponent.unsigned_abs());
        round((bits <= 4 * CONSTANT_BITS).then(|| base.pow(exponent))?)
    }
}

fn round(value: BigRational) -> Option<Const> {
    value.to_f64().map(Const::from)
}

fn too_large() -> String {
    format!("this constant is past the limit of {CONSTANT_BITS} bits")
}

fn power(base: BigInt, exponent: BigInt) -> Result<BigInt, String> {
    if base.bits() <= 1 {
        return Ok(base.pow(if exponent.is_zero() { 0 } else { 2 - u32::from(exponent.is_odd()) }));
    }
    let exponent = exponent.to_u32().filter(|&exponent| (base.bits() - 1) * u64::from(exponent) <= CONSTANT_BITS);
    Ok(base.pow(exponent.ok_or_else(too_large)?))
}

fn integer_binary(op: BinaryOp, a: BigInt, b: BigInt) -> Result<Option<BigInt>, String> {
    let count = b.to_u64().unwrap_or(u64::MAX).min(CONSTANT_BITS + 1);
    Ok(Some(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::FloorDivide | BinaryOp::Modulo if b.is_zero() => return Ok(None),
        BinaryOp::FloorDivide => a.div_floor(&b),
        BinaryOp::Modulo => a.mod_floor(&b),
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight if b.is_negative() => return Err("a shift count is negative".into()),
        BinaryOp::ShiftLeft => a << count,
        BinaryOp::ShiftRight => a >> count,
        BinaryOp::Divide | BinaryOp::Power | BinaryOp::MatMul => return Ok(None),
    }))
}

impl fmt::Display for Const {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Const::Bool(value) => f.write_str(if *value { "True" } else { "False" }),
            Const::Int(value) if value.bits() > 128 => write!(f, "an integer of {} bits", value.bits()),
            Const::Int(value) => write!(f, "{value}"),
            Const::Float { bits, .. } => write!(f, "{:?}", f64::from_bits(*bits)),
        }
    }
}
