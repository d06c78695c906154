//! A call of a reduction: what it goes through, and its options.

use kernelrt::DType;

use super::arguments::{Argument, Call};
use super::constant::Const;
use super::number::Number;
use super::reduce::{Reduction, Terms};
use super::term::{Operand, Term};
use super::tree::Index;
use super::{Checked, Checker};
use crate::ir::Binary;
use crate::ir::Order;
use crate::syntax::ast::{BinaryOp, Expr, ExprKind};

/// Each is `None` unless it is given.
struct Options {
    axis: Term,
    dtype: Term,
    initial: Term,
    keeps_axes: bool,
}

impl<'a> Checker<'a> {
    pub(super) fn reduction(&mut self, reduction: Reduction, call: &Call<'a>) -> Checked<Term> {
        let (name, (_, source), rest) = (call.builtin.title(), &call.arguments[0], &call.arguments[1..]);
        let (kind, span) =
            if let Argument::Written(Expr { kind, span }) = *source { (Some(kind), *span) } else { (None, self.span) };
        // It is computed before the other arguments, unless they decide how.
        let source = &match kind {
            Some(ExprKind::Generator(..) | ExprKind::Comprehension(..)) => source.clone(),
            _ => Argument::Value(self.argument_value(source, false)?),
        };
        let values = self.argument_values(rest)?;
        let option = |name| rest.iter().position(|it| it.0.name == name).map_or(Term::None, |n| values[n].clone());
        let keeps_axes = match option("keepdims") {
            Term::None => false,
            Term::Const(flag @ (Const::Bool(_) | Const::Int(_))) => flag.is_true(),
            _ => return Err(self.error("`keepdims` must be a constant, `True` or `False`").into()),
        };
        let options = Options { axis: option("axis"), dtype: option("dtype"), initial: option("initial"), keeps_axes };
        let is_plain = options.axis == Term::None && options.dtype == Term::None && !keeps_axes;
        if option("where") != Term::None {
            let array = self.argument_value(source, false).and_then(|array| self.as_listed(&array))?;
            let (function, mask) = (Term::Builtin(call.builtin.name()), self.as_listed(&option("where"))?);
            let Options { axis, dtype, initial, .. } = options;
            let args = [function, array, mask, axis, dtype, Const::Bool(keeps_axes).into(), initial];
            return self.call_library("reduced_where", &args);
        }
        if let Term::Tuple(others) = option("others")
            && !others.is_empty()
        {
            if !is_plain || options.initial != Term::None {
                return self.refuse(format!("`{name}` of several arguments takes no keywords"), "give it one array");
            }
            let op = if reduction == Reduction::Min { Binary::Min } else { Binary::Max };
            let first = self.argument_value(source, false)?;
            return others.iter().try_fold(first, |all, term| self.extreme(op, &all, term));
        }
        // A product for each outer turn could overflow where Python's one product does not.
        let is_nested =
            matches!(kind, Some(ExprKind::Generator(_, fors) | ExprKind::Comprehension(_, fors)) if fors.len() > 1);
        let needs_array = !is_plain
            || matches!(reduction, Reduction::ArgMin | Reduction::ArgMax)
            || (reduction == Reduction::Prod && is_nested);

        let term = match kind {
            Some(ExprKind::Generator(item, clauses)) if needs_array => self.comprehension(item, clauses)?,
            Some(whole @ (ExprKind::Generator(item, clauses) | ExprKind::Comprehension(item, clauses)))
                if !needs_array
                    && (matches!(whole, ExprKind::Generator(..))
                        || clauses.len() > 1
                        || !clauses[0].conditions.is_empty()) =>
            {
                return self.reduce_from(reduction, Terms::Generator(item, clauses), Order::Line, &options.initial);
            }
            _ => match self.argument_value(source, false)? {
                Term::Tuple(items) => self.list(&items)?,
                term => term,
            },
        };
        let may_be_array = term.mixed().is_some_and(|mixed| mixed.has_arrays());
        self.each_case(&[term], &mut |this, case| {
            let term = if may_be_array && case[0].rank() == 0 { this.list(case)? } else { case[0].clone() };
            // Python's bools are counted as its integers are.
            let term = if term.number() == Some(Number::BOOL) { term } else { this.as_array(&term)? };
            // The prelude works for any rank, and so for none.
            let array =
                if this.in_prelude() { this.operand(&term)? } else { this.at(span, |it| it.array(name, &term))? };
            this.reduce_array(reduction, &array, &options)
        })
    }

    fn reduce_array(&mut self, reduction: Reduction, array: &Operand, options: &Options) -> Checked<Term> {
        let dtype = self.optional_dtype(&options.dtype)?;
        let cast = |this: &mut Self, term: Term| dtype.map_or(Ok(term.clone()), |dtype| this.cast(&term, dtype.into()));
        let reduce = |this: &mut Self, line: &Operand, order| {
            let line = cast(this, line.clone().into()).and_then(|line| this.operand(&line))?;
            // NumPy adds in that dtype too, where integers wrap.
            if reduction == Reduction::Mean && dtype.is_some_and(DType::is_integer) {
                let total = this.reduce(Reduction::Sum, Terms::Array(&line)).and_then(|total| cast(this, total))?;
                let (total, count) = (this.cast(&total, DType::Float64.into())?, this.count(&line)?);
                return this.binary(BinaryOp::Divide, &total, &count).and_then(|mean| cast(this, mean));
            }
            this.reduce_from(reduction, Terms::Array(&line), order, &options.initial)
                .and_then(|result| cast(this, result))
        };
        let (axes, result) = match &options.axis {
            Term::None => (Vec::from_iter(0..array.rank), reduce(self, array, Order::Line)?),
            Term::Tuple(axes) if axes.len() != 1 && matches!(reduction, Reduction::ArgMin | Reduction::ArgMax) => {
                return Err(self.error("a position is along one axis, or with `axis=None` among all elements").into());
            }
            axes => {
                let axes = self.axes(axes, array.rank)?;
                let order = reduction.order(&axes, array.rank);
                let result = self.along(array, &axes, |this, line| reduce(this, line, order))?;
                (axes, result)
            }
        };
        match result.array() {
            _ if !options.keeps_axes => Ok(result),
            Some(result) => {
                let index = |axis| if axes.contains(&axis) { Index::NewAxis } else { Index::ALL };
                Ok(self.view(result, (0..array.rank).map(index).collect()).into())
            }
            None => self.builtin("full", &[Term::Tuple(vec![Term::int(1); array.rank]), result]),
        }
    }
}
