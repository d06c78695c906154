//! What the checker knows about the value of an expression.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use kernelrt::DType;
use num_traits::ToPrimitive;

use super::constant::Const;
use super::integer::Big;
use super::list::List;
use super::mixed::{Case, Mixed};
use super::number::Number;
use super::range::Range;
use super::tree::Local;
use crate::source::{FileId, Span};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Term {
    Const(Const),
    Value(Operand),
    Big(Box<Big>),
    Mixed(Box<Mixed>),
    Tuple(Vec<Term>),
    /// A named tuple, with its fields.
    Record(Rc<[String]>, Vec<Term>),
    /// A list that grows: an array, and where the items start and stop in it. Only a name can stand for one.
    Growing(Vec<Term>),
    None,
    /// Whether it is not `None`, and what it then is.
    Optional(Vec<Term>),
    Text(Rc<str>),
    /// A helper or a lambda, by where it is defined, with the values of the variables that it captured.
    Function(Span, Vec<Term>),
    /// A kernel's overloads, by where the first is defined and its name.
    Kernel(Span, Rc<str>),
    /// An imported file.
    File(FileId),
    /// One of Python's, like `numpy.linalg`.
    Module(Rc<str>),
    DType(DType),
    /// `finfo(T)` or `iinfo(T)`
    Limits(DType),
    Builtin(&'static str),
    /// A function of Python or `math` that differs from NumPy's of the same name.
    Python(&'static str),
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
    /// Of the number, or of every element.
    pub range: Range,
    /// The axes that are known to have size 1, as bits.
    pub ones: u64,
    /// Present if in Python it would be a list.
    pub list: Option<List>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Origin {
    /// An array that the body made.
    Made(Local),
    /// The same, as it arrived by one path to a place where paths meet.
    Arrived(u32),
    Input(usize),
    /// A cast of that input to its own dtype. NumPy gives the input itself, and we give a copy, which may be written.
    CastOfInput(usize),
    InOut(usize),
    /// The helper's parameter with this local.
    Parameter(Local),
    Constant,
    /// A view in Python that is a copy here, like the `.real` of a complex array.
    Part,
    /// A list that holds a row which can also be reached in another way.
    Row,
}

/// What is known of narrow arithmetic behind a value, for the warning about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Wrap {
    No,
    Possible(Span),
    /// It is what a cast gave, which is taken at its word.
    Cast,
    /// A cast chose the width.
    Chosen,
}

impl Wrap {
    /// For a value that is one of several.
    pub fn of_any(wraps: impl Iterator<Item = Wrap>) -> Wrap {
        wraps.fold(Wrap::No, |known, wrap| match wrap {
            _ if wrap.is_chosen() => Wrap::Chosen,
            _ if known == Wrap::No => wrap,
            _ => known,
        })
    }

    pub fn is_chosen(self) -> bool {
        matches!(self, Wrap::Cast | Wrap::Chosen)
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
            Term::Big(big) => Some(big.low.number),
            _ => None,
        }
    }

    pub fn range(&self) -> Range {
        match self {
            Term::Const(constant) => constant.range(),
            Term::Value(operand) => operand.range,
            Term::Big(big) => big.low.range,
            _ => self.forms().iter().map(|form| form.range).reduce(Range::union).unwrap_or(Range::ANY),
        }
    }

    pub fn mixed(&self) -> Option<&Mixed> {
        if let Term::Mixed(mixed) = self { Some(mixed) } else { None }
    }

    pub fn is_list(&self) -> bool {
        self.array().is_some_and(|array| array.list.is_some())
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
        Wrap::of_any(self.operands().iter().map(|operand| operand.wrap))
    }

    pub fn constant_integer(&self) -> Option<i64> {
        match self {
            Term::Const(Const::Int(value)) => value.to_i64(),
            // What NumPy makes of constants alone, as in `minimum(K, 4)`.
            Term::Value(it) if it.rank == 0 && it.number == Number::INT.of_numpy() => it.range.only()?.to_i64(),
            _ => None,
        }
    }

    /// The terms that it is made of, if it only holds others.
    pub fn parts(&self) -> Option<&[Term]> {
        match self {
            Term::Tuple(parts) | Term::Record(_, parts) | Term::Function(_, parts) => Some(parts),
            Term::Growing(parts) | Term::Optional(parts) => Some(parts),
            _ => None,
        }
    }

    /// The same with other [`Term::parts`].
    pub fn with_parts(&self, parts: Vec<Term>) -> Term {
        match self {
            Term::Tuple(_) => Term::Tuple(parts),
            Term::Growing(_) => Term::Growing(parts),
            Term::Optional(_) => Term::Optional(parts),
            Term::Record(fields, _) => Term::Record(fields.clone(), parts),
            Term::Function(place, _) => Term::Function(*place, parts),
            other => other.clone(),
        }
    }

    /// What it holds in tuples at any depth, but for `None`.
    pub fn leaves(&self) -> Vec<&Term> {
        match self {
            Term::None => vec![],
            Term::Tuple(items) | Term::Record(_, items) => items.iter().flat_map(Term::leaves).collect(),
            _ => vec![self],
        }
    }

    /// The operands in it, in order.
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Term::Value(operand) => vec![operand],
            Term::Big(big) => [vec![&big.low], big.is_whole.operands()].concat(),
            Term::Mixed(mixed) => {
                let flags = mixed.cases.iter().filter_map(|case| case.holds.as_ref());
                mixed.slots.iter().flat_map(Term::operands).chain(flags).collect()
            }
            _ => self.parts().unwrap_or_default().iter().flat_map(Term::operands).collect(),
        }
    }

    pub fn locals(&self) -> Vec<Local> {
        self.operands().iter().map(|operand| operand.local).collect()
    }

    pub fn origins(&self) -> BTreeSet<Origin> {
        self.operands().iter().flat_map(|operand| operand.origins.iter().copied()).collect()
    }

    /// Whether it may share memory with any of these.
    pub fn views(&self, origins: &BTreeSet<Origin>) -> bool {
        match self {
            Term::Value(operand) => !operand.origins.is_disjoint(origins),
            _ => !self.origins().is_disjoint(origins),
        }
    }

    /// The same structure with other operands.
    pub fn map(&self, change: &mut impl FnMut(&Operand) -> Operand) -> Term {
        match self {
            Term::Value(operand) => change(operand).into(),
            Term::Big(big) => {
                Term::Big(Box::new(Big { low: change(&big.low), is_whole: big.is_whole.map(change), bits: big.bits }))
            }
            Term::Mixed(mixed) => {
                let slots = mixed.slots.iter().map(|slot| slot.map(change)).collect();
                let case = |case: &Case| Case { holds: case.holds.as_ref().map(&mut *change), ..*case };
                Term::Mixed(Box::new(Mixed { slots, cases: mixed.cases.iter().map(case).collect() }))
            }
            _ => self.with_parts(self.parts().unwrap_or_default().iter().map(|part| part.map(change)).collect()),
        }
    }

    /// The same, where the arrays that were made for it are constants.
    pub fn read_only(&self) -> Term {
        let freeze = |&origin: &Origin| if origin.is_made() { Origin::Constant } else { origin };
        self.map(&mut |operand| Operand { origins: operand.origins.iter().map(freeze).collect(), ..operand.clone() })
    }

    /// Its structure and types alone.
    pub fn erased(&self) -> Term {
        self.map(&mut |operand| Operand { local: Local(0), origins: BTreeSet::new(), wrap: Wrap::No, ..*operand })
    }

    /// The same with few of its ranges, so that calls of a helper can share one check of it.
    pub fn coarse(&self) -> Term {
        match self {
            Term::Value(operand) => {
                let room = Range::of(operand.number.dtype);
                let range = if operand.number.is_python_integer() { operand.range.coarse().within(room) } else { room };
                Operand { range, ..operand.clone() }.into()
            }
            Term::Big(big) => {
                let low = Operand { range: big.low.range.coarse(), ..big.low.clone() };
                Term::Big(Box::new(Big { low, is_whole: big.is_whole.coarse(), bits: big.bits }))
            }
            _ => self.with_parts(self.parts().unwrap_or_default().iter().map(Term::coarse).collect()),
        }
    }

    /// A number with what is known of its range, unless its dtype has wrapped it.
    pub fn bounded(self, range: Range) -> Term {
        match self {
            Term::Value(it) if it.number.dtype != DType::Bool => {
                Operand { range: range.wrapped(it.number.dtype), ..it }.into()
            }
            other => other,
        }
    }

    /// The same, for arrays that may be written.
    pub fn without_array_ranges(&self) -> Term {
        let mut term = self.map(&mut |it| Operand {
            range: if it.rank > 0 { Range::of(it.number.dtype) } else { it.range },
            ..it.clone()
        });
        if let Term::Mixed(mixed) = &mut term {
            let arrays = mixed.cases.iter_mut().filter(|case| case.form.rank > 0);
            arrays.for_each(|case| case.form.range = Range::of(case.form.number.dtype));
        }
        term
    }

    /// How many items it has, at any depth.
    pub fn size(&self) -> usize {
        1 + self.parts().unwrap_or_default().iter().map(Term::size).sum::<usize>()
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Const(constant) => write!(f, "{}", constant.number()),
            Term::Value(Operand { number, rank: 0, .. }) => write!(f, "{number}"),
            Term::Value(Operand { number, rank: 1, list: Some(_), .. }) => write!(f, "a list of {number}"),
            Term::Value(Operand { number, rank, list: Some(_), .. }) => {
                write!(f, "a {rank}-dimensional list of {number}")
            }
            Term::Value(Operand { number, rank, .. }) => write!(f, "a {rank}-dimensional array of {number}"),
            Term::Big(big) => write!(f, "{}", big.low.number),
            Term::Mixed(mixed) => {
                let one = |case: &Case| match case.form.rank {
                    0 => case.form.number.to_string(),
                    rank => format!("a {rank}-dimensional array of {}", case.form.number),
                };
                f.write_str(&mixed.cases.iter().map(one).collect::<Vec<_>>().join(" or "))
            }
            Term::Tuple(items) => write!(f, "a tuple of {}", items.len()),
            Term::Record(_, items) => write!(f, "a named tuple of {}", items.len()),
            Term::Growing(_) => f.write_str("a list that grows"),
            Term::None => f.write_str("`None`"),
            Term::Optional(parts) => write!(f, "{} or `None`", parts[1]),
            Term::Text(text) => write!(f, "the string {text:?}"),
            Term::Function(..) => f.write_str("a function"),
            Term::Kernel(_, name) => write!(f, "the kernel `{name}`"),
            Term::File(_) => f.write_str("an imported file"),
            Term::Module(path) => write!(f, "the module `{path}`"),
            Term::DType(dtype) => write!(f, "the dtype `{dtype}`"),
            Term::Limits(dtype) => write!(f, "the limits of {dtype}"),
            Term::Builtin(name) | Term::Python(name) => write!(f, "the function `{name}`"),
        }
    }
}
