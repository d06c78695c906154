//! The types that a value may have, and which of them one type can stand for.

use kernelrt::DType;

use super::constant::Const;
use super::list::List;
use super::number::{Category, Number};
use super::range::Range;
use super::term::Term;

/// All that is known of a number or an array, but for where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Form {
    pub number: Number,
    pub rank: usize,
    pub range: Range,
    /// For an integer that may be too large, how many low bits it has.
    pub bits: Option<u32>,
    /// The bits of a Python float that is one constant, which float32 does not hold.
    pub extreme: Option<u64>,
    pub list: Option<List>,
}

impl Term {
    /// None of them unless it is a number or an array.
    pub(super) fn forms(&self) -> Vec<Form> {
        let (list, bits) = match self {
            Term::Mixed(mixed) => return mixed.cases.iter().map(|case| case.form).collect(),
            Term::Value(operand) => (operand.list, None),
            Term::Big(big) => (None, Some(big.bits)),
            Term::Const(constant) => (None, (!constant.fits(constant.number())).then_some(64)),
            _ => return vec![],
        };
        let extreme = match *self {
            Term::Const(Const::Float { bits, .. }) if !fits_single(f64::from_bits(bits)) => Some(bits),
            _ => None,
        };
        let form = |number| Form { number, rank: self.rank(), range: self.range(), bits, extreme, list };
        self.number().map(form).into_iter().collect()
    }
}

pub(super) fn fits_single(value: f64) -> bool {
    !value.is_finite() || value == 0.0 || (value as f32).is_normal()
}

impl Form {
    /// Whether an operation could tell the two apart only by rounding.
    pub fn is_like(&self, other: &Form) -> bool {
        let (a, b) = (self.number, other.number);
        self.rank == other.rank
            && match (a.is_inexact(), b.is_inexact()) {
                (true, true) => a.category() == b.category() && (self.rank > 0 || a.python == b.python),
                (false, false) if self.rank > 0 || !(a.python || b.python) => a.dtype == b.dtype,
                (false, false) => {
                    a == b || (a.is_python_integer() && b.is_python_integer() && self.shares_a_holder(other))
                }
                _ => false,
            }
    }

    fn shares_a_holder(&self, other: &Form) -> bool {
        self.range.is_natural() && other.range.is_natural()
    }

    fn union(self, other: Form) -> Form {
        let number = match (self.number, other.number) {
            (a, b) if a == b => a,
            (Number::NATURAL, Number::INT) | (Number::INT, Number::NATURAL) => Number::NATURAL,
            (a, b) => Number { may_be_python: a.may_be_python || b.may_be_python, ..a.promote(b) },
        };
        let bits = self.bits.into_iter().chain(other.bits).min();
        let list = self.list.zip(other.list).map(|(a, b)| a.union(b));
        let extreme = self.extreme.filter(|_| self.extreme == other.extreme);
        Form { number, rank: self.rank, range: self.range.union(other.range), bits, extreme, list }
    }

    /// Whether a float of this type can hold the number for it.
    pub fn is_held_by(&self, float: Number) -> bool {
        match self.number.is_inexact() {
            _ if self.rank > 0 => false,
            true => self.extreme.is_none() || float.part().dtype == DType::Float64,
            false => self.number.weak && self.bits.is_none() && self.range.is_exact_in(float.dtype),
        }
    }

    /// At the head of a loop, where it was `earlier` on the last look. Only Python's integers are worth more looks.
    fn widened(self, earlier: Option<&Form>) -> Form {
        let room = Range::of(self.number.dtype);
        match earlier {
            _ if !self.number.is_python_integer() || self.rank > 0 => Form { range: room, ..self },
            None => self,
            Some(earlier) => {
                let range = if self.range == earlier.range { self.range } else { self.range.widened(earlier.range) };
                let bits = self.bits.map(|bits| if earlier.bits.is_some_and(|more| more > bits) { 0 } else { bits });
                Form { range: if bits.is_some() { range } else { range.within(room) }, bits, ..self }
            }
        }
    }
}

/// The fewest forms that cover all of these. `earlier` are those that the head of a loop had so far.
pub(super) fn merge(forms: impl IntoIterator<Item = Form>, earlier: Option<&[Form]>) -> Vec<Form> {
    let gather = |forms: Vec<Form>, belong_together: fn(&Form, &Form) -> bool| {
        let mut merged: Vec<Form> = Vec::new();
        for form in forms {
            match merged.iter_mut().find(|known| belong_together(known, &form)) {
                Some(known) => *known = known.union(form),
                None => merged.push(form),
            }
        }
        merged
    };
    let mut merged = gather(forms.into_iter().collect(), |a, b| (a.number, a.rank) == (b.number, b.rank));
    merged = gather(merged, Form::is_like);
    if let Some(earlier) = earlier {
        merged.iter_mut().for_each(|form| *form = form.widened(earlier.iter().find(|old| old.is_like(form))));
    }
    merged.sort_by_key(|form| (form.rank, !form.number.python, form.number.dtype as usize));
    merged
}

/// Which of some merged forms took this one in.
pub(super) fn home(merged: &[Form], form: &Form) -> usize {
    let find = |test: &dyn Fn(&Form) -> bool| merged.iter().position(|known| known.rank == form.rank && test(known));
    find(&|known| known.number == form.number)
        .or_else(|| find(&|known| known.is_like(form)))
        .expect("the forms were merged from it")
}

/// The float that all the floats among some numbers fit, and that Python's numbers stay beside them.
pub(super) fn float_carrier(forms: &[Form]) -> Option<Number> {
    let floats = forms.iter().filter(|form| form.rank == 0 && form.number.is_inexact());
    floats.map(|form| form.number.loaded()).reduce(Number::promote)
}

/// The smallest dtype that holds each of some integers or bools.
pub(super) fn carrier(forms: &[Form]) -> Option<DType> {
    let holds = |dtype: DType, form: &Form| match form.number.weak {
        true => {
            form.bits.is_none() && form.range.fits(dtype) && form.number.category() <= Number::from(dtype).category()
        }
        false => form.number.dtype.casts_safely_to(dtype),
    };
    let own = forms.iter().filter(|form| !form.number.weak).map(|form| form.number.dtype);
    let mut candidates = own.chain(DType::ALL).filter(|&dtype| Number::from(dtype).category() <= Category::Integer);
    candidates.find(|&dtype| forms.iter().all(|form| holds(dtype, form)))
}

/// The one type that an array or a result has for these, which may round some of them.
pub(super) fn common(forms: &[Form]) -> Option<Number> {
    let promoted = forms.iter().map(|form| form.number).reduce(Number::promote)?;
    match carrier(forms) {
        _ if promoted.is_inexact() || forms.len() == 1 => Some(promoted),
        Some(_) if promoted.weak && forms.iter().all(|form| form.range.fits(promoted.dtype)) => Some(promoted),
        Some(dtype) => Some(dtype.into()),
        None if forms.iter().any(|form| form.number == DType::UInt64.into()) => Some(promoted),
        None => Some(promoted.with(DType::Int64)),
    }
}

/// As `common`, for where each value is kept as it is: a Python integer that float32 would round makes it float64.
pub(super) fn holder(forms: &[Form]) -> Option<Number> {
    let number = common(forms)?;
    let is_rounded = |form: &Form| !form.number.is_inexact() && !form.range.is_exact_in(number.part().dtype);
    let double = match number.dtype {
        DType::Float32 => Number::FLOAT,
        DType::Complex64 => Number::COMPLEX,
        _ => return Some(number),
    };
    Some(if forms.iter().any(is_rounded) { double.of_numpy() } else { number })
}
