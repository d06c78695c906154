//! Spells out the last things that only derivatives have: additions to elements, and [products](Mark::Product) in which
//! zero wins.
//!
//! A sum of such products is first taken with plain multiply-adds. Only a product of zero and NaN or an infinity can
//! differ, and that makes the sum NaN, so only then is it taken again.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::*;

pub(super) fn finish(function: &Function) -> Function {
    Finisher { r: Rewriter::new(function), uses: function.use_counts(), plain: None }.run()
}

struct Finisher<'a> {
    r: Rewriter<'a>,
    uses: Vec<u32>,
    /// Inside such a sum, the products that are plain in this copy of it.
    plain: Option<FxHashSet<Value>>,
}

builds!(Finisher<'_>);

impl<'a> Rewrite<'a> for Finisher<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let function = self.r.old;
        let is_plain = |value: &Value| self.plain.as_ref().is_some_and(|plain| plain.contains(value));
        match *stmt {
            Stmt::Store(value, ref at) if at.accumulates.is_some() => {
                let (term, at, b) =
                    (self.r.get(value), Access { accumulates: None, ..self.r.access(at) }, &mut self.r.b);
                let before = b.load(b.ty(term), at);
                let after = b.add(before, term);
                b.store(after, at);
            }
            Stmt::Let(value) if let (Op::Mark(Mark::Product), &[x, y]) = function.def(value) => {
                let (is_plain, [x, y], b) = (is_plain(&value), [x, y].map(|it| self.r.get(it)), &mut self.r.b);
                let (zero, mut product) = (b.float_like(x, 0.0), b.mul(x, y));
                if !is_plain {
                    let is_zero = [x, y].map(|factor| b.compare(Compare::Eq, factor, zero));
                    let is_zero = b.or(is_zero[0], is_zero[1]);
                    product = b.select(is_zero, zero, product);
                }
                self.r.set(value, product);
            }
            Stmt::Let(value)
                if let (Op::Binary(Binary::Add), args) = function.def(value)
                    && let Some(n) = args.iter().rposition(is_plain) =>
            {
                let operands = self.r.get_all(&[function.def(args[n]).1, &[args[1 - n]]].concat());
                let sum = self.r.b.op(function.ty(value), Op::MulAdd, &operands);
                self.r.set(value, sum);
            }
            Stmt::For(ref it) if self.plain.is_none() && it.kind.is_sum() && !stmt.contains(&Stmt::writes) => {
                self.sum(stmt, it)
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Finisher<'a> {
    fn sum(&mut self, stmt: &'a Stmt, it: &'a For) {
        let (mut leads, mut plain) = (FxHashMap::default(), FxHashSet::default());
        it.body.yields.iter().for_each(|&total| *leads.entry(total).or_default() += 1);
        self.find_terms(&it.body, &mut leads, &mut plain);
        if plain.is_empty() {
            return self.copy(stmt);
        }
        self.plain = Some(plain);
        self.copy(stmt);
        let (totals, b) = (self.r.get_all(&it.results), &mut self.r.b);
        let is_spoiled = totals.iter().fold(b.bool(false), |any, &total| {
            let is_nan = b.compare(Compare::Ne, total, total);
            b.or(any, is_nan)
        });
        self.plain = Some(FxHashSet::default());
        let again = self.either(is_spoiled, true, |this, again| {
            if !again {
                return totals.clone();
            }
            this.copy(stmt);
            this.r.get_all(&it.results)
        });
        self.plain = None;
        for (n, &result) in it.results.iter().enumerate() {
            let is_nan = self.r.b.compare(Compare::Ne, totals[n], totals[n]);
            let total = self.r.b.select(is_nan, again[n], totals[n]);
            self.r.set(result, if totals.len() == 1 { again[0] } else { total });
        }
    }

    /// Finds the products whose only uses lead to a total, by operations that pass a NaN on. `leads` counts such uses.
    fn find_terms(&self, region: &Region, leads: &mut FxHashMap<Value, u32>, products: &mut FxHashSet<Value>) {
        for stmt in region.stmts.iter().rev() {
            let is_term = |value: &Value| leads.get(value) == Some(&self.uses[value.index()]);
            let own = Vec::from_iter((0..stmt.results().len()).filter(|&n| is_term(&stmt.results()[n])));
            match *stmt {
                _ if own.is_empty() => {}
                Stmt::Let(value) => {
                    let (op, args) = self.r.old.def(value);
                    let passed = match op {
                        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul) | Op::Mark(Mark::Product) => args,
                        Op::Unary(Unary::Neg) => args,
                        Op::Select => &args[1..],
                        _ => &[],
                    };
                    passed.iter().for_each(|&arg| *leads.entry(arg).or_default() += 1);
                    products.extend((*op == Op::Mark(Mark::Product)).then_some(value));
                }
                Stmt::For(ref it) if !it.kind.is_sum() => {}
                Stmt::If(_) | Stmt::For(_) => {
                    for inner in stmt.regions() {
                        own.iter().for_each(|&n| *leads.entry(inner.yields[n]).or_default() += 1);
                        self.find_terms(inner, leads, products);
                    }
                }
                _ => {}
            }
        }
    }
}
