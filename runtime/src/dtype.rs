//! Element types, and NumPy's rule for which of them convert without loss.

use core::fmt;

/// The type of an array's elements. The order is the one in which dispatch tries them, and the values are stored in
/// dispatch tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum DType {
    Bool,
    Int8,
    UInt8,
    Int16,
    UInt16,
    Int32,
    UInt32,
    Int64,
    UInt64,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// A family of dtypes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
    Complex,
}

impl DType {
    #[doc(hidden)]
    pub const ALL: [DType; 15] = {
        use DType::*;
        [
            Bool, Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float16, BFloat16, Float32, Float64,
            Complex64, Complex128,
        ]
    };

    const fn facts(self) -> (&'static str, Kind, usize) {
        match self {
            DType::Bool => ("bool", Kind::Bool, 1),
            DType::Int8 => ("int8", Kind::Signed, 1),
            DType::UInt8 => ("uint8", Kind::Unsigned, 1),
            DType::Int16 => ("int16", Kind::Signed, 2),
            DType::UInt16 => ("uint16", Kind::Unsigned, 2),
            DType::Int32 => ("int32", Kind::Signed, 4),
            DType::UInt32 => ("uint32", Kind::Unsigned, 4),
            DType::Int64 => ("int64", Kind::Signed, 8),
            DType::UInt64 => ("uint64", Kind::Unsigned, 8),
            DType::Float16 => ("float16", Kind::Float, 2),
            DType::BFloat16 => ("bfloat16", Kind::Float, 2),
            DType::Float32 => ("float32", Kind::Float, 4),
            DType::Float64 => ("float64", Kind::Float, 8),
            DType::Complex64 => ("complex64", Kind::Complex, 8),
            DType::Complex128 => ("complex128", Kind::Complex, 16),
        }
    }

    /// The name that NumPy and the kernel language use.
    pub const fn name(self) -> &'static str {
        self.facts().0
    }

    /// The dtype with that [`name`](DType::name).
    pub fn from_name(name: &str) -> Option<DType> {
        DType::ALL.into_iter().find(|dtype| dtype.name() == name)
    }

    #[doc(hidden)]
    pub const fn kind(self) -> Kind {
        self.facts().1
    }

    /// Bytes in one element.
    pub const fn size(self) -> usize {
        self.facts().2
    }

    #[doc(hidden)]
    pub const fn is_integer(self) -> bool {
        matches!(self.kind(), Kind::Signed | Kind::Unsigned)
    }

    /// The least and greatest value of an integer dtype.
    #[doc(hidden)]
    pub const fn integer_range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self.kind() {
            Kind::Signed => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Kind::Unsigned => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }

    /// NumPy's `can_cast(self, to, "safe")`, which counts 64-bit integers as fitting `float64`.
    pub const fn casts_safely_to(self, to: DType) -> bool {
        let real_size = if matches!(to.kind(), Kind::Complex) { to.size() / 2 } else { to.size() };
        self as u8 == to as u8
            || match (self.kind(), to.kind()) {
                (Kind::Bool, _) => true,
                (Kind::Signed | Kind::Unsigned, Kind::Signed) | (Kind::Unsigned, Kind::Unsigned) => {
                    to.size() > self.size()
                }
                (Kind::Signed | Kind::Unsigned, Kind::Float | Kind::Complex) => {
                    real_size > self.size() || real_size == 8
                }
                (Kind::Float, Kind::Float) | (Kind::Complex, Kind::Complex) => to.size() > self.size(),
                (Kind::Float, Kind::Complex) => real_size >= self.size(),
                _ => false,
            }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
