//! Types and pure operations.

use std::sync::Arc;

use kernelrt::{DType, Kind};

use super::{Local, Mark, Routine};
use crate::table::Bytes;

/// In a shuffle, a lane whose value does not matter.
pub(crate) const ANY_LANE: u16 = u16::MAX;

/// A value is kept as its bits, zero-extended to 64. Addresses are `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Type {
    pub scalar: Scalar,
    pub lanes: u16,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// Not an operation: a region's parameter or a statement's result.
    Opaque,
    /// The same bits in every lane.
    Const(u64),
    /// One of the four parameters of the C function.
    Parameter(u8),
    /// `args[n]` of the strided ABI.
    Argument(u8),
    /// `dimensions[n]`.
    Dimension(u16),
    /// `steps[slot]`, which is `dense` for C-ordered data where that is a constant.
    Step {
        slot: u16,
        dense: Option<i64>,
        /// That of its axis, unless it is the outer step.
        length: Option<Length>,
    },
    /// The address of constant bytes.
    Table(Bytes),
    /// The address of memory in this function's frame.
    Stack {
        id: u32,
        bytes: u32,
    },
    /// The address of a task split off from this function.
    Task(u32),
    /// Whether [`Op::MulAdd`] fuses on the target.
    HasFma,

    /// An array in memory, from its address, the offset of its first element, its shape, and its strides in bytes.
    View,
    /// The array that a [`super::Stmt::Local`] makes, from its shape.
    Local(Arc<Local>),
    /// The position of an element, from an index for each axis.
    Index,
    /// A maths function.
    Apply(Arc<Routine>),
    Mark(Mark),

    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    /// Whether a 64-bit sum, difference or product does not wrap. The optimiser spells out those that it cannot prove.
    Fits(Binary),
    /// `condition, then, otherwise`
    Select,
    /// `a * b + c`, rounded once.
    Fma,
    /// `a * b + c`, rounded once where the target has FMA and twice elsewhere.
    MulAdd,
    /// Takes two words of 32 bits as pairs of `I16`, and adds the products of their like halves.
    DotHalves,
    /// Between numbers. Integers wrap; a float truncates and saturates, and NaN gives 0.
    Convert,
    /// x86's conversion of a float to a signed integer, which gives the least one for NaN or out of range.
    Truncate,
    /// Between types of one size.
    Bitcast,
    /// Its operand, which is a stride that depends on the path taken, and is this for data in C order.
    Stride(i64),

    Splat,
    /// A vector from scalars. Any further lanes are undefined.
    Build,
    Extract(u16),
    /// Picks lanes from the operands laid end to end, or [`ANY_LANE`].
    Shuffle(Arc<[u16]>),
    /// For each index of the second operand, that lane of the first, which is one register. An index of 32 bits is taken
    /// modulo the lanes. One of 8 bits is below 16, and each block of 16 bytes must be the same.
    Pick,
    /// Whether a mask has a true lane.
    Any,
    /// A mask as the low bits of a `U64`.
    Bits,
    /// Converts one half of a register to a type twice as wide.
    Widen {
        high: bool,
    },
    /// Converts two registers to one, of a type half as wide. For a `mask`, each lane is 0 or -1.
    Narrow {
        mask: bool,
    },
    /// Multiplies two vectors of `I16`, and adds each pair of neighbouring products, in `I32`.
    DotPairs,
    /// [`Unary::FromHalf`] on one half of a register.
    WidenHalf {
        high: bool,
    },
    /// [`Unary::ToHalf`] on two registers.
    NarrowHalf,
}

/// The length of an argument's axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Length {
    Short(u16),
    Dimension(u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unary {
    Neg,
    Not,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Ties go to even.
    Round,
    Popcount,
    /// float16 bits in a `U16` to `F32`.
    FromHalf,
    /// `F32` to float16 bits, rounded to nearest even.
    ToHalf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// On integers it floors, and a divisor of 0 gives 0.
    Div,
    /// The remainder of an integer `Div`; a divisor of 0 gives 0.
    Mod,
    /// Unsigned division, by a divisor that is not 0.
    Quotient,
    /// The upper half of an unsigned product.
    MulHigh,
    And,
    Or,
    Xor,
    /// The count is taken modulo the width.
    Shl,
    /// Arithmetic on signed types. The count is taken modulo the width.
    Shr,
    /// Propagates NaN, and orders -0.0 below 0.0.
    Min,
    Max,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    /// `0 <= a < b` on `I64`, where `b` is not negative.
    Within,
}

impl Scalar {
    /// What holds a value of a dtype, or each part of a complex one. A half is held as its bits.
    pub fn of(dtype: DType) -> Scalar {
        match dtype {
            DType::Bool => Scalar::Bool,
            DType::Float32 | DType::Complex64 => Scalar::F32,
            DType::Float64 | DType::Complex128 => Scalar::F64,
            _ => Scalar::of_size(dtype.size() as u32, dtype.kind() == Kind::Signed),
        }
    }

    /// Bytes in memory.
    pub fn size(self) -> u32 {
        match self {
            Scalar::Bool | Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    /// What memory holds it as.
    pub fn stored(self) -> Scalar {
        if self == Scalar::Bool { Scalar::U8 } else { self }
    }

    pub fn bits(self) -> u32 {
        if self == Scalar::Bool { 1 } else { 8 * self.size() }
    }

    /// Every bit set.
    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64)
    }

    pub fn is_integer(self) -> bool {
        !self.is_float() && self != Scalar::Bool
    }

    pub fn of_size(size: u32, signed: bool) -> Scalar {
        let pair = match size {
            1 => [Scalar::U8, Scalar::I8],
            2 => [Scalar::U16, Scalar::I16],
            4 => [Scalar::U32, Scalar::I32],
            _ => [Scalar::U64, Scalar::I64],
        };
        pair[usize::from(signed)]
    }

    pub fn signed(self) -> Scalar {
        Scalar::of_size(self.size(), true)
    }

    pub fn unsigned(self) -> Scalar {
        Scalar::of_size(self.size(), false)
    }

    /// The least and greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        let least = if self.is_signed() { -i128::from(self.sign_bit()) } else { 0 };
        (least, least + i128::from(self.ones()))
    }

    /// The integer that some bits stand for.
    pub fn integer(self, bits: u64) -> i128 {
        let negative = self.is_signed() && bits & self.sign_bit() != 0;
        i128::from(bits) - if negative { 1 << self.bits() } else { 0 }
    }

    /// The bits of an integer, wrapped.
    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & self.ones()
    }

    /// The float that some bits stand for.
    pub fn float(self, bits: u64) -> f64 {
        if self == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
    }

    /// The bits of a float, rounded.
    pub fn round(self, value: f64) -> u64 {
        if self == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
    }

    pub fn by(self, lanes: u16) -> Type {
        Type { scalar: self, lanes }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        scalar.by(1)
    }
}

impl Type {
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// As many lanes of another scalar.
    pub fn with(self, scalar: Scalar) -> Type {
        scalar.by(self.lanes)
    }

    pub fn size(self) -> u32 {
        self.scalar.size() * u32::from(self.lanes)
    }
}

impl Op {
    /// Whether each lane of the result comes from the same lane of each operand.
    pub fn is_lanewise(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Unary(_)
                | Binary(_)
                | Compare(_)
                | Fits(_)
                | Select
                | Fma
                | MulAdd
                | DotHalves
                | Convert
                | Truncate
                | Bitcast
                | Stride(_)
        )
    }
}

impl Binary {
    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | MulHigh | And | Or | Xor | Min | Max)
    }

    /// Whether any order of some operations on this type gives the same bits.
    pub fn is_exact_on(self, scalar: Scalar) -> bool {
        matches!(self, Binary::Min | Binary::Max) || (self.commutes() && self != Binary::MulHigh && !scalar.is_float())
    }

    /// The bits that a reduction starts from.
    pub fn identity(self, scalar: Scalar) -> u64 {
        match (self, scalar.is_float()) {
            (Binary::Mul, true) => scalar.round(1.0),
            (Binary::Mul, false) => 1,
            (Binary::Min, true) => scalar.round(f64::INFINITY),
            (Binary::Max, true) => scalar.round(f64::NEG_INFINITY),
            (Binary::Min, false) => scalar.wrap(scalar.range().1),
            (Binary::Max, false) => scalar.wrap(scalar.range().0),
            (Binary::And, _) => scalar.ones(),
            _ => 0,
        }
    }
}
