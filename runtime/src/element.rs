//! The Rust type of each dtype.

use crate::DType;

/// A type that arrays hold.
///
/// # Safety
/// The type has the size of `DTYPE`, an alignment of at most 16 and no padding, and every value of `DTYPE` is a value
/// of it.
pub unsafe trait Element: Copy + 'static {
    const DTYPE: DType;
}

/// `complex64` with `f32` and `complex128` with `f64`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    pub re: T,
    pub im: T,
}

/// The bits of a `float16`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct F16(pub u16);

/// The bits of a `bfloat16`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct BF16(pub u16);

impl F16 {
    /// The nearest value, with ties to even.
    pub fn from_f64(value: f64) -> F16 {
        F16(round_to_half(value, 10))
    }

    #[inline]
    pub fn to_f32(self) -> f32 {
        let (sign, magnitude) = (u32::from(self.0 & 0x8000) << 16, u32::from(self.0 & 0x7fff));
        let bits = match magnitude {
            ..0x400 => (magnitude as f32 / (1 << 24) as f32).to_bits(),
            0x7c00.. => magnitude << 13 | 0x7f80_0000,
            _ => (magnitude << 13) + ((127 - 15) << 23),
        };
        f32::from_bits(sign | bits)
    }
}

impl BF16 {
    /// The nearest value, with ties to even.
    pub fn from_f64(value: f64) -> BF16 {
        BF16(round_to_half(value, 7))
    }

    #[inline]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(u32::from(self.0) << 16)
    }
}

/// Rounds once to a 16-bit float with this many fraction bits.
fn round_to_half(value: f64, fraction_bits: i32) -> u16 {
    let sign = (value.to_bits() >> 48) as u16 & 0x8000;
    let infinity = 0x7fff >> fraction_bits << fraction_bits;
    if value.is_nan() {
        return sign | infinity | 1 << (fraction_bits - 1);
    }
    let least_exponent = 2 - (1 << (14 - fraction_bits));
    let exponent = ((value.abs().to_bits() >> 52) as i32 - 1023).clamp(least_exponent, 200);
    // The last place of `shifter` is the result's, so the addition rounds, and its low bits are the significand.
    let shifter = f64::from_bits(((exponent + 52 - fraction_bits + 1023) as u64) << 52);
    let significand = (value.abs() + shifter).to_bits() - shifter.to_bits();
    let bits = (((exponent - least_exponent) as u64) << fraction_bits) + significand;
    sign | bits.min(infinity.into()) as u16
}

/// Calls `$then!` with its arguments and then `{ DType => Rust type, ... }`.
macro_rules! with_elements {
    ($then:ident $($arguments:tt)*) => {
        $then! { $($arguments)* {
            Bool => bool, Int8 => i8, UInt8 => u8, Int16 => i16, UInt16 => u16, Int32 => i32, UInt32 => u32,
            Int64 => i64, UInt64 => u64, Float16 => $crate::F16, BFloat16 => $crate::BF16, Float32 => f32,
            Float64 => f64, Complex64 => $crate::Complex<f32>, Complex128 => $crate::Complex<f64>
        } }
    };
}

/// Evaluates an expression in which `$T` is the Rust type of a dtype.
macro_rules! match_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_elements!(match_dtype ($dtype, $T, $body))
    };
    (($dtype:expr, $T:ident, $body:expr) { $($name:ident => $type:ty),* }) => {
        match $dtype {
            $($crate::DType::$name => {
                type $T = $type;
                $body
            })*
        }
    };
}

macro_rules! implement_element {
    ({ $($name:ident => $type:ty),* }) => {$(
        // SAFETY: `with_elements` pairs each dtype with the type that has its layout.
        unsafe impl Element for $type {
            const DTYPE: DType = DType::$name;
        }
    )*};
}

with_elements!(implement_element);
