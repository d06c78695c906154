//! Tuples. Their lengths are known, so what is done to them is done now.

use super::constant::Const;
use super::term::Term;
use super::{Checked, Checker, scan};
use crate::limits::TERMS;
use crate::syntax::ast::{BinaryOp, Clause, Expr, ExprKind};

impl<'a> Checker<'a> {
    pub(super) fn is_constant(&self, term: &Term) -> Term {
        Const::Bool(matches!(term, Term::Const(_))).into()
    }

    /// `tuple(iterable)`
    pub(super) fn tuple_of(&mut self, iterable: &'a Expr) -> Checked<Term> {
        self.known_items(iterable).map(Term::Tuple)
    }

    pub(super) fn known_items(&mut self, iterable: &'a Expr) -> Checked<Vec<Term>> {
        self.at(iterable.span, |this| match &iterable.kind {
            ExprKind::List(items) if this.program.supplied_table(iterable.span).is_none() => this.values(items),
            ExprKind::Generator(item, clauses) | ExprKind::Comprehension(item, clauses) => {
                let (names, mut items) = (this.body.names.clone(), Vec::new());
                let unrolled = this.unroll(item, clauses, &mut items);
                this.body.names = names;
                unrolled.map(|()| items)
            }
            ExprKind::Call { callee, arguments, keywords }
                if keywords.is_empty()
                    && matches!(callee.kind, ExprKind::Name(_))
                    && let Ok(Term::Builtin(function @ ("range" | "zip" | "enumerate" | "reversed"))) =
                        this.value(callee) =>
            {
                this.known_sequence(function, arguments)
            }
            _ => match this.value(iterable)? {
                Term::Tuple(items) => Ok(items),
                Term::Text(text) => Ok(text.chars().map(|it| Term::Text(it.to_string().into())).collect()),
                other => this.refuse(
                    format!("the length of a tuple is a constant, so {other} cannot be made into one"),
                    "write out its items, as in `(x[0], x[1])`",
                ),
            },
        })
    }

    fn known_sequence(&mut self, function: &str, arguments: &'a [Expr]) -> Checked<Vec<Term>> {
        if function == "range" {
            self.require_arguments(function, arguments.len(), 1..=3)?;
            let bounds: Option<Vec<i64>> = self.values(arguments)?.iter().map(Term::constant_integer).collect();
            let (start, stop, step) = match bounds.as_deref() {
                Some(&[stop]) => (0, stop, 1),
                Some(&[start, stop]) => (start, stop, 1),
                Some(&[start, stop, step]) if step != 0 => (start, stop, step),
                _ => {
                    return Err(self
                        .error("the `range` of a tuple must be constant, with a step that is not 0")
                        .into());
                }
            };
            let items = Vec::from_iter(steps(start, stop, step).take(TERMS + 1).map(Term::int));
            return self.require_tuple_length(items.len()).map(|()| items);
        }
        let most = if function == "zip" { usize::MAX } else { 1 };
        self.require_arguments(function, arguments.len(), 1..=most)?;
        let mut parts = arguments.iter().map(|part| self.known_items(part)).collect::<Checked<Vec<_>>>()?;
        if function == "reversed" {
            return Ok(parts.remove(0).into_iter().rev().collect());
        }
        let length = parts.iter().map(Vec::len).min().unwrap_or(0);
        if function == "enumerate" {
            parts.insert(0, (0..length as i64).map(Term::int).collect());
        }
        Ok((0..length).map(|n| Term::Tuple(parts.iter().map(|part| part[n].clone()).collect())).collect())
    }

    fn unroll(&mut self, item: &'a Expr, clauses: &'a [Clause], items: &mut Vec<Term>) -> Checked<()> {
        let [clause, inner @ ..] = clauses else {
            items.push(self.object(item)?);
            return self.require_tuple_length(items.len());
        };
        'items: for term in self.known_items(&clause.iterable)? {
            let is_read = |name: &&str| items.iter().any(|item| self.reads(item, name));
            if let Some(name) = scan::bound(&clause.target).into_iter().find(is_read) {
                let help = format!("give each its own, as in `lambda {name}={name}: ...`");
                return self.refuse(format!("all of these functions would see the last value of `{name}`"), help);
            }
            self.assign(&clause.target, &term, None)?;
            for condition in &clause.conditions {
                match self.test(condition)? {
                    Term::Const(holds) if holds.is_true() => {}
                    Term::Const(_) => continue 'items,
                    _ => {
                        return Err(self
                            .error("the length of a tuple cannot depend on a condition at run time")
                            .into());
                    }
                }
            }
            self.unroll(item, inner, items)?;
        }
        Ok(())
    }

    pub(super) fn require_tuple_length(&self, length: usize) -> Checked<()> {
        match length > TERMS {
            true => Err(self.error(format!("this tuple is past the limit of {TERMS} items")).into()),
            false => Ok(()),
        }
    }

    /// An operator with a tuple on some side. Beside an array, a tuple is an array too.
    pub(super) fn tuple_arithmetic(&mut self, op: BinaryOp, a: &Term, b: &Term) -> Checked<Term> {
        let is_array = |term: &Term| term.rank() > 0 && !term.is_list();
        match (op, a, b) {
            (BinaryOp::Add, Term::Tuple(first), Term::Tuple(second)) => {
                self.require_tuple_length(a.size() + b.size() - 2)?;
                Ok(Term::Tuple([&first[..], second].concat()))
            }
            (BinaryOp::Multiply, tuple @ Term::Tuple(items), count @ Term::Const(_))
            | (BinaryOp::Multiply, count @ Term::Const(_), tuple @ Term::Tuple(items))
                if let Some(count) = count.constant_integer() =>
            {
                let length = items.len().saturating_mul(count.max(0) as usize);
                self.require_tuple_length((tuple.size() - 1).saturating_mul(count.max(0) as usize))?;
                Ok(Term::Tuple(items.iter().cycle().take(length).cloned().collect()))
            }
            (_, Term::Tuple(items), array) if is_array(array) => self.list(items).and_then(|a| self.binary(op, &a, b)),
            (_, array, Term::Tuple(items)) if is_array(array) => self.list(items).and_then(|b| self.binary(op, a, &b)),
            _ => self.refuse(
                format!("{a} and {b} have no `{}`", op.symbol()),
                "a tuple can be added to a tuple, or repeated by a constant; for arithmetic, write `array(...)`",
            ),
        }
    }

    /// `tuple[index]`
    pub(super) fn tuple_subscript(&mut self, items: &[Term], index: &'a Expr) -> Checked<Term> {
        let length = items.len() as i64;
        let from_start = |n: i64| if n < 0 { n + length } else { n };
        let ExprKind::Slice { start, stop, step } = &index.kind else {
            let (block, position) = self.nested(|this| this.value(index));
            let position = position?.constant_integer().map(from_start);
            if position.is_none() && items.iter().all(|item| !item.forms().is_empty()) && length > 0 {
                return self.list(items).and_then(|list| self.subscript_of(&list, std::slice::from_ref(index)));
            }
            self.body.block.extend(block);
            let item = position.and_then(|n| items.get(usize::try_from(n).ok()?));
            let message = format!("an index into a tuple of {length} must be a constant, from 0 to {}", length - 1);
            return item.cloned().ok_or_else(|| self.error(message).into());
        };
        let mut constant = |part: &'a Option<Box<Expr>>| match self.slice_part(part)? {
            Some((_, term)) if term.constant_integer().is_none() => {
                Err(self.error("a slice of a tuple must be constant").into())
            }
            part => Checked::Ok(part.and_then(|(_, term)| term.constant_integer())),
        };
        let (start, stop, step) = (constant(start)?, constant(stop)?, constant(step)?.unwrap_or(1));
        if step == 0 {
            return Err(self.error("a step cannot be zero").into());
        }
        let (first, last) = if step > 0 { (0, length) } else { (length - 1, -1) };
        let clamp = |bound: i64| from_start(bound).clamp(first.min(last), first.max(last));
        let positions = steps(start.map_or(first, clamp), stop.map_or(last, clamp), step);
        Ok(Term::Tuple(positions.map(|n| items[n as usize].clone()).collect()))
    }
}

/// Python's `range`.
fn steps(start: i64, stop: i64, step: i64) -> impl Iterator<Item = i64> {
    let all = std::iter::successors(Some(start), move |n| n.checked_add(step));
    all.take_while(move |&n| if step > 0 { n < stop } else { n > stop })
}
