//! Lists. They are held as arrays, so what a list can do and an array cannot is tracked here, and otherwise refused.

use std::collections::BTreeSet;

use kernelrt::DType;

use super::constant::Const;
use super::flow::Binding;
use super::form::{self, Form};
use super::mixed::Mixed;
use super::number::Number;
use super::range::Range;
use super::term::{Operand, Origin, Term};
use super::tree::{Expr, StmtKind};
use super::{Checked, Checker};
use crate::ir::{Binary, Op};
use crate::syntax::ast::BinaryOp;

pub(super) const MAKE_ARRAY: &str = "make the list an array, as in `array(items)`";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct List {
    /// How many of the array's leading axes are lists. The rest are arrays in Python too.
    pub levels: usize,
    pub items: Items,
    /// Its innermost lists are tuples in Python, each of which would be one index.
    pub has_tuples: bool,
    /// A caller in Python passed it, so its floats make an array of float64, whatever they meet.
    pub is_argument: bool,
}

impl List {
    pub fn new(levels: usize, items: Items) -> List {
        List { levels, items, has_tuples: false, is_argument: false }
    }

    /// What is left after some indices.
    pub fn below(self, indices: usize) -> Option<List> {
        (self.levels > indices).then(|| List { levels: self.levels - indices, ..self })
    }

    pub fn union(self, other: List) -> List {
        List {
            levels: self.levels.max(other.levels),
            items: self.items.union(other.items),
            has_tuples: self.has_tuples || other.has_tuples,
            is_argument: self.is_argument || other.is_argument,
        }
    }
}

/// The types that the items of a list have in Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Items {
    /// That of the array that holds them.
    Alike,
    /// Some have this dtype, and others are Python's integers or bools.
    PythonOr(DType),
    Unlike {
        has_python_integers: bool,
    },
}

impl Items {
    pub fn of(forms: &[Form]) -> Items {
        match forms {
            [_] => Items::Alike,
            _ if form::float_carrier(forms).is_some_and(|float| forms.iter().all(|it| it.is_held_by(float))) => {
                Items::Alike
            }
            [Form { number: Number::BOOL, .. }, Form { number: Number::INT, .. }] => Items::Alike,
            [Form { number: python, .. }, Form { number: numpy, .. }]
                if python.python && !numpy.python && python.category() == numpy.category() && !numpy.is_inexact() =>
            {
                Items::PythonOr(numpy.dtype)
            }
            _ => Items::Unlike { has_python_integers: forms.iter().any(|form| form.number.is_python_integer()) },
        }
    }

    pub fn union(self, other: Items) -> Items {
        match (self, other) {
            (Items::Alike, any) | (any, Items::Alike) => any,
            _ if self == other => self,
            _ => Items::Unlike { has_python_integers: self.mix_in_python_integers() || other.mix_in_python_integers() },
        }
    }

    fn mix_in_python_integers(self) -> bool {
        match self {
            Items::Alike => false,
            Items::PythonOr(dtype) => dtype.is_integer(),
            Items::Unlike { has_python_integers } => has_python_integers,
        }
    }
}

/// The forms of the numbers in some numbers, arrays and lists. A list checks that its integers are whole.
pub(super) fn leaves<'t>(terms: impl IntoIterator<Item = &'t Term>) -> Vec<Form> {
    let leaf = |form: Form| {
        let range = form.range.within(Range::of(form.number.dtype));
        Form { rank: 0, list: None, bits: None, range, ..form }
    };
    form::merge(terms.into_iter().flat_map(Term::forms).map(leaf), None)
}

/// The type of the array that holds some leaves.
pub(super) fn item_number(leaves: &[Form]) -> Number {
    let number = form::holder(leaves).expect("there are items");
    let is_hidden = |leaf: &Form| leaf.number.may_be_python || (leaf.number.python && number.is_inexact());
    if !number.python && leaves.iter().any(is_hidden) { number.of_either() } else { number }
}

impl<'a> Checker<'a> {
    pub(super) fn list(&mut self, items: &[Term]) -> Checked<Term> {
        let has_tuples = items.iter().any(|item| matches!(item, Term::Tuple(_)));
        let item = |item: &Term| match item {
            Term::Tuple(row) => self.list(row),
            _ => self.without_numbers(item.clone()),
        };
        let items = &items.iter().map(item).collect::<Checked<Vec<_>>>()?;
        let Some(first) = items.first() else { return self.empty_list() };
        let (number, range, list) = self.list_type(items)?;
        let list = List { has_tuples: list.has_tuples || has_tuples, ..list };
        if let Some(other) = items.iter().find(|item| item.rank() != first.rank()) {
            return Err(self.error(format!("a list cannot hold both {first} and {other}")).into());
        }
        self.warn_of_float64(items, number);
        self.require_rank(first.rank() + 1)?;
        let locals = items.iter().map(|item| Ok(self.convert(item, number)?.local)).collect::<Checked<_>>()?;
        let mut array = Operand { range, list: Some(list), ..self.emit(number, first.rank() + 1, Expr::List(locals)) };
        for item in items.iter().filter(|item| item.rank() > 0) {
            self.hold_row(&mut array.origins, item.origins());
        }
        Ok(array.into())
    }

    /// `as_list(a, levels, is_python, has_tuples)`: the list that `@kernel` has passed as an array.
    pub(super) fn as_list(&self, args: &[Term]) -> Checked<Term> {
        let array = self.array("as_list", &args[0])?;
        let levels = args[1].constant_integer().unwrap_or(1).clamp(1, array.rank as i64) as usize;
        let [is_python, has_tuples] = [2, 3].map(|n| args[n] == Const::Bool(true).into());
        let number = if is_python { Number::python(array.number.dtype) } else { array.number };
        let list = List { has_tuples, is_argument: true, ..List::new(levels, Items::Alike) };
        Ok(Operand { number, list: Some(list), ..array }.into())
    }

    /// The type and range of the array that holds some items, and what they are in Python.
    pub(super) fn list_type(&self, items: &[Term]) -> Checked<(Number, Range, List)> {
        for item in items.iter().filter(|item| item.mixed().is_none_or(|mixed| mixed.has_arrays())) {
            self.number(item)?;
        }
        let forms = leaves(items);
        let number = item_number(&forms);
        let range = forms.iter().map(|form| form.range).reduce(Range::union).expect("there are items");
        let rows = items.iter().filter_map(|item| item.array()?.list);
        let nested = rows.map(|row| List { levels: row.levels + 1, ..row });
        let list = nested.fold(List::new(1, Items::of(&forms)), List::union);
        // Arrays of several dtypes are no less unlike once they are taken out.
        let list = if list.items == Items::Alike { list } else { List { levels: items[0].rank() + 1, ..list } };
        Ok((number, range.within(Range::of(number.dtype)), list))
    }

    /// A list holds a row itself, and we hold a copy. So if the row has another name or place, neither may be written.
    pub(super) fn hold_row(&self, list: &mut BTreeSet<Origin>, row: BTreeSet<Origin>) {
        let mut named = self.body.names.values().filter_map(Binding::term).map(Term::origins);
        let is_shared = row.iter().any(|origin| !origin.is_made() || list.contains(origin))
            || named.any(|origins| !origins.is_disjoint(&row));
        list.extend(row.into_iter().chain(is_shared.then_some(Origin::Row)));
    }

    /// In Python a list takes the length of what is stored over a slice or a row of it, where an array stretches that.
    pub(super) fn keep_length(&mut self, place: &Operand, value: &Term) -> Checked<()> {
        let Some(value) = value.array().filter(|value| value.rank == place.rank) else {
            let message = format!("this would put {value} in the place of a row or a slice of a list");
            return self.refuse(message, "store as many items as were there, or make the list an array with `array`");
        };
        for (wanted, given) in self.shape(place).into_iter().zip(self.shape(value)) {
            self.push(StmtKind::SameSize(wanted.local, given.local));
        }
        Ok(())
    }

    /// What the items of a list are once `value` has been stored among them.
    pub(super) fn items_after(&self, list: &Operand, value: &Term) -> Option<Items> {
        let held = Term::from(list.clone());
        Some(list.list?.items.union(Items::of(&leaves([&held, value]))))
    }

    /// Notes a store that leaves both Python's numbers and NumPy's in a list of floats.
    pub(super) fn note_blend(&mut self, name: &'a str, list: &Operand, value: &Term) {
        let differs = |form: &Form| form.number.python != list.number.python || form.number.may_be_python;
        if list.list.is_some() && list.number.is_inexact() && !list.number.may_be_python {
            self.body.blended.extend(value.forms().iter().any(differs).then_some(name));
        }
    }

    /// What a name stands for, if a later store may have blended it by now.
    pub(super) fn as_blended(&self, name: &str, term: Term) -> Term {
        match term {
            Term::Value(list)
                if list.list.is_some() && list.number.is_inexact() && self.body.blended.contains(name) =>
            {
                Operand { number: list.number.of_either(), ..list }.into()
            }
            other => other,
        }
    }

    /// An element or a row of `array`, as Python would read it.
    pub(super) fn as_item(&mut self, array: &Operand, element: Operand) -> Checked<Term> {
        let dtype = match array.list.filter(|_| element.rank == 0).map(|list| list.items) {
            None | Some(Items::Alike) => return Ok(element.into()),
            Some(Items::PythonOr(dtype)) if dtype.casts_safely_to(DType::Int64) => dtype,
            _ => {
                let help = format!("make it an array of one dtype, as in `{}([...])`", array.number.dtype);
                return self.refuse("the items of this list have different types, so one cannot be read alone", help);
            }
        };
        Ok(Mixed::unflagged(element, dtype))
    }

    /// A term as NumPy's functions see it. They make int64 of each Python integer in a list, or uint64 if they must.
    pub(super) fn as_array(&mut self, term: &Term) -> Checked<Term> {
        let Some(array) = term.array() else { return Ok(term.clone()) };
        let is_mixed = array.list.is_some_and(|list| list.items.mix_in_python_integers());
        let has_python_integers = is_mixed || (array.list.is_some() && array.number.python);
        let number = match array.number.dtype {
            DType::UInt64 if has_python_integers && array.range.least <= i64::MAX.into() => {
                return self.refuse(
                    "NumPy would make float64 of this list, where Python's smaller integers meet uint64",
                    "say which array it is, as in `uint64([...])`",
                );
            }
            dtype if is_mixed && dtype.casts_safely_to(DType::Int64) => DType::Int64.into(),
            dtype if array.list.is_some_and(|list| list.is_argument) => dtype.into(),
            _ => array.number.of_numpy(),
        };
        Ok(Operand { list: None, ..self.convert(term, number)? }.into())
    }

    /// `list * count`
    pub(super) fn repeat_list(&mut self, list: &Term, count: &Term) -> Checked<Term> {
        let (list, count) = (self.keep(list, None), self.integer("a count", count)?);
        let (list, count) = (self.operand(&list)?, self.python_extreme(Binary::Max, &count, &Term::int(0))?);
        let period = self.size(&list, 0);
        let length =
            self.binary(BinaryOp::Multiply, &period.clone().into(), &count).and_then(|it| self.as_size(&it))?;
        let repeated = self.generate(&[length], false, |this, at| {
            let index = this.primitive(Number::INT, Op::Binary(Binary::Mod), &[&at[0], &period]);
            Ok(this.element(&list, &[index]).into())
        })?;
        let mut repeated = Operand { list: list.list, ..self.operand(&repeated)? };
        if list.rank > 1 {
            repeated.origins.extend(list.origins.into_iter().chain([Origin::Row]));
        }
        Ok(repeated.into())
    }

    /// `first + second`, for lists of numbers.
    pub(super) fn join_lists(&mut self, first: &Operand, second: &Operand) -> Checked<Term> {
        let forms = leaves(&[first.clone().into(), second.clone().into()]);
        let number = item_number(&forms);
        let own = List::new(1, Items::of(&forms));
        let list = [first, second].into_iter().filter_map(|it| it.list).fold(own, List::union);
        let mut as_array = |it: &Operand| {
            Ok(Operand { list: None, number: number.dtype.into(), ..self.convert(&it.clone().into(), number)? }.into())
        };
        let parts: Vec<Term> = [first, second].into_iter().map(&mut as_array).collect::<Checked<_>>()?;
        let joined = self.builtin("concatenate", &[Term::Tuple(parts)])?;
        Ok(Operand { number, list: Some(list), ..self.operand(&joined)? }.into())
    }

    /// Python would repeat, concatenate or raise where an array multiplies or adds.
    pub(super) fn refuse_list_arithmetic(&self, op: BinaryOp, terms: &[Term]) -> Checked<()> {
        match op {
            _ if !terms.iter().any(Term::is_list) => Ok(()),
            BinaryOp::Multiply if terms.iter().any(Term::may_be_count) => {
                self.refuse("a list cannot grow by `*=`", "write `items * n` for a new list")
            }
            // NumPy's numbers leave this to the list.
            BinaryOp::Multiply if !terms.iter().any(Term::may_be_ndarray) => {
                self.refuse_as_python("a list can be multiplied only by an integer, which repeats it", MAKE_ARRAY)
            }
            BinaryOp::Add if terms.iter().all(Term::is_list) => self.refuse(
                "lists of rows cannot be joined, and no list by `+=`",
                "call `.append(x)` for each item; or to add them element by element, cast one, as in `float32([...])`",
            ),
            _ => self.refuse_list_operator(op.symbol(), terms),
        }
    }

    /// Only NumPy's numbers and arrays take a list for an array.
    pub(super) fn refuse_list_operator(&self, symbol: &str, terms: &[Term]) -> Checked<()> {
        let is_pythons = |term: &Term| {
            term.is_list() || term.truth().is_none() && term.forms().iter().all(|it| it.rank == 0 && it.number.python)
        };
        if self.in_prelude() || !terms.iter().any(Term::is_list) || !terms.iter().all(is_pythons) {
            return Ok(());
        }
        match symbol {
            "==" | "!=" => self.refuse("a list is never equal to a number", MAKE_ARRAY),
            _ => self.refuse_as_python(format!("`{symbol}` does not work on each item of a list"), MAKE_ARRAY),
        }
    }
}
