//! The table of built-ins: every name that needs no import, with its parameters, its documentation and what implements
//! it. A new array function is a helper in `prelude/` and a row here. `docs/functions.md` is written from these rows.

mod algebra;
mod analysis;
mod arrays;
mod derivatives;
mod elementwise;
mod header;
mod language;
mod missing;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use kernelrt::DType;
use rustc_hash::FxHashMap;

pub(super) use self::header::{Kind, Parameter};
pub(super) use self::missing::{hint, is_numpys};
use super::maths::{Maths, Operator};
use super::reduce::Reduction;
use super::term::Term;
use super::{Checked, Checker};
use crate::syntax::ast::Expr;

/// The rows, under the headings of the manual.
const GROUPS: &[(&str, &[Builtin])] = &[
    ("Python's own", language::PYTHON),
    ("Of `math`, beside those that NumPy has on floats", language::MATH),
    ("Constants", language::CONSTANTS),
    ("Dtypes", language::DTYPES),
    ("Operators", elementwise::OPERATORS),
    ("Maths", elementwise::MATHS),
    ("Making arrays", arrays::MAKERS),
    ("Shapes", arrays::SHAPES),
    ("Joining and splitting", arrays::JOINS),
    ("Reductions", analysis::REDUCTIONS),
    ("Statistics", analysis::STATISTICS),
    ("Along an axis", analysis::SCANS),
    ("Sorting and searching", analysis::SEARCHES),
    ("Selecting and storing", analysis::SELECTIONS),
    ("Products", algebra::PRODUCTS),
    ("Linear algebra", algebra::LINEAR_ALGEBRA),
    ("Fourier transforms", algebra::FOURIER),
    ("Random numbers", algebra::RANDOM),
    ("Derivatives", derivatives::DERIVATIVES),
];

/// What the name of a row starts with if it is only a method or an attribute.
const MEMBER: &str = "ndarray.";

/// A function or a constant that needs no import.
pub struct Builtin {
    /// Its name, and a function's parameters in the notation of [`header`].
    header: &'static str,
    aliases: &'static [&'static str],
    doc: &'static str,
    member: Option<Member>,
    /// An array in the place of a number gives the array of what each of its elements gives.
    pub(super) is_pointwise: bool,
    pub(super) how: How,
}

/// How an array has a function, whose first argument it then is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Member {
    Method,
    Attribute,
}

pub(super) enum How {
    Constant(f64),
    DType(DType),
    /// `None`
    Nothing,
    /// It can only follow `for ... in`.
    Sequence,
    Operator(Operator),
    Maths(Maths),
    Reduction(Reduction),
    /// Its helper in the prelude takes numbers, and is applied to each element.
    Elementwise,
    /// Its helper in the prelude takes the arguments whole.
    Library,
    /// The same for functions and their arguments, which it is given as they are.
    Transform,
    /// Its helper in the prelude takes a tuple of what is between square brackets. A slice is a tuple of its three parts.
    Subscripted,
    /// The rows whose names start with its own and a dot.
    Module,
    Checker(for<'a> fn(&mut Checker<'a>, &[Term]) -> Checked<Term>),
    /// It takes its one argument unevaluated.
    Syntax(for<'a> fn(&mut Checker<'a>, &'a Expr) -> Checked<Term>),
}

const fn row(header: &'static str, how: How, doc: &'static str) -> Builtin {
    Builtin { header, aliases: &[], doc, member: None, is_pointwise: false, how }
}

/// Each row by each of its names, and whether only the prelude sees it.
static BY_NAME: LazyLock<FxHashMap<&str, (&Builtin, bool)>> = LazyLock::new(|| {
    let rows = Builtin::all()
        .map(|row| (row, false))
        .chain(language::INTRINSICS.iter().chain(derivatives::INTRINSICS).map(|row| (row, true)));
    rows.flat_map(|entry| entry.0.names().map(move |name| (name, entry))).collect()
});

impl Builtin {
    /// Those that programs can use, in the manual's order. The dtypes' own names are [`DType::ALL`].
    pub fn all() -> impl Iterator<Item = &'static Builtin> {
        GROUPS.iter().flat_map(|(_, rows)| *rows)
    }

    /// What a name like `sum`, `arctan2` or `linalg.solve` means in a program.
    pub fn find(name: &str) -> Option<&'static Builtin> {
        Builtin::visible(name, false)
    }

    /// What `x.name` means for an array, as a method or an attribute.
    pub fn find_member(name: &str) -> Option<&'static Builtin> {
        let own = Builtin::find(&format!("{MEMBER}{name}"));
        own.or_else(|| Builtin::find(name)).filter(|builtin| builtin.member.is_some())
    }

    /// It has a dot if it is in a module, as `linalg.solve` is, or is only a member, as `ndarray.T` is.
    pub fn name(&self) -> &'static str {
        self.header.split_once('(').map_or(self.header, |(name, _)| name)
    }

    /// Its name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name()].into_iter().chain(self.aliases.iter().copied())
    }

    /// The name by which an array has it, if it does.
    pub fn member_name(&self) -> Option<&'static str> {
        self.member.map(|_| self.names().find_map(|name| name.strip_prefix(MEMBER)).unwrap_or(self.name()))
    }

    pub fn is_function(&self) -> bool {
        self.header != self.name()
    }

    /// As Python would show it: `sum(a, axis=None, dtype=None, *, keepdims=False)`, or `pi`.
    pub fn signature(&self) -> String {
        if self.is_function() { format!("{}({})", self.name(), header::shown(self.header)) } else { self.header.into() }
    }

    /// A sentence or two of Markdown.
    pub fn doc(&self) -> &'static str {
        self.doc
    }

    const fn or(self, aliases: &'static [&'static str]) -> Builtin {
        Builtin { aliases, ..self }
    }

    const fn method(self) -> Builtin {
        Builtin { member: Some(Member::Method), ..self }
    }

    const fn attribute(self) -> Builtin {
        Builtin { member: Some(Member::Attribute), ..self }
    }

    const fn pointwise(self) -> Builtin {
        Builtin { is_pointwise: true, ..self }
    }

    pub(super) fn visible(name: &str, in_prelude: bool) -> Option<&'static Builtin> {
        BY_NAME.get(name).filter(|(_, is_intrinsic)| in_prelude || !is_intrinsic).map(|&(builtin, _)| builtin)
    }

    /// The row of a name that the checker itself spells.
    pub(super) fn named(name: &str) -> &'static Builtin {
        Builtin::visible(name, true).expect("the checker names only what is in the table")
    }

    /// Whether a named tuple that it is given stays one.
    pub(super) fn keeps_fields(&self) -> bool {
        derivatives::DERIVATIVES.iter().chain(derivatives::INTRINSICS).any(|row| row.header == self.header)
    }

    pub(super) fn member_of_kind(name: &str, kind: Member) -> Option<&'static Builtin> {
        Builtin::find_member(name).filter(|builtin| builtin.member == Some(kind))
    }

    /// What `add.name` means, for any ufunc.
    pub(super) fn ufunc_method(name: &str) -> Option<&'static Builtin> {
        Builtin::find(&format!("ufunc.{name}"))
    }

    /// The name that a message gives it.
    pub(super) fn title(&self) -> &'static str {
        self.name().strip_prefix(MEMBER).unwrap_or(self.name())
    }

    pub(super) fn parameters(&self) -> Vec<Parameter> {
        header::parameters(self.header)
    }

    /// The prelude's helper for [`How::Library`] and [`How::Elementwise`]: `np_linalg_solve` for `linalg.solve`.
    pub(super) fn helper(&self) -> String {
        format!("np_{}", self.name().replace('.', "_"))
    }

    /// Whether NumPy has it as a ufunc, which takes an output after its inputs.
    pub(super) fn is_ufunc(&self) -> bool {
        matches!(self.how, How::Operator(_) | How::Maths(_) | How::Elementwise)
    }
}
