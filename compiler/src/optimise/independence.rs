//! Finds the `for` statements whose order makes no difference, and frees them to use lanes and threads.
//!
//! Such a loop carries only exact reductions, and no iteration touches memory that another writes.

use rustc_hash::FxHashSet;

use super::Divergence;
use crate::ir::*;

pub(super) fn free_loops(function: &Function) -> Function {
    let mut blocks = FxHashSet::default();
    function
        .body
        .walk(&mut |stmt| blocks.extend(stmt.results().iter().filter(|_| matches!(stmt, Stmt::Scratch { .. }))));
    Independence { r: Rewriter::new(function), blocks, uses: function.use_counts() }.run()
}

struct Independence<'a> {
    r: Rewriter<'a>,
    /// The addresses of scratch memory.
    blocks: FxHashSet<Value>,
    uses: Vec<u32>,
}

impl Build for Independence<'_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.r.b
    }
}

impl<'a> Rewrite<'a> for Independence<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it @ For { kind: LoopKind { origin: Origin::Statement, .. }, .. }) = stmt else {
            return self.copy(stmt);
        };
        let combine: Option<Vec<Binary>> =
            it.carried().iter().zip(&it.body.yields).map(|(&a, &b)| self.reduction(a, b)).collect();
        let Some(combine) = combine.filter(|_| self.keeps_apart(it)) else { return self.copy(stmt) };
        let r = &mut self.r;
        let (range, inits) = ((r.get(it.start), r.get(it.end), it.step), r.get_all(&it.inits));
        let identity = |(op, &init): (&Binary, &Value)| r.b.constant(r.b.ty(init), op.identity(r.b.ty(init).scalar));
        let identities: Values = combine.iter().zip(&inits).map(identity).collect();
        let kind = LoopKind::free(it.kind.origin, it.kind.span, Free { combine: combine.clone(), ..Free::default() });
        let totals =
            self.for_nonempty(range, kind, &identities, |this, index, carried| this.iteration(it, index, carried));
        for (n, op) in combine.into_iter().enumerate() {
            let result = self.r.b.binary(op, inits[n], totals[n]);
            self.r.set(it.results[n], result);
        }
    }
}

impl Independence<'_> {
    /// The operation by which a carried value only gathers others, perhaps under a condition, if it is associative.
    fn reduction(&self, total: Value, next: Value) -> Option<Binary> {
        let function = self.r.old;
        let (update, uses) = match function.def(next) {
            (Op::Select, &[_, update, kept]) | (Op::Select, &[_, kept, update]) if kept == total => (update, 2),
            _ => (next, 1),
        };
        let (&Op::Binary(op), args) = function.def(update) else { return None };
        let is_exact = matches!(op, Binary::Min | Binary::Max) || !function.ty(total).scalar.is_float();
        let is_alone = [total, update, next].map(|value| self.uses[value.index()]) == [uses, 1, 1];
        (op.commutes() && op != Binary::MulHigh && is_exact && is_alone && args.contains(&total)).then_some(op)
    }

    fn keeps_apart(&self, it: &For) -> bool {
        let function = self.r.old;
        let divergence = Divergence::of(function, it);
        let mut accesses = Vec::new();
        it.body.walk(&mut |stmt| match stmt {
            Stmt::Load(value, at) | Stmt::Store(value, at) if !at.frozen && !divergence.is_private(at.base) => {
                accesses.push((at, function.ty(*value), matches!(stmt, Stmt::Store(..))));
            }
            _ => {}
        });
        let is_one_array = |base: Value| self.blocks.contains(&base) || matches!(function.def(base).0, Op::Argument(_));
        let written: FxHashSet<Value> = accesses.iter().filter(|access| access.2).map(|access| access.0.base).collect();
        let invariant: FxHashSet<Value> = function.captures(&it.body).into_iter().collect();
        written.is_empty()
            || accesses.iter().all(|(at, ..)| is_one_array(at.base))
                && written.iter().all(|&base| {
                    let places = accesses.iter().filter(|access| access.0.base == base);
                    let forms: Vec<(Linear, Type)> =
                        places.map(|(at, ty, _)| (Linear::wrapping(function, at.offset), *ty)).collect();
                    let owner = Owner { function, index: it.index(), invariant: &invariant };
                    owner.has_own_row(&forms) || owner.has_own_bytes(&forms)
                })
    }
}

/// Asks whether each iteration has a part of an array to itself.
struct Owner<'a> {
    function: &'a Function,
    index: Value,
    invariant: &'a FxHashSet<Value>,
}

impl Owner<'_> {
    fn is_invariant(&self, value: Value, depth: u32) -> bool {
        // What a captured value is computed from is invariant too, though the loop does not use it.
        value < self.index || self.invariant.contains(&value) || {
            let (op, args) = self.function.def(value);
            depth > 0 && *op != Op::Opaque && args.iter().all(|&arg| self.is_invariant(arg, depth - 1))
        }
    }

    /// The multiple of the index in a form whose other terms are invariant, or 0.
    fn slope(&self, form: &Linear) -> i128 {
        let is_steady = form.terms.iter().all(|&(atom, _)| atom == self.index || self.is_invariant(atom, 4));
        if is_steady { form.coefficient(self.index) } else { 0 }
    }

    /// Whether every offset is within a fixed window that moves on by at least its width.
    fn has_own_bytes(&self, forms: &[(Linear, Type)]) -> bool {
        let first = &forms[0].0;
        let start = forms.iter().map(|(form, _)| form.constant).min().unwrap_or(0);
        let fits =
            |(form, ty): &(Linear, Type)| form.constant + i128::from(ty.size()) - start <= self.slope(first).abs();
        forms.iter().all(|place| place.0.terms == first.terms && fits(place))
    }

    /// Whether every offset has the same index along one axis of an argument, and that index moves with the loop.
    fn has_own_row(&self, forms: &[(Linear, Type)]) -> bool {
        let is_step = |value: Value| matches!(self.function.def(value).0, Op::Step { .. });
        let axis = |atom: Value| match self.function.def(atom) {
            (Op::Binary(Binary::Mul), &[a, b]) if is_step(a) || is_step(b) => {
                Some(if is_step(a) { (a, b) } else { (b, a) })
            }
            _ => is_step(atom).then_some((atom, atom)),
        };
        forms[0].0.terms.iter().any(|&row| {
            let Some((step, position)) = axis(row.0) else { return false };
            let is_elsewhere = |&term: &(Value, i128)| term == row || axis(term.0).is_some_and(|other| other.0 != step);
            self.slope(&Linear::wrapping(self.function, position)) != 0
                && forms.iter().all(|(form, _)| form.terms.contains(&row) && form.terms.iter().all(is_elsewhere))
        })
    }
}
