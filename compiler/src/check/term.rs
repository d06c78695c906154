//! What the checker knows about the value of an expression.

use std::collections::BTreeSet;
use std::fmt;

use kernelrt::DType;
use num_traits::ToPrimitive;

use super::constant::Const;
use super::number::Number;
use super::tree::Local;
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Const(Const),
    Value(Operand),
    Tuple(Vec<Term>),
    DType(DType),
    /// `finfo(T)` or `iinfo(T)`
    Limits(DType),
    Builtin(&'static str),
}

/// A scalar or an array that exists when the kernel runs.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub local: Local,
    pub number: Number,
    pub rank: usize,
    /// What an array may be a view of. Two arrays may share memory only if they share one of these.
    pub origins: BTreeSet<Origin>,
    pub wrap: Wrap,
    /// In Python it would be a list, for which `+` and `*` mean something else.
    pub is_list: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Origin {
    /// An array that the body made.
    Made(Local),
    /// The same, as it arrived by one path to a place where paths meet.
    Arrived(u32),
    Input(usize),
    InOut(usize),
    /// The helper's parameter with this local.
    Parameter(Local),
    Constant,
    /// The `.real` or `.imag` of a complex array.
    Part,
}

/// What is known of narrow arithmetic behind a value, for the warning about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wrap {
    No,
    Possible(Span),
    /// A cast chose the width.
    Chosen,
}

impl Wrap {
    /// For a value that is one of several.
    pub fn of_any(wraps: impl Iterator<Item = Wrap>) -> Wrap {
        wraps.fold(Wrap::No, |known, wrap| if known == Wrap::No || wrap == Wrap::Chosen { wrap } else { known })
    }
}

impl From<Const> for Term {
    fn from(constant: Const) -> Term {
        Term::Const(constant)
    }
}

impl From<Operand> for Term {
    fn from(operand: Operand) -> Term {
        Term::Value(operand)
    }
}

impl Term {
    pub fn int(value: i64) -> Term {
        Const::int(value).into()
    }

    pub fn number(&self) -> Option<Number> {
        match self {
            Term::Const(constant) => Some(constant.number()),
            Term::Value(operand) => Some(operand.number),
            _ => None,
        }
    }

    pub fn rank(&self) -> usize {
        self.array().map_or(0, |array| array.rank)
    }

    pub fn array(&self) -> Option<&Operand> {
        match self {
            Term::Value(operand) if operand.rank > 0 => Some(operand),
            _ => None,
        }
    }

    pub fn wrap(&self) -> Wrap {
        if let Term::Value(operand) = self { operand.wrap } else { Wrap::No }
    }

    pub fn constant_integer(&self) -> Option<i64> {
        if let Term::Const(Const::Int(value)) = self { value.to_i64() } else { None }
    }

    /// The operands in it, in order.
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Term::Value(operand) => vec![operand],
            Term::Tuple(items) => items.iter().flat_map(Term::operands).collect(),
            _ => vec![],
        }
    }

    pub fn locals(&self) -> Vec<Local> {
        self.operands().iter().map(|operand| operand.local).collect()
    }

    pub fn origins(&self) -> BTreeSet<Origin> {
        self.operands().iter().flat_map(|operand| operand.origins.iter().copied()).collect()
    }

    /// The same structure with other operands.
    pub fn map(&self, change: &mut impl FnMut(&Operand) -> Operand) -> Term {
        match self {
            Term::Value(operand) => change(operand).into(),
            Term::Tuple(items) => Term::Tuple(items.iter().map(|item| item.map(change)).collect()),
            other => other.clone(),
        }
    }

    /// Its structure and types alone.
    pub fn erased(&self) -> Term {
        self.map(&mut |operand| Operand { local: Local(0), origins: BTreeSet::new(), wrap: Wrap::No, ..*operand })
    }

    /// How many items it has, at any depth.
    pub fn size(&self) -> usize {
        if let Term::Tuple(items) = self { 1 + items.iter().map(Term::size).sum::<usize>() } else { 1 }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Const(constant) => write!(f, "{}", constant.number()),
            Term::Value(Operand { number, rank: 0, .. }) => write!(f, "{number}"),
            Term::Value(Operand { number, rank, .. }) => write!(f, "a {rank}-dimensional array of {number}"),
            Term::Tuple(items) => write!(f, "a tuple of {}", items.len()),
            Term::DType(dtype) => write!(f, "the dtype `{dtype}`"),
            Term::Limits(dtype) => write!(f, "the limits of {dtype}"),
            Term::Builtin(name) => write!(f, "the function `{name}`"),
        }
    }
}
