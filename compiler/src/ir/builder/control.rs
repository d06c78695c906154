//! Builds branches and loops.

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::ScopeKind;
use super::foresee::foresee;
use crate::ir::*;

/// A branch whose sides together cost no more than this becomes selects.
const SPECULATED_COST: u32 = 12;

/// Control flow, for anything that holds a [`Builder`] and needs the rest of itself inside the regions.
pub(crate) trait Build: Sized {
    fn b(&mut self) -> &mut Builder;

    /// A branch whose two sides come from one closure, which is told which to build.
    fn either(&mut self, condition: Value, cold: bool, mut side: impl FnMut(&mut Self, bool) -> Values) -> Values {
        if let Some(bits) = self.b().bits(condition) {
            return side(self, bits != 0);
        }
        let [then, otherwise] = [true, false].map(|taken| {
            self.b().open(ScopeKind::Branch, []);
            let yields = side(self, taken);
            self.b().close(yields)
        });
        self.b().branch(condition, then, otherwise, cold)
    }

    /// What `then` yields if the condition holds, and otherwise `defaults`.
    fn when(&mut self, condition: Value, defaults: &[Value], mut then: impl FnMut(&mut Self) -> Values) -> Values {
        self.either(condition, false, |this, taken| if taken { then(this) } else { defaults.into() })
    }

    /// Something that seldom happens and yields nothing.
    fn rarely(&mut self, condition: Value, mut then: impl FnMut(&mut Self)) {
        self.either(condition, true, |this, taken| {
            if taken {
                then(this);
            }
            Values::new()
        });
    }

    /// What `build` yields, without its effects. None for each value that depends on more than pure operations.
    fn without_effects(&mut self, build: impl FnOnce(&mut Self) -> Values) -> Vec<Option<Foreseen>> {
        let outer_loops = std::mem::take(&mut self.b().loops);
        let had_check = self.b().scopes.last().is_some_and(|scope| scope.has_check);
        self.b().open(ScopeKind::Branch, []);
        let yields = build(self);
        let b = self.b();
        let region = b.close(yields);
        let depth = b.depth();
        (b.loops, b.scopes[depth].has_check) = (outer_loops, had_check);
        foresee(b, &region)
    }

    /// A loop that carries nothing, over `start..end`, which is not empty.
    fn each(&mut self, (start, end): (Value, Value), kind: LoopKind, body: impl FnOnce(&mut Self, Value)) {
        self.for_nonempty((start, end, 1), kind, &[], |this, index, _| {
            body(this, index);
            Values::new()
        });
    }

    /// Something that yields nothing, if the condition holds.
    fn only_if(&mut self, condition: Value, mut then: impl FnMut(&mut Self)) {
        self.when(condition, &[], |this| {
            then(this);
            Values::new()
        });
    }

    /// A loop over a range that may be empty.
    fn for_each(
        &mut self,
        range: (Value, Value, i64),
        kind: LoopKind,
        inits: &[Value],
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let runs = self.b().compare(Compare::Lt, range.0, range.1);
        self.when(runs, inits, |this| this.for_nonempty(range, kind.clone(), inits, &mut body))
    }

    /// A loop over a range that is known not to be empty.
    fn for_nonempty(
        &mut self,
        (start, end, step): (Value, Value, i64),
        mut kind: LoopKind,
        inits: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let b = self.b();
        let is_once = b.integer(end).zip(b.integer(start)).is_some_and(|(end, start)| end - start <= step.into());
        if is_once && !kind.is_free() && !kind.is_outer {
            return body(self, start, inits);
        }
        let types: Vec<Type> = [start].iter().chain(inits).map(|&value| b.ty(value)).collect();
        let params = b.open(ScopeKind::Loop, types);
        let yields = body(self, params[0], &params[1..]);
        let b = self.b();
        if b.scopes[b.depth()].has_print && !kind.is_sum() {
            kind = kind.copy(kind.version);
        }
        let body = b.close(yields);
        let depth = b.place_for(&[&[start, end], inits].concat(), &[&body]);
        let results = b.results_like(inits, depth);
        let it = For { start, end, step, inits: inits.into(), body, results: results.clone(), kind };
        b.scopes[depth].region.stmts.push(Stmt::For(it));
        results
    }

    fn while_loop(
        &mut self,
        kind: impl Into<WhileKind>,
        inits: &[Value],
        test: impl FnOnce(&mut Self, &[Value]) -> Value,
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let b = self.b();
        let types: Vec<Type> = inits.iter().map(|&value| b.ty(value)).collect();
        let params = b.open(ScopeKind::Loop, types);
        let condition = test(self, &params);
        self.b().open(ScopeKind::Branch, []);
        let yields = body(self, &params);
        let b = self.b();
        let (body, test) = (b.close(yields), b.close(smallvec![condition]));
        let results = b.results_like(inits, b.depth());
        b.push(Stmt::While(While { inits: inits.into(), test, body, results: results.clone(), kind: kind.into() }));
        results
    }

    fn parallel(&mut self, count: Value, cost: Value, body: impl FnOnce(&mut Self, Value, Value)) {
        // What a task can compute for itself need not be passed to it.
        let outer_loops = std::mem::take(&mut self.b().loops);
        let params = self.b().open(ScopeKind::Branch, [Scalar::I64.into(); 2]);
        body(self, params[0], params[1]);
        let b = self.b();
        let body = b.close(smallvec![]);
        b.loops = outer_loops;
        b.push(Stmt::Parallel(Parallel { count, cost, body, span: b.place }));
    }
}

impl Build for Builder {
    fn b(&mut self) -> &mut Builder {
        self
    }
}

impl Builder {
    /// The scope for a branch or a counted loop. One that only reads what cannot change moves like a load.
    fn place_for(&self, operands: &[Value], regions: &[&Region]) -> usize {
        let is_bound = |stmt: &Stmt| {
            !matches!(stmt, Stmt::Let(_) | Stmt::If(_) | Stmt::For(_) | Stmt::Load(_, Access { frozen: true, .. }))
        };
        let depth = self.depth();
        if self.scopes[depth].has_check
            || self.outside_this_loop(operands.iter().copied()) == depth
            || regions.iter().any(|region| region.contains(&is_bound))
        {
            return depth;
        }
        self.outside_this_loop(regions.iter().flat_map(|region| self.captures(region)))
    }

    fn branch(&mut self, condition: Value, mut then: Region, mut otherwise: Region, cold: bool) -> Values {
        let stmts = || then.stmts.iter().chain(&otherwise.stmts);
        let is_pure = stmts().all(|stmt| matches!(stmt, Stmt::Let(_)));
        let has_vectors = then.yields.iter().any(|&value| self.ty(value).is_vector());
        if is_pure && !cold && !has_vectors && stmts().map(|stmt| self.cost(stmt)).sum::<u32>() <= SPECULATED_COST {
            let (then, otherwise) = (self.speculate(&then), self.speculate(&otherwise));
            return then.into_iter().zip(otherwise).map(|(a, b)| self.select(condition, a, b)).collect();
        }
        let mut depth = self.place_for(&[condition], &[&then, &otherwise]);
        if is_pure && !self.loops.is_empty() {
            depth = self.outside_loops(&[self.captures(&then), self.captures(&otherwise), vec![condition]].concat());
        }
        let (mut merged, mut results) = (Values::new(), Values::new());
        let pairs = std::mem::take(&mut then.yields).into_iter().zip(std::mem::take(&mut otherwise.yields));
        for (a, b) in pairs {
            if a == b {
                merged.push(a);
            } else {
                then.yields.push(a);
                otherwise.yields.push(b);
                results.push(self.opaque(self.ty(a), depth));
                merged.extend(results.last().copied());
            }
        }
        self.scopes[depth].region.stmts.push(Stmt::If(If {
            condition,
            then,
            otherwise,
            results,
            cold,
            span: self.place,
        }));
        merged
    }

    /// Repeats a closed region of pure operations here.
    fn speculate(&mut self, region: &Region) -> Values {
        let (mut moved, place) = (FxHashMap::default(), self.place);
        for &value in region.stmts.iter().flat_map(Stmt::results) {
            let ValueData { ty, op, args } = self.values[value.index()].clone();
            let args: Values = args.iter().map(|arg| *moved.get(arg).unwrap_or(arg)).collect();
            self.place = self.places[value.index()];
            moved.insert(value, self.op(ty, op, &args));
        }
        self.place = place;
        region.yields.iter().map(|value| *moved.get(value).unwrap_or(value)).collect()
    }
}
