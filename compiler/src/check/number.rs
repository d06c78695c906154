//! The types of numbers, and NumPy 2's promotion.

use std::fmt;

use kernelrt::{DType, Kind};

/// A dtype, and whose number is held in it.
///
/// | `weak` | `python` | It is |
/// |---|---|---|
/// | no | no | NumPy's |
/// | yes | yes | Python's |
/// | yes | no | What NumPy makes of Python's numbers alone: int64 or float64, but float32 beside float32 data |
/// | no | yes | What `math` makes of a float32: Python's float, kept in float32 |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number {
    pub dtype: DType,
    /// It takes the type of what it meets.
    pub weak: bool,
    /// It has Python's operators, whose integers do not wrap and whose bools add up to 2.
    pub python: bool,
    /// It is held as NumPy's, and Python may have its own there: a list does not remember whose each of its items is.
    pub may_be_python: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Category {
    Bool,
    Integer,
    Float,
    Complex,
}

/// What holds Python's floats: float64, or on a GPU that lacks it, float32.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Floats {
    Double,
    Single,
}

impl Floats {
    pub(super) fn hold(self, number: Number) -> Number {
        match (self, number.dtype) {
            (Floats::Single, DType::Float64) if number.weak => number.with(DType::Float32),
            (Floats::Single, DType::Complex128) if number.weak => number.with(DType::Complex64),
            _ => number,
        }
    }
}

impl From<DType> for Number {
    fn from(dtype: DType) -> Number {
        Number { dtype, weak: false, python: false, may_be_python: false }
    }
}

impl Number {
    pub const BOOL: Number = Number::python(DType::Bool);
    pub const INT: Number = Number::python(DType::Int64);
    /// A Python integer that is not negative, and may be too large for int64.
    pub const NATURAL: Number = Number::python(DType::UInt64);
    pub const FLOAT: Number = Number::python(DType::Float64);
    pub const COMPLEX: Number = Number::python(DType::Complex128);

    pub const fn python(dtype: DType) -> Number {
        Number { dtype, weak: true, python: true, may_be_python: false }
    }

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

    pub fn is_inexact(self) -> bool {
        self.category() >= Category::Float
    }

    pub fn is_python_integer(self) -> bool {
        self.python && self.category() == Category::Integer
    }

    /// Another dtype, which is Python's if this is.
    pub fn with(self, dtype: DType) -> Number {
        Number { dtype, weak: if dtype == DType::Bool { self.python } else { self.weak }, ..self }
    }

    /// What it is once NumPy has had it.
    pub fn of_numpy(self) -> Number {
        let weak = self.weak && !matches!(self.dtype, DType::Bool | DType::UInt64);
        Number { weak, python: false, may_be_python: false, ..self }
    }

    /// Where it is not known whether the number is Python's or NumPy's.
    pub fn of_either(self) -> Number {
        Number { python: false, may_be_python: true, ..self }
    }

    /// The type that it is computed in.
    pub fn loaded(self) -> Number {
        if self.is_half() { self.with(DType::Float32) } else { self }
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
            _ if self.weak => self.with(DType::Float64),
            _ => self.promote(DType::Float32.into()),
        }
    }

    pub fn promote(self, other: Number) -> Number {
        let (a, b) = (self.loaded(), other.loaded());
        let (strong, weak) = if a.weak { (b, a) } else { (a, b) };
        let is_int64 = !weak.python && weak.category() == Category::Integer && !strong.is_inexact();
        let dtype = if strong.weak {
            match a.category().cmp(&b.category()) {
                std::cmp::Ordering::Equal if a.dtype != b.dtype && !a.is_inexact() => DType::Int64,
                order => (if order.is_gt() { a } else { b }).dtype,
            }
        } else if !weak.weak || is_int64 {
            let holds_both = |to: &DType| a.dtype.casts_safely_to(*to) && b.dtype.casts_safely_to(*to);
            let computed = DType::ALL.into_iter().filter(|&dtype| !Number::from(dtype).is_half());
            computed.into_iter().find(holds_both).unwrap_or(DType::Complex128)
        } else if weak.category() <= strong.category() {
            strong.dtype
        } else if strong.dtype == DType::Float32 {
            DType::Complex64
        } else {
            match weak.category() {
                Category::Float => DType::Float64,
                Category::Complex => DType::Complex128,
                _ => DType::Int64,
            }
        };
        let python = a.python && b.python;
        let may_be_python = !python && [a, b].iter().all(|it| it.python || it.may_be_python);
        Number { dtype, weak: strong.weak, python, may_be_python }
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
            Category::Integer if self.python => "int",
            Category::Integer => "int64",
            Category::Float => "float",
            Category::Complex => "complex",
        })
    }
}
