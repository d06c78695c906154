//! What `for` can go through. Each is a length and an item for every index below it.

use super::builtin::keyword_arguments;
use super::term::{Operand, Origin, Term};
use super::{Checked, Checker};
use crate::syntax::ast::{BinaryOp, Clause, Expr, ExprKind};

pub(super) struct Sequence {
    pub length: Term,
    /// The length, or where that is 0, anything less. It is the plainer of the two.
    pub limit: Term,
    items: Items,
}

enum Items {
    Range { start: Term, step: Term },
    Array(Operand),
    Zip(Vec<Items>),
}

impl Sequence {
    pub fn is_list(&self) -> bool {
        matches!(&self.items, Items::Array(array) if array.is_list)
    }

    /// What its arrays may be views of.
    pub fn origins(&self) -> Vec<Origin> {
        fn of(items: &Items) -> Vec<Origin> {
            match items {
                Items::Range { .. } => vec![],
                Items::Array(array) => array.origins.iter().copied().collect(),
                Items::Zip(parts) => parts.iter().flat_map(of).collect(),
            }
        }
        of(&self.items)
    }
}

impl<'a> Checker<'a> {
    pub(super) fn sequence(&mut self, iterable: &'a Expr) -> Checked<Sequence> {
        self.at(iterable.span, |this| {
            if let ExprKind::Call { callee, arguments, keywords } = &iterable.kind
                && let ExprKind::Name(name) = &callee.kind
                && let Ok(Term::Builtin(function @ ("range" | "enumerate" | "zip"))) = this.value(callee)
            {
                let named = keyword_arguments(name, keywords, if function == "enumerate" { &["start"] } else { &[] })?;
                let arguments: Vec<&Expr> = arguments.iter().chain(named.into_iter().flatten()).collect();
                this.require_listed_arguments(name, arguments.len())?;
                return this.sequence_function(function, &arguments);
            }
            let term = match this.value(iterable)? {
                Term::Tuple(items) => this.list(&items)?,
                term => term,
            };
            if term.rank() == 0 {
                return this.refuse(format!("`for` cannot go through {term}"), "write `range(n)` to count");
            }
            let kept = this.keep(&term, None);
            let array = this.operand(&kept)?;
            let length = Term::from(this.size(&array, 0));
            Ok(Sequence { limit: length.clone(), length, items: Items::Array(array) })
        })
    }

    fn sequence_function(&mut self, function: &str, arguments: &[&'a Expr]) -> Checked<Sequence> {
        match function {
            "range" => {
                let arguments = self.values(arguments.iter().copied())?;
                self.range(&arguments)
            }
            "enumerate" => {
                let counted = self.sequence(arguments[0])?;
                let start = arguments.get(1).map_or(Ok(Term::int(0)), |start| self.value(start))?;
                let counter = Items::Range { start: self.integer("a start", &start)?, step: Term::int(1) };
                Ok(Sequence { items: Items::Zip(vec![counter, counted.items]), ..counted })
            }
            _ => {
                let parts = arguments.iter().map(|part| self.sequence(part)).collect::<Checked<Vec<_>>>()?;
                let mut length = parts[0].length.clone();
                for part in &parts[1..] {
                    length = self.maths("minimum", &[length, part.length.clone()])?;
                }
                let items = Items::Zip(parts.into_iter().map(|part| part.items).collect());
                Ok(Sequence { limit: length.clone(), length, items })
            }
        }
    }

    pub(super) fn range(&mut self, arguments: &[Term]) -> Checked<Sequence> {
        let mut bounds =
            arguments.iter().map(|term| self.integer("a bound of a range", term)).collect::<Checked<Vec<_>>>()?;
        if bounds.len() == 1 {
            bounds.insert(0, Term::int(0));
        }
        bounds.resize(3, Term::int(1));
        if bounds[2].constant_integer() == Some(0) {
            return Err(self.error("a step cannot be zero").into());
        }
        let length = self.call_prelude("range_length", &bounds)?;
        let limit = if arguments.len() == 1 { &bounds[1] } else { &length }.clone();
        Ok(Sequence { length, limit, items: Items::Range { start: bounds[0].clone(), step: bounds[2].clone() } })
    }

    pub(super) fn item(&mut self, sequence: &Sequence, index: &Operand) -> Checked<Term> {
        self.item_of(&sequence.items, index)
    }

    fn item_of(&mut self, items: &Items, index: &Operand) -> Checked<Term> {
        match items {
            Items::Range { start, step } => {
                let mut value = Term::from(index.clone());
                for (op, operand, identity) in [(BinaryOp::Multiply, step, 1), (BinaryOp::Add, start, 0)] {
                    if operand.constant_integer() != Some(identity) {
                        value = self.binary(op, &value, operand)?;
                    }
                }
                Ok(value)
            }
            Items::Array(array) => Ok(self.element(array, std::slice::from_ref(index)).into()),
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

    pub(super) fn comprehension(&mut self, item: &'a Expr, clauses: &'a [Clause]) -> Checked<Term> {
        let [clause] = clauses else {
            return self.refuse("a list can have only one `for`", "nest them, as in `[[... for j in b] for i in a]`");
        };
        if let Some(condition) = clause.conditions.first() {
            let help = "write `a if condition else b` for each item; only `sum`, `prod`, `min`, `max`, `mean`, `any` and `all` can filter";
            return self.at(condition.span, |this| this.refuse("an array's length cannot depend on a filter", help));
        }
        let sequence = self.sequence(&clause.iterable)?;
        let length = self.operand(&sequence.length)?;
        let array = self.generate(&[length], false, |this, at| {
            this.enter_clause(clause, &sequence, &at[0])?;
            this.value(item)
        })?;
        Ok(array.map(&mut |array| Operand { is_list: true, ..array.clone() }))
    }
}
