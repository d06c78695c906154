//! Runs a few iterations of a loop in step, through the vector loop inside it, so that they share their loads.
//!
//! This is register tiling. The rows of a matrix product then share each vector of the right operand, and the rows of a
//! stencil share the rows between them. The iterations are independent, so no result changes.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::optimise::Divergence;
use crate::target::Target;

/// A larger body gains little, and would be copied too often.
const LARGEST_BODY: u32 = 200;

pub(super) fn jam(function: &Function, target: Target) -> Function {
    Jammer { r: Rewriter::new(function), target, copies: Vec::new() }.run()
}

struct Jammer<'a> {
    r: Rewriter<'a>,
    target: Target,
    /// For each of the iterations, its values.
    copies: Vec<FxHashMap<Value, Value>>,
}

impl Build for Jammer<'_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.r.b
    }
}

impl<'a> Rewrite<'a> for Jammer<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.r
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let Some((count, divergence)) = self.factor(it) else { return self.copy(stmt) };
        let (start, end, kind) = (self.r.get(it.start), self.r.get(it.end), self.r.kind(&it.kind));
        let b = &mut self.r.b;
        let (zero, length) = (b.int(0), b.sub(end, start));
        let groups = b.with_constant(Binary::Shr, length, count.ilog2());
        let first_of = |b: &mut Builder, group| {
            let skipped = b.with_constant(Binary::Mul, group, count);
            b.add(start, skipped)
        };
        self.for_each((zero, groups, 1), kind, &[], |this, group, _| {
            let first = first_of(&mut this.r.b, group);
            let index = |n| FxHashMap::from_iter([(it.index(), this.r.b.with_constant(Binary::Add, first, n))]);
            this.copies = (0..count).map(index).collect();
            this.in_step(&it.body, &divergence)
        });
        self.copies.clear();
        let (rest, kind) = (first_of(&mut self.r.b, groups), it.kind.copy(Version::Leftover));
        self.for_each((rest, end, 1), kind, &[], |this, index, _| this.iteration(it, index, &[]));
    }
}

fn has_lanes(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::For(For { kind: LoopKind { free: Some(Free { lanes: true, .. }), .. }, .. }))
}

impl<'a> Jammer<'a> {
    /// How many iterations of a loop to run in step, if that shares loads.
    fn factor(&self, it: &'a For) -> Option<(u32, Divergence<'a>)> {
        let function = self.r.old;
        let is_candidate = self.copies.is_empty()
            && it.kind.free.as_ref().is_some_and(|free| !free.lanes && free.combine.is_empty())
            && matches!(it.kind.origin, Origin::Array | Origin::Statement)
            && function.static_cost(&it.body) <= LARGEST_BODY;
        let divergence = is_candidate.then(|| Divergence::of(function, it))?;
        let (mut suits, mut shares, mut has_stripes) = (it.body.contains(&has_lanes), false, false);
        let mut bases = Vec::new();
        it.body.walk(&mut |stmt| match stmt {
            Stmt::Scratch { .. } => suits = false,
            Stmt::Load(_, at) if at.frozen && divergence.varies(at.offset) => bases.push(at.base),
            Stmt::For(inner) => {
                let is_shared =
                    |stmt: &Stmt| matches!(stmt, Stmt::Load(value, at) if at.frozen && !divergence.varies(*value));
                // The loop to run in step is the nearest one around the lanes.
                let is_nearer = !has_lanes(stmt) && inner.inits.is_empty() && inner.body.contains(&has_lanes);
                suits &= !(is_nearer || divergence.varies(inner.start) || divergence.varies(inner.end));
                shares |= !inner.inits.is_empty() && inner.body.contains(&is_shared);
                has_stripes |= inner.kind.free.as_ref().is_some_and(|free| free.stripes > 1);
            }
            _ => {}
        });
        let is_stencil = bases.iter().any(|base| bases.iter().filter(|other| *other == base).count() >= 3);
        (suits && (shares || is_stencil))
            .then_some((if has_stripes && self.target.registers() < 32 { 2 } else { 4 }, divergence))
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
        for stmt in &region.stmts {
            self.r.b.place = self.r.old.place(stmt);
            let results = match stmt {
                Stmt::If(it) if !divergence.varies(it.condition) => {
                    let condition = self.all(&[it.condition])[0];
                    self.either(condition, it.cold, |this, taken| {
                        this.in_step(if taken { &it.then } else { &it.otherwise }, divergence)
                    })
                }
                Stmt::For(it) => {
                    let (bounds, inits, mut kind) =
                        (self.all(&[it.start, it.end]), self.all(&it.inits), it.kind.clone());
                    kind.free.iter_mut().for_each(|free| free.combine = free.combine.repeat(self.copies.len()));
                    self.for_nonempty((bounds[0], bounds[1], it.step), kind, &inits, |this, index, carried| {
                        this.bind(&[it.index()], &vec![index; this.copies.len()]);
                        this.bind(it.carried(), carried);
                        this.in_step(&it.body, divergence)
                    })
                }
                _ => self.one_by_one(stmt),
            };
            self.bind(stmt.results(), &results);
        }
        self.all(&region.yields)
    }

    /// Copies a statement for each iteration. The builder merges the copies that come out the same.
    fn one_by_one(&mut self, stmt: &'a Stmt) -> Values {
        let function = self.r.old;
        let used = function.captures(&Region { stmts: vec![stmt.clone()], ..Region::default() });
        let (all, mut results) = (self.all(&used), Values::new());
        for n in 0..self.copies.len() {
            self.r.set_all(&used, &all[n * used.len()..]);
            if let Stmt::Load(value, at) = stmt {
                let at = self.r.access(at);
                let offset = multiplied_out(&mut self.r.b, at.offset);
                results.push(self.r.b.load(function.ty(*value), Access { offset, ..at }));
            } else {
                self.copy(stmt);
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
