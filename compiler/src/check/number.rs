//! The types of numbers, and NumPy 2's promotion.

use std::fmt;

use kernelrt::{DType, Kind};

/// A dtype, or if `weak`, the kind of Python number that is held in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number {
    pub dtype: DType,
    pub weak: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Category {
    Bool,
    Integer,
    Float,
    Complex,
}

/// What holds Python's floats: float64, or on a GPU float32.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Floats {
    Double,
    Single,
}

impl Floats {
    pub(super) fn hold(self, number: Number) -> Number {
        match (self, number) {
            (Floats::Single, Number::FLOAT) => number.with(DType::Float32),
            (Floats::Single, Number::COMPLEX) => number.with(DType::Complex64),
            _ => number,
        }
    }
}

impl From<DType> for Number {
    fn from(dtype: DType) -> Number {
        Number { dtype, weak: false }
    }
}

impl Number {
    pub const BOOL: Number = Number { dtype: DType::Bool, weak: true };
    pub const INT: Number = Number { dtype: DType::Int64, weak: true };
    pub const FLOAT: Number = Number { dtype: DType::Float64, weak: true };
    pub const COMPLEX: Number = Number { dtype: DType::Complex128, weak: true };

    pub fn category(self) -> Category {
        match self.dtype.kind() {
            Kind::Bool => Category::Bool,
            Kind::Signed | Kind::Unsigned => Category::Integer,
            Kind::Float => Category::Float,
            Kind::Complex => Category::Complex,
        }
    }

    pub fn is_half(self) -> bool {
        matches!(self.dtype, DType::Float16 | DType::BFloat16)
    }

    /// Another dtype, which is a Python number if this is.
    pub fn with(self, dtype: DType) -> Number {
        Number { dtype, ..self }
    }

    /// The type that it is computed in.
    pub fn loaded(self) -> Number {
        if self.is_half() { DType::Float32.into() } else { self }
    }

    /// The type of its real part.
    pub fn part(self) -> Number {
        match self.dtype {
            DType::Complex64 => self.with(DType::Float32),
            DType::Complex128 => self.with(DType::Float64),
            _ => self,
        }
    }

    /// The type of `sqrt` of it.
    pub fn inexact(self) -> Number {
        match self.category() {
            Category::Float | Category::Complex => self.loaded(),
            _ if self.weak => Number::FLOAT,
            _ => self.promote(DType::Float32.into()),
        }
    }

    pub fn promote(self, other: Number) -> Number {
        let (a, b) = (self.loaded(), other.loaded());
        let (strong, weak) = if a.weak { (b, a) } else { (a, b) };
        if a.weak && b.weak {
            std::cmp::max_by_key(a, b, |number| number.category())
        } else if !weak.weak {
            let holds_both = |to: &DType| a.dtype.casts_safely_to(*to) && b.dtype.casts_safely_to(*to);
            let computed = DType::ALL.into_iter().filter(|&dtype| !Number::from(dtype).is_half());
            computed.into_iter().find(holds_both).unwrap_or(DType::Complex128).into()
        } else if weak.category() <= strong.category() {
            strong
        } else if strong.dtype == DType::Float32 {
            DType::Complex64.into()
        } else {
            match weak.category() {
                Category::Float => DType::Float64.into(),
                Category::Complex => DType::Complex128.into(),
                _ => weak.dtype.into(),
            }
        }
    }

    /// Whether a result or a stored element of this type becomes `to` without a cast.
    pub fn converts_to(self, to: DType) -> bool {
        let target = Number::from(to).category();
        self.dtype.casts_safely_to(to) || (self.category() <= target && (self.weak || target >= Category::Float))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.category() {
            _ if !self.weak => self.dtype.name(),
            Category::Bool => "bool",
            Category::Integer => "int",
            Category::Float => "float",
            Category::Complex => "complex",
        })
    }
}
