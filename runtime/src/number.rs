//! One value of any dtype.

use core::fmt;

use crate::{BF16, Complex, DType, Element, F16, Kind};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Complex(f64, f64),
}

impl Number {
    /// # Safety
    /// `from` is readable for one element. It need not be aligned.
    pub unsafe fn read(dtype: DType, from: *const u8) -> Number {
        // SAFETY: the caller's promise.
        unsafe { match_dtype!(dtype, T => T::read(from)) }
    }

    /// # Safety
    /// `to` is writable for one element. It need not be aligned.
    pub unsafe fn write(self, dtype: DType, to: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe { match_dtype!(dtype, T => to.cast::<T>().write_unaligned(T::nearest(self))) }
    }

    pub fn as_integer(self) -> Option<i128> {
        match self {
            Number::Bool(value) => Some(value.into()),
            Number::Signed(value) => Some(value.into()),
            Number::Unsigned(value) => Some(value.into()),
            Number::Float(_) | Number::Complex(..) => None,
        }
    }

    /// Whether `dtype` is of this number's kind or a higher one, and holds it. A float may round, but not to infinity.
    pub fn fits(self, dtype: DType) -> bool {
        match (self, dtype.kind()) {
            (Number::Bool(_), _) => true,
            (_, Kind::Bool) | (Number::Complex(..), Kind::Float) => false,
            (_, Kind::Signed | Kind::Unsigned) => {
                let range = dtype.integer_range();
                self.as_integer().zip(range).is_some_and(|(value, (least, most))| least <= value && value <= most)
            }
            _ => [self.re(), self.im()].into_iter().all(|part| part.is_infinite() || !overflows(part, dtype)),
        }
    }

    #[inline(always)]
    fn re(self) -> f64 {
        match self {
            Number::Bool(value) => u8::from(value).into(),
            Number::Signed(value) => value as f64,
            Number::Unsigned(value) => value as f64,
            Number::Float(re) | Number::Complex(re, _) => re,
        }
    }

    #[inline(always)]
    fn im(self) -> f64 {
        if let Number::Complex(_, im) = self { im } else { 0.0 }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Number::Bool(value) => write!(f, "{value}"),
            Number::Signed(value) => write!(f, "{value}"),
            Number::Unsigned(value) => write!(f, "{value}"),
            Number::Float(value) => write!(f, "{value:?}"),
            Number::Complex(re, im) => write!(f, "{re:?}{im:+?}j"),
        }
    }
}

fn overflows(value: f64, dtype: DType) -> bool {
    match dtype {
        DType::Float16 => F16::from_f64(value).to_f32().is_infinite(),
        DType::BFloat16 => BF16::from_f64(value).to_f32().is_infinite(),
        DType::Float32 | DType::Complex64 => (value as f32).is_infinite(),
        _ => false,
    }
}

/// Conversions through `Number`, which leave no trace of it once inlined.
pub(crate) trait Convert: Element {
    /// # Safety
    /// `from` is readable for one element. It need not be aligned.
    unsafe fn read(from: *const u8) -> Number;

    fn nearest(number: Number) -> Self;
}

macro_rules! convert {
    ($($type:ty),+ => |$stored:ident: $Stored:ty| $widen:expr, |$number:ident| $narrow:expr) => {$(
        impl Convert for $type {
            #[inline(always)]
            unsafe fn read(from: *const u8) -> Number {
                // SAFETY: the caller's promise. All bits are valid for the stored type.
                let $stored = unsafe { from.cast::<$Stored>().read_unaligned() };
                $widen
            }

            #[inline(always)]
            fn nearest($number: Number) -> Self {
                $narrow
            }
        }
    )+};
}

convert!(bool => |byte: u8| Number::Bool(byte != 0), |n| n.re() != 0.0);
convert!(i8, i16, i32, i64 => |x: Self| Number::Signed(x as _), |n| n.as_integer().unwrap_or(0) as Self);
convert!(u8, u16, u32, u64 => |x: Self| Number::Unsigned(x as _), |n| n.as_integer().unwrap_or(0) as Self);
convert!(F16, BF16 => |x: Self| Number::Float(x.to_f32().into()), |n| Self::from_f64(n.re()));
convert!(f32, f64 => |x: Self| Number::Float(x as _), |n| n.re() as Self);
convert!(Complex<f32>, Complex<f64> => |x: Self| Number::Complex(x.re as _, x.im as _), |n| {
    Complex { re: n.re() as _, im: n.im() as _ }
});
