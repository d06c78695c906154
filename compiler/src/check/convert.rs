//! Conversions between the types of numbers.

use kernelrt::DType;
use kernelrt::spec::FaultKind;
use num_traits::ToPrimitive;

use super::constant::Const;
use super::number::{Category, Number};
use super::range::Range;
use super::term::{Operand, Origin, Term, Wrap};
use super::tree::Expr;
use super::{Checked, Checker};
use crate::ir::{Binary, Compare, Op, Scalar, Unary};
use crate::syntax::ast::{BinaryOp, CompareOp};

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
            _ if let Some(parts) = term.optional() => self.either_way(parts, Self::condition),
            Term::Value(list) if term.is_list() => {
                let length = self.size(list, 0);
                self.condition(&length.into())
            }
            _ if term.forms().iter().any(|form| form.rank > 0) => self.refuse_as_python(
                "an array is neither true nor false",
                "use `any` or `all`; or `where`, `&`, `|` and `~`, which work on each element",
            ),
            Term::Const(constant) => Ok(Const::Bool(constant.is_true()).into()),
            _ if let Some(truth) = term.truth() => Ok(Const::Bool(truth).into()),
            _ => Ok(self.convert(term, Number::BOOL)?.into()),
        }
    }

    /// A cast that the program spells out.
    pub(super) fn cast(&mut self, term: &Term, to: Number) -> Checked<Term> {
        match term {
            Term::Mixed(mixed) if mixed.converts_by_value(to) => {
                Ok(Operand { wrap: Wrap::Chosen, ..self.convert(term, to)? }.into())
            }
            // NumPy gives the array itself.
            Term::Value(array) if array.rank > 0 && array.number == to && array.list.is_none() => {
                let cast_of =
                    |origin: &Origin| if let Origin::Input(n) = *origin { Some(Origin::CastOfInput(n)) } else { None };
                let array = match array.origins.iter().map(cast_of).collect() {
                    Some(origins) => Operand { origins, ..self.copy_of(term).and_then(|copy| self.operand(&copy))? },
                    None => array.clone(),
                };
                Ok(Operand { wrap: Wrap::Chosen, ..array }.into())
            }
            _ => self.elementwise(std::slice::from_ref(term), |this, x| this.cast_scalar(&x[0], to)),
        }
    }

    fn cast_scalar(&mut self, term: &Term, to: Number) -> Checked<Term> {
        let from = self.number(term)?;
        if from.category() == Category::Complex && matches!(to, Number::INT | Number::FLOAT) {
            return self.refuse(format!("{from} has no `{to}`"), "take its `.real` part or its `abs`");
        }
        let converted = match (term, to) {
            (Term::Const(constant), Number::INT) if let Some(value) = constant.truncated() => return Ok(value.into()),
            (Term::Const(constant), Number::FLOAT) => {
                return Ok(Const::from(constant.float().map_err(|message| self.error(message))?).into());
            }
            (Term::Const(constant), Number::BOOL) => return Ok(Const::Bool(constant.is_true()).into()),
            (_, Number::INT) if from.is_python_integer() => return Ok(term.clone()),
            (_, Number::INT) if !from.is_inexact() && !term.range().fits(DType::Int64) => {
                self.convert(term, Number::NATURAL)?
            }
            _ => self.convert(term, to)?,
        };
        Ok(Operand { wrap: Wrap::Cast, ..converted }.into())
    }

    /// Converts a number or an array.
    pub(super) fn convert(&mut self, term: &Term, to: Number) -> Checked<Operand> {
        let to = self.floats.hold(to);
        let converted = match term {
            Term::Big(_) => self.whole(term).and_then(|whole| self.convert(&whole, to))?,
            Term::Mixed(mixed) => self.convert_mixed(mixed, to)?,
            Term::Const(constant) => self.convert_constant(constant, to)?,
            Term::Value(operand) if operand.number.dtype == to.dtype => operand.clone(),
            Term::Value(operand) if operand.rank == 0 => self.convert_scalar(operand, to)?,
            _ => {
                self.number(term)?;
                let array =
                    self.elementwise(std::slice::from_ref(term), |this, x| Ok(this.convert(&x[0], to)?.into()))?;
                self.operand(&array)?
            }
        };
        Ok(Operand { number: to, ..converted })
    }

    fn convert_constant(&mut self, constant: &Const, to: Number) -> Checked<Operand> {
        if let Some(bits) = self.constant_bits(constant, to)? {
            let converted = self.bits(to.dtype, bits);
            return Ok(if to.is_inexact() { Operand { range: constant.range(), ..converted } } else { converted });
        }
        let exact = self.bits(DType::Float64, constant.float().map_err(|message| self.error(message))?.to_bits());
        self.convert_scalar(&Operand { number: constant.number().inexact(), ..exact }, to)
    }

    /// A constant as a real scalar, unless it takes operations to convert.
    pub(super) fn constant_bits(&mut self, constant: &Const, to: Number) -> Checked<Option<u64>> {
        let truncates = to.category() == Category::Integer && (to.python || constant.number().python);
        let exact = constant.truncated().filter(|_| truncates).unwrap_or(constant.clone());
        if !exact.fits(to) {
            let help = "use a dtype that holds it, by casting what it meets";
            return self.refuse(format!("{constant} does not fit {}", to.dtype), help);
        }
        Ok(match (to.category(), exact.integer().and_then(|value| value.to_i128())) {
            (Category::Bool, _) => Some(constant.is_true().into()),
            (Category::Integer, Some(value)) => Some(Scalar::of(to.dtype).wrap(value)),
            (Category::Float, _) if !to.is_half() => {
                let value = constant.float().map_err(|message| self.error(message))?;
                self.doubt_constant(value, to);
                Some(Scalar::of(to.dtype).round(value))
            }
            _ => None,
        })
    }

    fn convert_scalar(&mut self, value: &Operand, to: Number) -> Checked<Operand> {
        let (from, term) = (value.number, Term::from(value.clone()));
        if to.dtype.size() > from.dtype.size() {
            self.warn_of_wrap(&term, "it is widened");
        }
        let range = match (from.category(), to.category()) {
            _ if from.is_half() => return self.decode_half(value).and_then(|loaded| self.convert(&loaded, to)),
            (_, Category::Complex) => {
                let (re, im) = (self.part(&term, false)?, self.part(&term, true)?);
                let (re, im) = (self.convert(&re, to.part())?, self.convert(&im, to.part())?);
                return Ok(self.emit(to, 0, Expr::Complex(re.local, im.local)));
            }
            (Category::Complex, Category::Bool) => {
                return self.compare(CompareOp::NotEqual, &term, &Term::int(0)).and_then(|it| self.operand(&it));
            }
            (Category::Complex, _) => return self.part(&term, false).and_then(|re| self.convert(&re, to)),
            _ if to.is_half() => return self.encode_half(&term, to.dtype),
            (_, Category::Bool) => Range::of(to.dtype),
            (Category::Integer, Category::Integer) if from.python || to.python => self.require_fit(value, to.dtype)?,
            (Category::Float, Category::Integer) => {
                self.doubt_truncation(value, to.dtype);
                if from.python || to.python { self.require_truncation(value, to)? } else { Range::of(to.dtype) }
            }
            (_, Category::Integer) => value.range.wrapped(to.dtype),
            // NumPy makes a Python float of a Python integer first.
            (Category::Integer, _) if from.python && !to.weak && !value.range.is_exact_in(DType::Float64) => {
                let float = self.primitive(Number::FLOAT, Op::Convert, &[value]);
                return Ok(self.primitive(to, Op::Convert, &[&float]));
            }
            (_, Category::Float) => value.range,
        };
        Ok(Operand { range, ..self.primitive(to, Op::Convert, &[value]) })
    }

    /// Ends the call unless a dtype holds an integer, and gives the range that is left.
    fn require_fit(&mut self, value: &Operand, dtype: DType) -> Checked<Range> {
        let (room, term) = (Range::of(dtype), Term::from(value.clone()));
        let (ok, shown) = match value.number.dtype {
            _ if value.range.fits(dtype) => return Ok(value.range),
            DType::UInt64 => (self.compare(CompareOp::LessEqual, &term, &Const::int(room.greatest).into())?, false),
            _ if dtype == DType::UInt64 => (self.compare(CompareOp::GreaterEqual, &term, &Term::int(0))?, true),
            _ => {
                let bounds = [room.least, room.greatest - room.least + 1];
                let [first, count] = bounds.map(|bound| self.bits(DType::Int64, bound as u64));
                let position = self.primitive(DType::Int64, Op::Binary(Binary::Sub), &[value, &first]);
                (self.primitive(DType::Bool, Op::Compare(Compare::Within), &[&position, &count]).into(), true)
            }
        };
        // An error can show only what int64 holds.
        let (integer, details): (_, &[&Term]) =
            if shown { ("the integer {0}", &[&term]) } else { ("an integer here", &[]) };
        self.require(&ok, FaultKind::Overflow, &format!("{integer} does not fit {dtype}"), details)?;
        Ok(value.range.within(room))
    }

    /// The same for the whole part of a float.
    pub(super) fn require_truncation(&mut self, value: &Operand, to: Number) -> Checked<Range> {
        let (room, value) =
            (Range::of(to.dtype), Term::from(Operand { number: value.number.dtype.into(), ..value.clone() }));
        let past = Term::from(Const::int(room.greatest + 1));
        let (ok, range) = if to == Number::INT {
            // No float is nearer to 2**63 than this, so small steps from here need no check.
            let (size, greatest) = (self.builtin("abs", &[value])?, room.greatest - 1023);
            (self.compare(CompareOp::Less, &size, &past)?, Range::new(-greatest, greatest))
        } else {
            let whole = self.builtin("trunc", &[value])?;
            let above = self.compare(CompareOp::GreaterEqual, &whole, &Const::int(room.least).into())?;
            let below = self.compare(CompareOp::Less, &whole, &past)?;
            (self.binary(BinaryOp::And, &above, &below)?, room)
        };
        let message = format!("this float is NaN, or its whole part does not fit {}", to.dtype);
        self.require(&ok, FaultKind::Overflow, &message, &[])?;
        Ok(range)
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
