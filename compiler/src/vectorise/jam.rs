//! Runs a few iterations of a loop in step, through the loops inside it, as the plan says.
//!
//! Their totals are then in registers together, and the builder merges the loads that they share.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::optimise::Divergence;
use crate::remark::Decision;

pub(super) fn jam(function: &Function) -> Option<Function> {
    let has_work = function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if it.kind.plan.in_step.is_some()));
    has_work.then(|| Jammer { r: Rewriter::new(function), copies: Vec::new() }.run())
}

struct Jammer<'a> {
    r: Rewriter<'a>,
    /// For each of the iterations, its values.
    copies: Vec<FxHashMap<Value, Value>>,
}

builds!(Jammer<'_>);

impl<'a> Rewrite<'a> for Jammer<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let Some(count) = it.kind.plan.in_step.filter(|_| self.copies.is_empty()) else { return self.copy(stmt) };
        // In the calls where the loop has the lanes, those hold its iterations.
        let when = if let Some(Lanes::Fitting { when: Some(when) }) = it.kind.plan.lanes {
            self.r.get(when)
        } else {
            self.r.b.bool(false)
        };
        self.either(when, false, |this, has_lanes| {
            if has_lanes {
                this.copy(stmt)
            } else {
                this.groups(it, count)
            }
            Values::new()
        });
    }
}

impl<'a> Jammer<'a> {
    fn groups(&mut self, it: &'a For, count: u16) {
        let (start, end) = (self.r.get(it.start), self.r.get(it.end));
        let kind = it.kind.clone().with_plan(Plan { threads: it.kind.plan.threads, ..Plan::default() });
        let (divergence, b) = (Divergence::of(self.r.old, it), &mut self.r.b);
        let group = |this: &mut Self, first: Value| {
            let index = |n| FxHashMap::from_iter([(it.index(), this.r.b.with_constant(Binary::Add, first, n))]);
            this.copies = (0..count).map(index).collect();
            this.in_step(&it.body, &divergence);
            this.copies.clear();
            Values::new()
        };
        if self.r.old.trips(it) == Some(count.into()) && kind.plan.threads.is_none() {
            return drop(group(self, start));
        }
        b.remark(it.kind.span, Decision::InStep(count));
        let (zero, size, length) = (b.int(0), b.int(count.into()), b.sub(end, start));
        let past = b.with_constant(Binary::Add, length, 1);
        let groups = b.pieces(past, size);
        let groups = b.with_constant(Binary::Sub, groups, 1);
        self.for_each((zero, groups, 1), kind, &[], |this, n, _| {
            let first = this.r.b.offset(start, &[n], &[size]);
            group(this, first)
        });
        let (rest, kind) = (self.r.b.offset(start, &[groups], &[size]), it.kind.copy(Version::Leftover));
        self.for_each((rest, end, 1), kind, &[], |this, index, _| this.iteration(it, index, &[]));
    }

    /// Each iteration's copies of some values, one iteration after another.
    fn all(&mut self, values: &[Value]) -> Values {
        let pairs = self.copies.iter().flat_map(|copy| values.iter().map(move |value| (copy.get(value), *value)));
        pairs.map(|(own, value)| own.copied().unwrap_or_else(|| self.r.get(value))).collect()
    }

    fn bind(&mut self, values: &[Value], all: &[Value]) {
        for (copy, own) in self.copies.iter_mut().zip(all.chunks(values.len().max(1))) {
            copy.extend(values.iter().copied().zip(own.iter().copied()));
        }
    }

    fn in_step(&mut self, region: &'a Region, divergence: &Divergence<'_>) -> Values {
        let is_shared = |stmt: &Stmt| match stmt {
            Stmt::If(_) | Stmt::For(_) => stmt.controls(self.r.old).iter().all(|&control| !divergence.varies(control)),
            _ => false,
        };
        for stmts in Vec::from_iter(
            region.stmts.chunk_by(|a, b| !is_shared(a) && !is_shared(b)).map(|it| (is_shared(&it[0]), it)),
        ) {
            self.r.b.place = self.r.old.place(&stmts.1[0]);
            let results = match stmts {
                (true, [Stmt::If(it)]) => {
                    let condition = self.all(&[it.condition])[0];
                    self.either(condition, it.cold, |this, taken| {
                        this.in_step(if taken { &it.then } else { &it.otherwise }, divergence)
                    })
                }
                (true, [Stmt::For(it)]) => {
                    let (bounds, inits) = (self.all(&[it.start, it.end]), self.all(&it.inits));
                    let mut kind = it.kind.clone().map_conditions(|condition| self.all(&[condition])[0]);
                    if let Construct::Reduce { combine, .. } = &mut kind.construct {
                        *combine = combine.repeat(self.copies.len());
                    }
                    self.for_nonempty((bounds[0], bounds[1], it.step), kind, &inits, |this, index, carried| {
                        this.bind(&[it.index()], &vec![index; this.copies.len()]);
                        this.bind(it.carried(), carried);
                        this.in_step(&it.body, divergence)
                    })
                }
                (_, stmts) => self.one_by_one(stmts),
            };
            self.bind(&Values::from_iter(stmts.1.iter().flat_map(Stmt::results).copied()), &results);
        }
        self.all(&region.yields)
    }

    /// Copies statements for one iteration after another, which keeps few values alive at once.
    fn one_by_one(&mut self, stmts: &'a [Stmt]) -> Values {
        let function = self.r.old;
        let used = function.captures(&Region { stmts: stmts.to_vec(), ..Region::default() });
        let (all, mut results) = (self.all(&used), Values::new());
        // The builder merges only frozen loads, but here no others can change either.
        let (is_still, mut loads) = (!stmts.iter().any(|stmt| stmt.contains(&Stmt::writes)), FxHashMap::default());
        for n in 0..self.copies.len() {
            self.r.set_all(&used, &all[n * used.len()..]);
            for stmt in stmts {
                self.r.b.place = function.place(stmt);
                if let Stmt::Load(value, at) = stmt {
                    let at = self.r.access(at);
                    let offset = multiplied_out(&mut self.r.b, at.offset);
                    let (ty, at) = (function.ty(*value), Access { offset, ..at });
                    let known = loads.get(&(ty, at)).copied().filter(|_| is_still);
                    let loaded = known.unwrap_or_else(|| self.r.b.load(ty, at));
                    loads.insert((ty, at), loaded);
                    self.r.set(*value, loaded);
                } else {
                    self.copy(stmt);
                }
                results.extend(self.r.get_all(stmt.results()));
            }
        }
        results
    }
}

/// An offset with `(i + 1) * step` as `i * step + step`, so that equal addresses are the same value.
fn multiplied_out(b: &mut Builder, offset: Value) -> Value {
    let mut form = Linear::wrapping(b, offset);
    for (atom, _) in form.terms.clone() {
        let (Op::Binary(Binary::Mul), &[x, y]) = b.def(atom) else { continue };
        for (position, step) in [(x, y), (y, x)] {
            if let (Op::Binary(Binary::Add), &[index, distance]) = b.def(position)
                && let Some(distance @ -64..=64) = b.integer(distance)
            {
                form = form.substitute(atom, &Linear::atom(b.mul(index, step)).plus(distance, &Linear::atom(step)));
                break;
            }
        }
    }
    form.build(b)
}
