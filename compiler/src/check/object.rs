//! Values that are no numbers: `None`, strings, tuples and the like. What they are is known at compile time.

use std::rc::Rc;

use kernelrt::DType;

use super::constant::Const;
use super::list::List;
use super::number::{Category, Number};
use super::reduce::{Reduction, Terms};
use super::term::Term;
use super::{Checked, Checker};
use crate::limits::TERMS;
use crate::syntax::ast::{BinaryOp, CompareOp, Expr, ExprKind, LogicalOp, Name, Relation, UnaryOp};

impl Term {
    /// Whether it is true, unless it is a number or an array.
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Term::None => Some(false),
            Term::Text(text) => Some(!text.is_empty()),
            Term::Tuple(items) | Term::Record(_, items) => Some(!items.is_empty()),
            _ => self.forms().is_empty().then_some(true),
        }
    }

    /// Whether on some path it is an integer, by which Python repeats a list.
    pub(super) fn may_be_count(&self) -> bool {
        self.forms().iter().any(|it| it.rank == 0 && it.number.category() <= Category::Integer)
    }

    pub(super) fn may_be_ndarray(&self) -> bool {
        self.forms().iter().any(|it| it.rank > 0 && it.list.is_none())
    }

    /// A function that it is or holds.
    pub(super) fn function_inside(&self) -> Option<&Term> {
        match self {
            Term::Function(..) => Some(self),
            _ => self.parts()?.iter().find_map(Term::function_inside),
        }
    }

    /// A named tuple as a plain one.
    pub(super) fn without_fields(self) -> Term {
        if let Term::Record(_, items) = self { Term::Tuple(items) } else { self }
    }
}

impl<'a> Checker<'a> {
    pub(super) fn tuple(&self, items: Vec<Term>) -> Checked<Term> {
        let tuple = Term::Tuple(items);
        self.require_tuple_length(tuple.size()).map(|()| tuple)
    }

    pub(super) fn record(&mut self, fields: &'a [Name]) -> Checked<Term> {
        let items = fields.iter().map(|field| self.name(&field.text)).collect::<Checked<_>>()?;
        Ok(Term::Record(fields.iter().map(|field| field.text.clone()).collect(), items))
    }

    pub(super) fn field(&self, fields: &Rc<[String]>, items: &[Term], name: &str) -> Checked<Term> {
        let error = self.error(format!("this named tuple has no field `{name}`"));
        let error = error.suggest(name, fields.iter().map(String::as_str));
        Ok(fields.iter().position(|field| field == name).map(|n| items[n].clone()).ok_or(error)?)
    }

    /// An operator as a program spells it, which joins or repeats a sequence.
    pub(super) fn operate(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        match (op, a, b) {
            (BinaryOp::Add, Term::Text(a), Term::Text(b)) if a.len() + b.len() <= TERMS => {
                Ok(Term::Text(format!("{a}{b}").into()))
            }
            (BinaryOp::Add, Term::Value(first), Term::Value(second))
                if [a, b].iter().all(|it| it.is_list() && it.rank() == 1) =>
            {
                self.join_lists(first, second)
            }
            (BinaryOp::Multiply, list, count) | (BinaryOp::Multiply, count, list)
                if list.is_list() && count.may_be_count() =>
            {
                self.repeat_list(list, count)
            }
            // An array takes `** 2` for `square`, which makes int8 of bools.
            (BinaryOp::Power, ..)
                if a.number() == Some(DType::Bool.into())
                    && !a.is_list()
                    && b.number() == Some(Number::INT)
                    && b.range().contains(2) =>
            {
                self.refuse_number_for_array("this dtype of a power", a)?;
                match b {
                    _ if a.rank() == 0 => self.binary(op, a, b),
                    Term::Const(_) => self.builtin("square", std::slice::from_ref(a)),
                    _ => self.refuse("the dtype of a power of bools depends on the exponent", "cast them to integers"),
                }
            }
            _ => {
                self.refuse_list_arithmetic(op, &[a.clone(), b.clone()])?;
                self.binary(op, a, b)
            }
        }
    }

    pub(super) fn relate(&mut self, relation: Relation, a: &Term, b: &Term) -> Checked<Term> {
        let (holds, negated) = match relation {
            Relation::Compare(op @ (CompareOp::Equal | CompareOp::NotEqual)) if a.truth().or(b.truth()).is_some() => {
                (self.equal(a, b)?, op == CompareOp::NotEqual)
            }
            Relation::Compare(_) if a.is_list() && b.is_list() => {
                let help = "to compare them element by element, cast one, as in `int64([...])`";
                return self.refuse("lists cannot be compared", help);
            }
            Relation::Compare(op) if let (Term::Tuple(a), Term::Tuple(b)) = (a, b) => return self.order(op, a, b),
            Relation::Compare(op) => {
                self.refuse_list_operator(op.symbol(), &[a.clone(), b.clone()])?;
                return self.compare(op, a, b);
            }
            Relation::Is { negated } => (Const::Bool(self.is_same(a, b)?).into(), negated),
            Relation::In { negated } => (self.contains(b, a)?, negated),
        };
        if negated { self.unary(UnaryOp::Not, &holds) } else { Ok(holds) }
    }

    /// Tuples compare as the first items that differ do, or else as their lengths.
    fn order(&mut self, op: CompareOp, a: &[Term], b: &[Term]) -> Checked<Term> {
        let ([x, a @ ..], [y, b @ ..]) = (a, b) else {
            return self.compare(op, &Term::int(a.len() as i64), &Term::int(b.len() as i64));
        };
        let is_tie = self.equal(x, y)?;
        self.choose(&is_tie, |this, is_tie| match is_tie {
            true => crate::stack::deeper(|| this.order(op, a, b)),
            false => this.relate(Relation::Compare(op), &x.clone().without_fields(), &y.clone().without_fields()),
        })
    }

    /// `bool(x)`, which casts each element of an array.
    pub(super) fn truth_of(&mut self, x: &Term) -> Checked<Term> {
        if x.is_list() || x.truth().is_some() { self.condition(x) } else { self.cast(x, Number::BOOL) }
    }

    /// `a == b` as one bool.
    fn equal(&mut self, a: &Term, b: &Term) -> Checked<Term> {
        let is_equal = match (&a.clone().without_fields(), &b.clone().without_fields()) {
            (Term::Tuple(a), Term::Tuple(b)) if a.len() == b.len() => {
                return self.join_tests(LogicalOp::And, &Vec::from_iter(a.iter().zip(b)));
            }
            (Term::Tuple(_), Term::Tuple(_)) => false,
            (Term::Text(name), Term::DType(dtype)) | (Term::DType(dtype), Term::Text(name)) => {
                let named = DType::from_name(name);
                *dtype == named.ok_or_else(|| self.error(format!("there is no dtype named {name:?}")))?
            }
            (Term::Text(a), Term::Text(b)) => a == b,
            _ if let (Some(a), Some(b)) = (a.as_dtype(), b.as_dtype()) => a == b,
            _ if a.truth().or(b.truth()).is_none() => {
                return self.relate(Relation::Compare(CompareOp::Equal), a, b).and_then(|it| self.condition(&it));
            }
            (Term::None | Term::Text(_), other) | (other, Term::None | Term::Text(_))
                if other.forms().iter().all(|form| form.rank == 0) =>
            {
                a == b
            }
            (Term::Tuple(_), Term::Const(_)) | (Term::Const(_), Term::Tuple(_)) => false,
            _ => return self.refuse(format!("{a} cannot be compared with {b}"), "to test for `None`, write `is None`"),
        };
        Ok(Const::Bool(is_equal).into())
    }

    /// Whether all pairs are equal, or any.
    fn join_tests(&mut self, op: LogicalOp, pairs: &[(&Term, &Term)]) -> Checked<Term> {
        pairs.iter().try_fold(Const::Bool(op == LogicalOp::And).into(), |so_far, (a, b)| {
            self.short_circuit(op, &so_far, |this| this.equal(a, b))
        })
    }

    fn is_same(&self, a: &Term, b: &Term) -> Checked<bool> {
        let is_known =
            |term: &Term| term.forms().iter().all(|form| form.number != Number::BOOL) || matches!(term, Term::Const(_));
        match (a, b) {
            (Term::None, _) | (_, Term::None) | (Term::DType(_), Term::DType(_)) => Ok(a == b),
            (Term::Const(Const::Bool(_)), other) | (other, Term::Const(Const::Bool(_))) if is_known(other) => {
                Ok(a == b)
            }
            _ => self.refuse(format!("`is` cannot tell {a} from {b}"), "it tests for `None`; compare values with `==`"),
        }
    }

    fn contains(&mut self, whole: &Term, item: &Term) -> Checked<Term> {
        match (whole, item) {
            (Term::Text(whole), Term::Text(part)) => Ok(Const::Bool(whole.contains(&**part)).into()),
            (Term::Tuple(items), _) => {
                self.join_tests(LogicalOp::Or, &Vec::from_iter(items.iter().map(|it| (it, item))))
            }
            _ if whole.rank() > 0 && item.rank() == 0 && (whole.rank() == 1 || !whole.is_list()) => {
                let matches = self.compare(CompareOp::Equal, whole, item).and_then(|it| self.operand(&it))?;
                self.reduce(Reduction::Any, Terms::Array(&matches)).and_then(|any| self.condition(&any))
            }
            _ => self.refuse(
                format!("`in` cannot look for {item} in {whole}"),
                "it looks for one value in a tuple or an array",
            ),
        }
    }

    /// A call of one of Python's functions on such values, or None if it is no such call.
    pub(super) fn object_call(&mut self, callee: &'a Expr, args: &'a [Expr]) -> Option<Checked<Term>> {
        Some(match (self.free_name(callee)?, args) {
            ("float", [Expr { kind: ExprKind::String(text), .. }]) => match text.trim().parse::<f64>() {
                Ok(value) => Ok(Const::from(value).into()),
                Err(_) => Err(self.error(format!("{text:?} is not a number")).into()),
            },
            ("isinstance", [value, class]) => {
                self.value(value).and_then(|it| self.is_instance(&it, class)).map(|is| Const::Bool(is).into())
            }
            _ => return None,
        })
    }

    /// The name that an expression is, unless the program has given that a meaning.
    fn free_name(&self, expr: &'a Expr) -> Option<&'a str> {
        let ExprKind::Name(name) = &expr.kind else { return None };
        let is_taken =
            self.body.names.contains_key(name.as_str()) || self.program.lookup(self.span.file, name).is_some();
        (!is_taken).then_some(name)
    }

    fn is_instance(&mut self, value: &Term, class: &'a Expr) -> Checked<bool> {
        let classes = match &class.kind {
            ExprKind::Tuple(classes) => Vec::from_iter(classes),
            ExprKind::Binary(BinaryOp::Or, a, b) => vec![&**a, b],
            _ => vec![],
        };
        if !classes.is_empty() {
            return classes.into_iter().try_fold(false, |any, class| Ok(any || self.is_instance(value, class)?));
        }
        let name = match &class.kind {
            ExprKind::Attribute(_, name) if name.text == "ndarray" => Some("ndarray"),
            _ => self.free_name(class),
        };
        let test = |number: Number, rank: usize, list: Option<List>| match name? {
            "str" => Some(false),
            kind @ ("tuple" | "list") => Some(list.is_some_and(|it| (rank == 1 && it.has_tuples) == (kind == "tuple"))),
            "ndarray" => Some(rank > 0 && list.is_none()),
            "bool" => Some(rank == 0 && number == Number::BOOL),
            "int" => Some(rank == 0 && number.python && number.category() <= Category::Integer),
            // NumPy's float64 and complex128 are subclasses of Python's.
            "float" => {
                Some(rank == 0 && number.category() == Category::Float && (number.python || number.dtype.size() == 8))
            }
            "complex" => Some(rank == 0 && number.dtype == Number::COMPLEX.dtype),
            _ => None,
        };
        if name == Some("ndarray") {
            self.refuse_number_for_array("`ndarray`", value)?;
        }
        if test(Number::BOOL, 0, None).is_none() {
            let help = "it knows `tuple`, `list`, `str`, `ndarray`, `bool`, `int`, `float` and `complex`";
            return self.at(class.span, |this| this.refuse("`isinstance` cannot test for this", help));
        }
        let mut answers = Vec::from_iter(value.forms().iter().flat_map(|it| test(it.number, it.rank, it.list)));
        answers.dedup();
        match answers[..] {
            [] => Ok(matches!((value, name), (Term::Tuple(_), Some("tuple")) | (Term::Text(_), Some("str")))),
            [answer] => Ok(answer),
            _ => self.refuse(format!("this is {value}, so `isinstance` has no one answer"), "cast it to one type"),
        }
    }
}
