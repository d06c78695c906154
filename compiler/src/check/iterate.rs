//! What `for` can go through. Each is a length and an item for every index below it.

use super::arguments::Argument;
use super::builtin::keyword_arguments;
use super::functions::How;
use super::number::Number;
use super::range::Range;
use super::term::{Operand, Origin, Term};
use super::{Builtin, Checked, Checker, scan};
use crate::ir::{Binary, Op};
use crate::syntax::ast::{BinaryOp, Clause, Expr, ExprKind, Stmt};

/// A loop of up to this many turns gathers no more rounding error than an expression does.
const SHORT: i128 = 16;

pub(super) struct Sequence {
    pub length: Term,
    /// The length, or where that is 0, anything less. It is the plainer of the two.
    pub limit: Term,
    /// The source fixes its length.
    pub is_fixed: bool,
    items: Items,
}

enum Items {
    Range {
        start: Term,
        step: Term,
        values: Range,
    },
    Array(Term),
    Zip(Vec<Items>),
    /// The indices of each element of an array of this shape.
    Positions(Vec<Operand>),
    /// Those, each with its element of an array.
    Elements(Box<Items>, Term),
    /// With the last index.
    Reversed(Box<Items>, Operand),
}

impl Sequence {
    pub fn is_short(&self) -> bool {
        self.length.range().greatest <= SHORT
    }

    pub fn arrays(&self) -> Vec<&Term> {
        fn of(items: &Items) -> Vec<&Term> {
            match items {
                Items::Range { .. } | Items::Positions(_) => vec![],
                Items::Array(array) | Items::Elements(_, array) => vec![array],
                Items::Zip(parts) => parts.iter().flat_map(of).collect(),
                Items::Reversed(items, _) => of(items),
            }
        }
        of(&self.items)
    }

    /// What its arrays may be views of.
    pub fn origins(&self) -> Vec<Origin> {
        self.arrays().into_iter().flat_map(Term::origins).collect()
    }
}

impl<'a> Checker<'a> {
    pub(super) fn sequence(&mut self, iterable: &'a Expr) -> Checked<Sequence> {
        // A reduction may evaluate its iterable twice, so no call in one may write.
        self.body.waiting += 1;
        self.at(iterable.span, |this| {
            if let Some((function, arguments)) = this.iterator(iterable)? {
                return this.sequence_function(function, &arguments);
            }
            let term = match this.value(iterable)? {
                Term::Tuple(items) => this.list(&items)?,
                term => term,
            };
            this.sequence_of(term)
        })
    }

    /// The function and the arguments of a call that only `for` can go through.
    fn iterator(&mut self, iterable: &'a Expr) -> Checked<Option<(&'static str, Vec<&'a Expr>)>> {
        let ExprKind::Call { callee, arguments, keywords } = &iterable.kind else { return Ok(None) };
        let Some(Term::Builtin(function)) = self.quietly(|this| this.value(callee)) else { return Ok(None) };
        if !matches!(Builtin::named(function).how, How::Sequence) {
            return Ok(None);
        }
        let named = keyword_arguments(function, keywords, if function == "enumerate" { &["start"] } else { &[] })?;
        let arguments: Vec<&Expr> = arguments.iter().chain(named.into_iter().flatten()).collect();
        let written = arguments.iter().map(|argument| Argument::Written(argument)).collect();
        self.match_arguments(Builtin::named(function), written, &[])?;
        Ok(Some((function, arguments)))
    }

    /// What a probe gives, unless it fails. It reports nothing.
    pub(super) fn quietly<T>(&mut self, check: impl FnOnce(&mut Self) -> Checked<T>) -> Option<T> {
        let reported = self.body.diagnostics.len();
        let result = self.probe(check).ok();
        self.body.diagnostics.truncate(reported);
        result
    }

    /// The items of a `for` over a tuple, if its body can be written out for each. They need then have no common type,
    /// a constant stays one, and an array is not copied.
    pub(super) fn unlike_items(&mut self, iterable: &'a Expr, body: &[Stmt]) -> Checked<Option<Vec<Term>>> {
        let is_short = |items: &Vec<Term>| items.len() as i128 <= SHORT;
        if scan::jumps(body)
            || !self.is_of_tuples(iterable)
            || !self.quietly(|this| this.known_items(iterable)).is_some_and(|it| is_short(&it))
        {
            return Ok(None);
        }
        let items = self.known_items(iterable)?;
        Ok(Some(items.iter().map(|item| self.keep(item, None)).collect()))
    }

    fn is_of_tuples(&mut self, iterable: &'a Expr) -> bool {
        match self.iterator(iterable) {
            Ok(Some(("range" | "ndindex" | "ndenumerate", _))) | Err(_) => false,
            Ok(Some((_, arguments))) => self.is_of_tuples(arguments[0]),
            Ok(None) => matches!(self.quietly(|this| this.value(iterable)), Some(Term::Tuple(_))),
        }
    }

    pub(super) fn sequence_of(&mut self, term: Term) -> Checked<Sequence> {
        self.refuse_number_for_array("`for`", &term)?;
        if term.forms().iter().all(|form| form.rank == 0) {
            return self.refuse(format!("`for` cannot go through {term}"), "write `range(n)` to count");
        }
        let array = self.without_numbers(term)?;
        let array = self.keep(&array, None);
        let length = self.builtin("len", std::slice::from_ref(&array))?;
        Ok(Sequence { limit: length.clone(), length, is_fixed: array.is_list(), items: Items::Array(array) })
    }

    fn sequence_function(&mut self, function: &str, arguments: &[&'a Expr]) -> Checked<Sequence> {
        match function {
            "range" => {
                let arguments = self.values(arguments.iter().copied())?;
                self.range(&arguments)
            }
            "reversed" => {
                let forward = self.sequence(arguments[0])?;
                let last = self.apply(Number::INT, Op::Binary(Binary::Sub), &[forward.length.clone(), Term::int(1)])?;
                let items = Items::Reversed(Box::new(forward.items), self.operand(&last)?);
                Ok(Sequence { items, ..forward })
            }
            "ndindex" => {
                let mut sizes = self.values(arguments.iter().copied())?;
                let shape = if sizes.len() == 1 { sizes.remove(0) } else { Term::Tuple(sizes) };
                self.new_shape(&shape).and_then(|shape| self.positions(shape))
            }
            "ndenumerate" => {
                let array = self.value(arguments[0]).and_then(|it| self.as_array(&it))?;
                let array = self.keep(&array, None);
                let shape = self.array("ndenumerate", &array).map(|it| self.shape(&it))?;
                let positions = self.positions(shape)?;
                Ok(Sequence { items: Items::Elements(Box::new(positions.items), array), ..positions })
            }
            "enumerate" => {
                let counted = self.sequence(arguments[0])?;
                let start = arguments.get(1).map_or(Ok(Term::int(0)), |start| self.value(start))?;
                let start = self.integer("a start", &start)?;
                let values = start.range().binary(BinaryOp::Add, Range::SIZE);
                let counter = Items::Range { start, step: Term::int(1), values };
                Ok(Sequence { items: Items::Zip(vec![counter, counted.items]), ..counted })
            }
            _ => {
                let parts = arguments.iter().map(|part| self.sequence(part)).collect::<Checked<Vec<_>>>()?;
                let mut length = parts[0].length.clone();
                for part in &parts[1..] {
                    length = self.python_extreme(Binary::Min, &length, &part.length)?;
                }
                let is_fixed = parts.iter().any(|part| part.is_fixed);
                let items = Items::Zip(parts.into_iter().map(|part| part.items).collect());
                Ok(Sequence { limit: length.clone(), length, is_fixed, items })
            }
        }
    }

    fn positions(&mut self, shape: Vec<Operand>) -> Checked<Sequence> {
        let count = shape
            .iter()
            .try_fold(Term::int(1), |count, size| self.binary(BinaryOp::Multiply, &count, &size.clone().into()))?;
        let length = Term::from(self.as_size(&count)?);
        Ok(Sequence { limit: length.clone(), length, is_fixed: false, items: Items::Positions(shape) })
    }

    pub(super) fn range(&mut self, arguments: &[Term]) -> Checked<Sequence> {
        if let Some(array) = arguments.iter().find(|term| term.rank() > 0) {
            let message = format!("a bound of a range must be an integer, but this is {array}");
            return self.refuse_as_python(message, "for its indices, write `range(len(x))`");
        }
        let mut bounds =
            arguments.iter().map(|term| self.integer("a bound of a range", term)).collect::<Checked<Vec<_>>>()?;
        if bounds.len() == 1 {
            bounds.insert(0, Term::int(0));
        }
        bounds.resize(3, Term::int(1));
        if bounds[2].constant_integer() == Some(0) {
            return Err(self.error("a step cannot be zero").into());
        }
        let (start, stop, step) = (bounds[0].range(), bounds[1].range(), bounds[2].range());
        let rising = Range::new(start.least, (stop.greatest - 1).max(start.least));
        let values = start.union(stop).within(if step.least > 0 { rising } else { Range::ANY });
        let longest = (values.greatest - values.least) / step.abs().least.max(1) + 1;
        let is_fixed = bounds.iter().all(|bound| matches!(bound, Term::Const(_)));
        let length = self.call_prelude("range_length", &bounds)?;
        let range = Range::new(0, longest).within(Range::of(Number::INT.dtype));
        let length = Term::from(Operand { number: Number::INT, range, ..self.operand(&length)? });
        let limit = if arguments.len() == 1 { &bounds[1] } else { &length }.clone();
        let values = values.within(Range::of(Number::INT.dtype));
        let items = Items::Range { start: bounds[0].clone(), step: bounds[2].clone(), values };
        Ok(Sequence { length, limit, is_fixed, items })
    }

    pub(super) fn item(&mut self, sequence: &Sequence, index: &Operand) -> Checked<Term> {
        self.item_of(&sequence.items, index)
    }

    fn item_of(&mut self, items: &Items, index: &Operand) -> Checked<Term> {
        match items {
            // The sum is exact though its terms may wrap, unless it goes on past the end of int64.
            Items::Range { start, values, .. } if !values.fits(Number::INT.dtype) => {
                self.binary(BinaryOp::Add, start, &index.clone().into())
            }
            Items::Range { start, step, values } => {
                let mut value = Term::from(index.clone());
                for (op, operand, identity) in [(Binary::Mul, step, 1), (Binary::Add, start, 0)] {
                    if operand.constant_integer() != Some(identity) {
                        value = self.apply(Number::INT, Op::Binary(op), &[value, operand.clone()])?;
                    }
                }
                Ok(value.map(&mut |value| Operand { range: *values, ..value.clone() }))
            }
            Items::Array(array) => self.each_case(std::slice::from_ref(array), &mut |this, array| {
                let array = this.operand(&array[0])?;
                let element = this.element(&array, std::slice::from_ref(index));
                this.as_item(&array, element)
            }),
            Items::Reversed(items, last) => {
                let mirrored = self.primitive(Number::INT, Op::Binary(Binary::Sub), &[last, index]);
                self.item_of(items, &Operand { range: index.range, ..mirrored })
            }
            Items::Positions(shape) => {
                let (mut rest, mut indices) = (index.clone(), Vec::new());
                for size in shape.iter().rev() {
                    let [along, outer] = [Binary::Mod, Binary::Div]
                        .map(|op| self.primitive(Number::INT, Op::Binary(op), &[&rest, size]));
                    indices.insert(0, Operand { range: Range::SIZE, ..along }.into());
                    rest = outer;
                }
                Ok(Term::Tuple(indices))
            }
            Items::Elements(positions, array) => {
                let (position, array) = (self.item_of(positions, index)?, self.operand(array)?);
                let element = self.element(&array, &Vec::from_iter(position.operands().into_iter().cloned()));
                Ok(Term::Tuple(vec![position, element.into()]))
            }
            Items::Zip(parts) => {
                parts.iter().map(|part| self.item_of(part, index)).collect::<Checked<_>>().map(Term::Tuple)
            }
        }
    }

    /// Binds a clause's target to one item, inside a lambda.
    pub(super) fn enter_clause(&mut self, clause: &'a Clause, sequence: &Sequence, index: &Operand) -> Checked<()> {
        let item = self.item(sequence, index)?;
        self.assign(&clause.target, &item, None)
    }
}
