//! Conversions between the types of numbers.

use kernelrt::DType;
use kernelrt::spec::FaultKind;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::constant::Const;
use super::number::{Category, Number};
use super::term::{Operand, Term, Wrap};
use super::tree::Expr;
use super::{Checked, Checker};
use crate::ir::{Binary, Compare, Op, Scalar, Unary};
use crate::syntax::ast::CompareOp;

impl Checker<'_> {
    /// The type of a number, or of an array's elements.
    pub(super) fn number(&self, term: &Term) -> Checked<Number> {
        term.number().ok_or_else(|| self.error(format!("expected a number or an array, but this is {term}")).into())
    }

    pub(super) fn promotion(&self, terms: &[Term]) -> Checked<Number> {
        terms.iter().try_fold(Number::BOOL, |all, term| Ok(all.promote(self.number(term)?)))
    }

    /// A number or an array in its own type.
    pub(super) fn operand(&mut self, term: &Term) -> Checked<Operand> {
        let number = self.number(term)?;
        self.convert(term, number)
    }

    /// Whether a scalar is true.
    pub(super) fn condition(&mut self, term: &Term) -> Checked<Term> {
        match term {
            _ if term.rank() > 0 => self.refuse(
                "an array is neither true nor false",
                "use `any` or `all`; or `where`, `&`, `|` and `~`, which work on each element",
            ),
            Term::Const(constant) => Ok(Const::Bool(constant.is_true()).into()),
            _ => Ok(self.convert(term, self.number(term)?.with(DType::Bool))?.into()),
        }
    }

    /// A cast that the program spells out.
    pub(super) fn cast(&mut self, term: &Term, to: Number) -> Checked<Term> {
        let from = self.number(term)?;
        if from.category() == Category::Complex
            && matches!(to.category(), Category::Integer | Category::Float)
            && to.weak
        {
            return self.refuse(format!("{from} has no `{to}`"), "take its `.real` part or its `abs`");
        }
        match (term, to) {
            (Term::Const(constant), Number::INT) => {
                let truncated = constant.integer().or_else(|| BigInt::from_f64(constant.float().ok()?));
                if let Some(value) = truncated {
                    return Ok(Const::Int(value).into());
                }
            }
            (Term::Const(constant), Number::FLOAT) => {
                return Ok(Const::from(constant.float().map_err(|message| self.error(message))?).into());
            }
            _ => {}
        }
        self.elementwise(std::slice::from_ref(term), |this, x| {
            Ok(Operand { wrap: Wrap::Chosen, ..this.convert(&x[0], to)? }.into())
        })
    }

    /// Converts a result or a stored element, where that needs no cast. `place` is followed by the dtype in the error.
    pub(super) fn convert_to_store(&mut self, term: &Term, to: Number, place: &str) -> Checked<Operand> {
        let from = self.number(term)?;
        if !from.converts_to(to.dtype) {
            let help = match from.category() {
                Category::Complex => "take its `.real` part or its `abs`".into(),
                Category::Float => format!("cast it with `{}(...)`, which truncates and saturates", to.dtype),
                _ => format!("cast it with `{}(...)`", to.dtype),
            };
            return self.refuse(format!("this is {from}, but {place} {}", to.dtype), help);
        }
        self.convert(term, to)
    }

    /// Converts a number or an array.
    pub(super) fn convert(&mut self, term: &Term, to: Number) -> Checked<Operand> {
        let (from, to) = (self.number(term)?, self.floats.hold(to));
        let converted = match term {
            Term::Value(operand) if from.dtype == to.dtype => operand.clone(),
            Term::Value(operand) if operand.rank == 0 => self.convert_scalar(operand, to.dtype)?,
            Term::Const(constant) => self.convert_constant(constant, to.dtype)?,
            _ => {
                let array =
                    self.elementwise(std::slice::from_ref(term), |this, x| Ok(this.convert(&x[0], to)?.into()))?;
                self.operand(&array)?
            }
        };
        Ok(Operand { number: to, ..converted })
    }

    fn convert_constant(&mut self, constant: &Const, to: DType) -> Checked<Operand> {
        if let Some(bits) = self.constant_bits(constant, to)? {
            return Ok(self.bits(to, bits));
        }
        let exact = self.bits(DType::Float64, constant.float().map_err(|message| self.error(message))?.to_bits());
        self.convert_scalar(&exact, to)
    }

    /// A constant as a real scalar, unless it takes operations to convert.
    pub(super) fn constant_bits(&self, constant: &Const, to: DType) -> Checked<Option<u64>> {
        let (scalar, number) = (Scalar::of(to), Number::from(to));
        if !constant.fits(number) {
            let help = "use a dtype that holds it, by casting what it meets";
            return self.refuse(format!("{constant} does not fit {to}"), help);
        }
        let float = || constant.float().map_err(|message| self.error(message));
        Ok(match (number.category(), constant.integer().and_then(|value| value.to_i128())) {
            (Category::Bool, _) => Some(constant.is_true().into()),
            (Category::Integer, Some(value)) => Some(scalar.wrap(value)),
            (Category::Float, _) if !number.is_half() => Some(scalar.round(float()?)),
            _ => None,
        })
    }

    fn convert_scalar(&mut self, value: &Operand, dtype: DType) -> Checked<Operand> {
        let (from, to, term) = (value.number, Number::from(dtype), Term::from(value.clone()));
        if to.dtype.size() > from.dtype.size() {
            self.warn_of_wrap(&term, "it is widened");
        }
        match (from.category(), to.category()) {
            _ if from.is_half() => {
                let loaded = self.decode_half(value)?;
                self.convert(&loaded, to)
            }
            (_, Category::Complex) => {
                let (re, im) = (self.part(&term, false)?, self.part(&term, true)?);
                let (re, im) = (self.convert(&re, to.part())?, self.convert(&im, to.part())?);
                Ok(self.emit(to, 0, Expr::Complex(re.local, im.local)))
            }
            (Category::Complex, Category::Bool) => {
                let nonzero = self.compare(CompareOp::NotEqual, &term, &Term::int(0))?;
                self.operand(&nonzero)
            }
            (Category::Complex, _) => {
                let re = self.part(&term, false)?;
                self.convert(&re, to)
            }
            _ if to.is_half() => self.encode_half(&term, dtype),
            (Category::Integer, Category::Integer) if from.weak => {
                self.require_fit(value, dtype)?;
                Ok(self.primitive(to, Op::Convert, &[value]))
            }
            // NumPy makes a Python float of a Python integer first.
            (Category::Integer, Category::Float) if from.weak && dtype == DType::Float32 => {
                let float = self.primitive(Number::FLOAT, Op::Convert, &[value]);
                Ok(self.primitive(to, Op::Convert, &[&float]))
            }
            _ => Ok(self.primitive(to, Op::Convert, &[value])),
        }
    }

    fn require_fit(&mut self, value: &Operand, dtype: DType) -> Checked<()> {
        let (least, greatest) = Scalar::of(dtype).range();
        let ok = if dtype == DType::UInt64 {
            let zero = self.bits(DType::Int64, 0);
            self.primitive(DType::Bool, Op::Compare(Compare::Le), &[&zero, value])
        } else {
            let [first, count] = [least, greatest - least + 1].map(|bound| self.bits(DType::Int64, bound as u64));
            let position = self.primitive(DType::Int64, Op::Binary(Binary::Sub), &[value, &first]);
            self.primitive(DType::Bool, Op::Compare(Compare::Within), &[&position, &count])
        };
        let message = format!("the integer {{0}} does not fit {dtype}");
        self.require(&ok.into(), FaultKind::Overflow, &message, &[&value.clone().into()])
    }

    fn decode_half(&mut self, half: &Operand) -> Checked<Term> {
        let bits = self.primitive(DType::UInt16, Op::Bitcast, &[half]);
        match half.number.dtype {
            DType::Float16 => Ok(self.primitive(DType::Float32, Op::Unary(Unary::FromHalf), &[&bits]).into()),
            _ => self.call_prelude("bfloat16_decode", &[bits.into()]),
        }
    }

    fn encode_half(&mut self, term: &Term, half: DType) -> Checked<Operand> {
        let exact = self.convert(term, self.floats.hold(self.number(term)?.inexact()).dtype.into())?;
        let single = match exact.number.dtype {
            DType::Float32 => exact,
            _ => self.call_prelude("round_to_odd", &[exact.into()]).and_then(|term| self.operand(&term))?,
        };
        let bits = match half {
            DType::Float16 => self.primitive(DType::UInt16, Op::Unary(Unary::ToHalf), &[&single]),
            _ => self.call_prelude("bfloat16_encode", &[single.into()]).and_then(|term| self.operand(&term))?,
        };
        Ok(self.primitive(half, Op::Bitcast, &[&bits]))
    }

    /// The real or imaginary part of any scalar.
    pub(super) fn part(&mut self, z: &Term, imaginary: bool) -> Checked<Term> {
        let number = self.number(z)?;
        if number.category() != Category::Complex {
            return if imaginary { Ok(self.convert(&Term::int(0), number)?.into()) } else { Ok(z.clone()) };
        }
        let z = self.operand(z)?.local;
        Ok(self.emit(number.part(), 0, if imaginary { Expr::Imaginary(z) } else { Expr::Real(z) }).into())
    }

    /// `complex(re, im)`
    pub(super) fn complex(&mut self, re: &Term, im: &Term) -> Checked<Term> {
        let part = self.promotion(&[re.clone(), im.clone()])?.inexact();
        if part.category() == Category::Complex {
            return self.refuse("the parts of a complex number must be real", "write `a + 1j * b`");
        }
        let (re, im) = (self.convert(re, part)?, self.convert(im, part)?);
        Ok(self.emit(part.promote(Number::COMPLEX), 0, Expr::Complex(re.local, im.local)).into())
    }

    pub(super) fn bitcast(&mut self, term: &Term, to: DType) -> Checked<Term> {
        let from = self.number(term)?;
        let is_plain = |number: Number| matches!(number.category(), Category::Integer | Category::Float);
        if !is_plain(from) || !is_plain(to.into()) || from.dtype.size() != to.size() {
            let help = "both must be integers or floats, of one size; cast the value first";
            return self.refuse(format!("the bits of {} cannot be read as {to}", from.dtype), help);
        }
        let value = self.operand(term)?;
        Ok(self.primitive(to, Op::Bitcast, &[&value]).into())
    }
}
