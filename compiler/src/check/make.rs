//! The built-ins that make arrays, and those that answer questions about dtypes.

use kernelrt::DType;
use kernelrt::spec::FaultKind;

use super::array::ones_among;
use super::constant::Const;
use super::number::{Category, Number};
use super::term::{Operand, Term};
use super::tree::Expr;
use super::{Checked, Checker, form};
use crate::syntax::ast::CompareOp;

impl Term {
    /// The dtype that it names, where `int` and `float` name NumPy's defaults.
    pub(super) fn as_dtype(&self) -> Option<DType> {
        match self {
            Term::DType(dtype) => Some(*dtype),
            Term::Text(name) => DType::from_name(name).or_else(|| of_python(name)).or_else(|| of_code(name)),
            Term::Builtin(name) => of_python(name),
            _ => None,
        }
    }
}

fn of_python(class: &str) -> Option<DType> {
    let all = [Number::BOOL, Number::INT, Number::FLOAT, Number::COMPLEX];
    all.into_iter().find(|number| number.to_string() == class).map(|number| number.dtype)
}

/// Like `f4`: a kind, and a size in bytes.
fn of_code(code: &str) -> Option<DType> {
    let (kind, bytes) = code.split_at_checked(1)?;
    let kind = ["int", "uint", "float", "complex"].into_iter().find(|name| name.starts_with(kind))?;
    DType::from_name(&format!("{kind}{}", 8 * u32::from(bytes.parse::<u8>().ok()?)))
}

impl Checker<'_> {
    pub(super) fn dtype(&self, term: &Term) -> Checked<DType> {
        let error = || {
            self.error(format!("expected a dtype, but this is {term}"))
                .help("write one like `float32` or `x.dtype`; a shape is a tuple, like `(M, N)`")
        };
        Ok(term.as_dtype().ok_or_else(error)?)
    }

    pub(super) fn optional_dtype(&self, term: &Term) -> Checked<Option<DType>> {
        (*term != Term::None).then(|| self.dtype(term)).transpose()
    }

    /// The type of a number or an array, or the dtype that a term names.
    fn type_of(&self, term: &Term) -> Checked<Number> {
        form::common(&term.forms()).map_or_else(|| self.dtype(term).map(Number::from), Ok)
    }

    /// `iinfo(of)` or `finfo(of)`
    pub(super) fn limits(&mut self, of: &Term, of_integers: bool) -> Checked<Term> {
        let (number, name) = (self.type_of(of)?, if of_integers { "iinfo" } else { "finfo" });
        if if of_integers { number.category() == Category::Integer } else { number.is_inexact() } {
            return Ok(Term::Limits(number.dtype));
        }
        self.refuse(format!("{} has no `{name}`", number.dtype), "`iinfo` is for integers and `finfo` for floats")
    }

    pub(super) fn result_type(&mut self, args: &[Term]) -> Checked<Term> {
        let [first, Term::Tuple(others)] = args else { unreachable!("the rest are a tuple") };
        // Halves are computed in float32, but of halves alone NumPy makes halves.
        let promote = |all: Number, one: Number| if all == one { all } else { all.promote(one) };
        let all =
            others.iter().try_fold(self.type_of(first)?, |all, it| self.type_of(it).map(|it| promote(all, it)))?;
        Ok(Term::DType(all.dtype))
    }

    pub(super) fn can_cast(&mut self, from: &Term, to: &Term) -> Checked<Term> {
        Ok(Const::Bool(self.type_of(from)?.dtype.casts_safely_to(self.dtype(to)?)).into())
    }

    /// `zeros(shape, dtype)` and its like.
    pub(super) fn filled(&mut self, name: &str, value: i64, args: &[Term]) -> Checked<Term> {
        let dtype = self.optional_dtype(&args[1])?;
        if dtype.is_none() {
            self.warn_of_default_dtype(name);
        }
        self.fill_with(&args[0], &Term::int(value), dtype.unwrap_or(DType::Float64), false)
    }

    pub(super) fn unwritten(&mut self, args: &[Term]) -> Checked<Term> {
        let dtype = self.optional_dtype(&args[1])?.expect("the prelude gives a dtype");
        self.fill_with(&args[0], &Term::int(0), dtype, true)
    }

    pub(super) fn full(&mut self, args: &[Term]) -> Checked<Term> {
        let (value, given) = (self.as_element(&args[1])?, self.optional_dtype(&args[2])?);
        let dtype = given.unwrap_or(self.number(&value)?.dtype);
        if given.is_none() {
            self.warn_of_float64(std::slice::from_ref(&value), dtype.into());
        }
        if value.rank() > 0 {
            let stretched = self.builtin("broadcast_to", &[value, args[0].clone()])?;
            return self.as_ndarray(&stretched, &Term::DType(dtype), &Const::Bool(true).into());
        }
        self.fill_with(&args[0], &value, dtype, false)
    }

    fn fill_with(&mut self, shape: &Term, value: &Term, dtype: DType, is_unread: bool) -> Checked<Term> {
        let (sizes, value) = (self.new_shape(shape)?, self.convert(value, dtype.into())?);
        if sizes.is_empty() {
            return Ok(value.into());
        }
        let fill = Expr::Fill { shape: sizes.iter().map(|size| size.local).collect(), value: value.local, is_unread };
        Ok(Operand { ones: ones_among(&sizes), ..self.emit(dtype, sizes.len(), fill) }.into())
    }

    /// The sizes of an array that is about to be made.
    pub(super) fn new_shape(&mut self, shape: &Term) -> Checked<Vec<Operand>> {
        let sizes = if let Term::Tuple(sizes) = shape { &sizes[..] } else { std::slice::from_ref(shape) };
        self.require_rank(sizes.len())?;
        let size = |size: &Term| {
            let size = self.as_element(size).and_then(|size| self.integer("a size", &size))?;
            let ok = self.compare(CompareOp::GreaterEqual, &size, &Term::int(0))?;
            if matches!(&ok, Term::Const(ok) if !ok.is_true()) {
                return Err(self.error("a size cannot be negative").into());
            }
            if !size.range().is_natural() {
                self.require(&ok, FaultKind::Size, "the size {0} is negative", &[&size])?;
            }
            self.as_size(&size)
        };
        sizes.iter().map(size).collect()
    }

    pub(super) fn arange(&mut self, args: &[Term]) -> Checked<Term> {
        // A dtype may stand in the place of any bound but the first.
        let count = 1 + args[1..3].iter().take_while(|arg| arg.as_dtype().is_none()).count();
        let dtype = self.optional_dtype(&args[count])?;
        let bounds = match &args[..count] {
            [stop] | [stop, Term::None] => [Term::int(0), stop.clone(), Term::int(1)],
            [stop, Term::None, step] => [Term::int(0), stop.clone(), step.clone()],
            given => [given[0].clone(), given[1].clone(), given.get(2).map_or(Term::int(1), Term::clone)],
        };
        let values = if bounds.iter().flat_map(Term::forms).any(|form| form.number.category() == Category::Float) {
            self.warn_of_float64(&bounds, dtype.unwrap_or(DType::Float64).into());
            self.call_library("float_range", &[&bounds[..], &[Term::DType(dtype.unwrap_or(DType::Float64))]].concat())?
        } else {
            let range =
                self.range(if args[1] == Term::None && args[2] == Term::int(1) { &args[..1] } else { &bounds })?;
            let length = self.as_size(&range.length)?;
            self.generate(&[length], false, |this, at| {
                let value = this.item(&range, &at[0])?;
                Ok(this.convert(&value, DType::Int64.into())?.into())
            })?
        };
        dtype.map_or(Ok(values.clone()), |dtype| self.cast(&values, dtype.into()))
    }

    /// `array(x, dtype, copy=copies)`
    pub(super) fn as_ndarray(&mut self, x: &Term, dtype: &Term, copies: &Term) -> Checked<Term> {
        let (x, given) = (self.as_listed(x)?, self.optional_dtype(dtype)?);
        self.each_case(&[x], &mut |this, x| {
            let own = |this: &mut Self| this.as_array(&x[0]).and_then(|array| Ok(this.number(&array)?.dtype));
            let number = Number::from(given.map_or_else(|| this.probe(own), Ok)?);
            match &x[0] {
                x if x.rank() == 0 || x.is_list() || x.number() != Some(number) => this.cast(x, number),
                x if *copies == Const::Bool(true).into() => this.copy(x),
                x => Ok(x.clone()),
            }
        })
    }

    pub(super) fn copy(&mut self, x: &Term) -> Checked<Term> {
        self.ufunc(std::slice::from_ref(x), |this, x| Ok(this.convert(&x[0], this.number(&x[0])?.dtype.into())?.into()))
    }
}
