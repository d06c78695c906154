//! Removes what no effect depends on, carried values and whole loops included.

use crate::ir::{Construct, Function, Region, Stmt, Value, Values};

pub(crate) fn remove_dead_code(mut function: Function) -> Function {
    let mut marker = Marker { function: &function, live: vec![false; function.value_count()], again: true };
    while std::mem::take(&mut marker.again) {
        marker.region(&function.body);
    }
    let live = marker.live;
    sweep(&mut function.body, &live);
    function
}

struct Marker<'a> {
    function: &'a Function,
    live: Vec<bool>,
    /// A loop turned out to need more of its body than was marked.
    again: bool,
}

impl Marker<'_> {
    fn is_live(&self, value: Value) -> bool {
        self.live[value.index()]
    }

    fn mark(&mut self, value: Value) -> bool {
        !std::mem::replace(&mut self.live[value.index()], true)
    }

    /// Marks what a region needs, and says whether it has anything that is needed.
    fn region(&mut self, region: &Region) -> bool {
        region.stmts.iter().rev().fold(false, |is_needed, stmt| self.stmt(stmt) | is_needed)
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        if let Stmt::Let(value) = *stmt {
            let operands = if self.is_live(value) { self.function.def(value).1 } else { &[] };
            operands.iter().for_each(|&operand| _ = self.mark(operand));
            return self.is_live(value);
        }
        let mut is_needed = stmt.has_effect() || stmt.results().iter().any(|&result| self.is_live(result));
        match stmt {
            Stmt::If(it) => {
                for (n, &result) in it.results.iter().enumerate() {
                    if self.is_live(result) {
                        self.mark(it.then.yields[n]);
                        self.mark(it.otherwise.yields[n]);
                    }
                }
                is_needed |= self.region(&it.then) | self.region(&it.otherwise);
            }
            Stmt::For(it) => {
                self.carry(&it.inits, it.carried(), &it.body.yields, &it.results);
                is_needed |= self.region(&it.body);
                self.again |= self.carry(&it.inits, it.carried(), &it.body.yields, &it.results);
            }
            Stmt::While(it) => {
                self.carry(&it.inits, &it.test.params, &it.body.yields, &it.results);
                is_needed |= self.region(&it.body) || it.test.contains(&Stmt::has_effect);
                if is_needed {
                    self.mark(it.test.yields[0]);
                    self.region(&it.test);
                }
                self.again |= self.carry(&it.inits, &it.test.params, &it.body.yields, &it.results);
            }
            Stmt::Parallel(it) => is_needed |= self.region(&it.body),
            _ => {}
        }
        if is_needed {
            stmt.controls(self.function).into_iter().for_each(|operand| _ = self.mark(operand));
        }
        is_needed
    }

    /// Marks the carried values that are needed, and says whether that needs anything new of the body.
    fn carry(&mut self, inits: &[Value], params: &[Value], yields: &[Value], results: &[Value]) -> bool {
        let mut is_new = false;
        for n in 0..inits.len() {
            if self.is_live(params[n]) || self.is_live(results[n]) {
                self.mark(params[n]);
                self.mark(inits[n]);
                is_new |= self.mark(yields[n]);
            }
        }
        is_new
    }
}

fn sweep(region: &mut Region, live: &[bool]) {
    let liveness = |values: &[Value]| -> Vec<bool> { values.iter().map(|value| live[value.index()]).collect() };
    region.stmts.retain_mut(|stmt| {
        stmt.regions_mut().for_each(|inner| sweep(inner, live));
        match stmt {
            Stmt::Let(value) => return live[value.index()],
            Stmt::If(it) => {
                keep(&liveness(&it.results), [&mut it.results, &mut it.then.yields, &mut it.otherwise.yields])
            }
            Stmt::For(it) => {
                let kept = liveness(it.carried());
                if let Construct::Reduce { combine, .. } = &mut it.kind.construct {
                    let mut flags = kept.iter();
                    combine.retain(|_| flags.next() == Some(&true));
                    if combine.is_empty() {
                        it.kind.construct = Construct::Map { guard: None };
                    }
                }
                keep(&[&[true], &kept[..]].concat(), [&mut it.body.params]);
                keep(&kept, [&mut it.inits, &mut it.body.yields, &mut it.results]);
            }
            Stmt::While(it) => keep(
                &liveness(&it.test.params),
                [&mut it.inits, &mut it.test.params, &mut it.body.yields, &mut it.results],
            ),
            _ => {}
        }
        stmt.has_effect()
            || stmt.results().iter().any(|result| live[result.index()])
            || stmt.regions().any(|inner| !inner.stmts.is_empty())
    });
}

/// Keeps the same positions of each list.
fn keep<const N: usize>(kept: &[bool], lists: [&mut Values; N]) {
    for list in lists {
        let mut flags = kept.iter();
        list.retain(|_| flags.next() == Some(&true));
    }
}
