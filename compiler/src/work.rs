//! Counts the arithmetic of one call, by running a copy of the kernel that keeps a tally.

use std::cell::UnsafeCell;

use kernelrt::{Arg, Backend, Options};

use crate::driver::Library;
use crate::ir::*;
use crate::load::Loaded;
use crate::optimise::remove_dead_code;
use crate::package::Error;

/// Operations on data, for one element each. A multiply-add is two, and what only finds an address is none.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// On 1, 2, 4 and 8 bytes.
    pub simple: [u64; 4],
    /// Divisions and square roots, on up to 4 bytes and on 8.
    pub divisions: [u64; 2],
}

/// The counts of [`Work`], in order.
type Tally = [u64; 6];

impl Work {
    /// Of a call that would succeed. It writes to the outputs, but not what the kernel would.
    pub fn of(library: &Library, kernel: &str, args: &[Arg], options: Options) -> Result<Work, Error> {
        let (tally, mut counting) = (UnsafeCell::new(Tally::default()), library.clone());
        for function in counting.functions.iter_mut().flatten() {
            *function = counter(function, tally.get().expose_provenance());
        }
        let loaded = Loaded::compiled("counting", &counting, Backend::Auto)?;
        loaded.call(kernel, args, options.threads(1)).map_err(Error::new)?;
        let [a, b, c, d, narrow, wide] = tally.into_inner();
        Ok(Work { simple: [a, b, c, d], divisions: [narrow, wide] })
    }
}

/// Unless the path taken depends on what the kernel stores, the copy stores nothing, and most of it then dies.
fn counter(function: &Function, tally: usize) -> Function {
    let build = |stores: bool| {
        let mut counter = Counter { r: Rewriter::new(function), is_data: function.data_values(), tally, stores };
        counter.count(&function.body, None);
        remove_dead_code(counter.run())
    };
    let lean = build(false);
    let is_input = |at: &Access| at.frozen && lean.owner(at.base).is_some_and(|owner| lean.local(owner).is_none());
    if lean.body.contains(&|stmt| matches!(stmt, Stmt::Load(_, at) if !is_input(at) && !is_tally(&lean, at))) {
        build(true)
    } else {
        lean
    }
}

fn is_tally(function: &Function, at: &Access) -> bool {
    function.as_view(at.base).is_some_and(|view| function.bits(view.address).is_some())
}

struct Counter<'a> {
    r: Rewriter<'a>,
    is_data: Vec<bool>,
    /// Its address.
    tally: usize,
    stores: bool,
}

builds!(Counter<'_>);

impl<'a> Rewrite<'a> for Counter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Store(..) | Stmt::Sort(..) if !self.stores => {}
            Stmt::If(it) => {
                let condition = self.r.get(it.condition);
                let results = self.either(condition, it.cold, |this, taken| {
                    let side = if taken { &it.then } else { &it.otherwise };
                    this.count(side, None);
                    this.region(side, &[])
                });
                self.r.set_all(&it.results, &results);
            }
            Stmt::For(it) => {
                let (start, end, inits) = (self.r.get(it.start), self.r.get(it.end), self.r.get_all(&it.inits));
                let length = self.r.b.sub(end, start);
                let length = self.r.b.with_constant(Binary::Add, length, it.step - 1);
                let turns = self.r.b.with_constant(Binary::Div, length, it.step);
                self.count(&it.body, Some(turns));
                // What a sum decides must not change, so one that keeps no tally inside keeps its order.
                let is_plain = it.kind.is_sum() && it.body.stmts.iter().all(|stmt| stmt.regions().next().is_none());
                let kind = if is_plain { self.r.kind(&it.kind) } else { it.kind.copy(Version::Main) };
                let body = |this: &mut Self, index, carried: &[Value]| this.iteration(it, index, carried);
                let results = self.for_nonempty((start, end, it.step), kind, &inits, body);
                self.r.set_all(&it.results, &results);
            }
            Stmt::While(it) => {
                self.copy_while(it, |this| this.count(&it.test, None), |this, _| this.count(&it.body, None))
            }
            _ => self.copy(stmt),
        }
    }
}

impl Counter<'_> {
    /// Adds a region's own operations to the tally, once or so many times.
    fn count(&mut self, region: &Region, times: Option<Value>) {
        let mut own = Tally::default();
        region.stmts.iter().for_each(|stmt| add(self.r.old, &self.is_data, stmt, &mut own));
        let b = &mut self.r.b;
        let (times, zero) = (times.unwrap_or(b.int(1)), b.int(0));
        for (n, count) in own.into_iter().enumerate().filter(|&(_, count)| count > 0) {
            let address = b.int((self.tally + n * size_of::<u64>()) as i64);
            let (cell, more) = (b.view(address, zero, &[], &[]), b.with_constant(Binary::Mul, times, count));
            let before = b.read(Scalar::I64, cell, &[]);
            let after = b.add(before, more);
            b.write(after, cell, &[]);
        }
    }
}

/// Counts a statement without its regions.
fn add(function: &Function, is_data: &[bool], stmt: &Stmt, tally: &mut Tally) {
    let (value, count) = match *stmt {
        Stmt::Store(value, Access { accumulates: Some(_), .. }) => {
            return tally[function.ty(value).size().ilog2() as usize] += 1;
        }
        Stmt::Let(value) if is_data[value.index()] => match function.def(value).0 {
            Op::Apply(routine) => {
                return add_usual(&routine.function, &routine.function.data_values(), &routine.function.body, tally);
            }
            Op::Unary(Unary::Sqrt) | Op::Binary(Binary::Div | Binary::Mod | Binary::Quotient)
                if function.ty(value).scalar.is_float() =>
            {
                return tally[4 + usize::from(function.ty(value).size() == 8)] += 1;
            }
            Op::Fma | Op::MulAdd => (value, 2),
            op => (value, op.slots().min(1).into()),
        },
        _ => return,
    };
    tally[function.widest_operand(value).size().ilog2() as usize] += count;
}

/// A maths function's branches are for rare arguments.
fn add_usual(function: &Function, is_data: &[bool], region: &Region, tally: &mut Tally) {
    for stmt in &region.stmts {
        add(function, is_data, stmt, tally);
        if let Some(side) = stmt.regions().min_by_key(|side| function.static_cost(side)).filter(|_| !stmt.is_loop()) {
            add_usual(function, is_data, side, tally);
        }
    }
}
