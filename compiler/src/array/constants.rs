//! Runs at compile time the statements that depend on nothing that a call brings. Their results become constants, and
//! their arrays tables.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::touches;
use crate::ir::*;
use crate::limits::{COMPUTED_ELEMENTS, COMPUTED_STATEMENTS};
use crate::policy::{Chooser, Optimisation};
use crate::remark::Storage;
use crate::stack::deeper;

/// The statements that can run now.
#[derive(Default)]
pub(super) struct Known<'a> {
    stmts: Vec<&'a Stmt>,
    /// What they define.
    values: FxHashSet<Value>,
    /// The values among those that other statements use.
    wanted: FxHashSet<Value>,
    /// Local arrays that another statement writes, or reads before they are complete.
    spoiled: FxHashSet<Value>,
    locals: FxHashSet<Value>,
}

impl<'a> Known<'a> {
    pub fn of(function: &'a Function) -> Known<'a> {
        let mut known = Known::default();
        if !function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if function.trips(it).is_some())) {
            return known;
        }
        known.locals = function.unaddressed_locals();
        loop {
            let spoiled = known.spoiled.len();
            known.region(function, &function.body);
            if known.spoiled.len() == spoiled {
                return known;
            }
            known = Known { spoiled: known.spoiled, locals: known.locals, ..Known::default() };
        }
    }

    pub fn is_table(&self, array: Value) -> bool {
        self.wanted.contains(&array)
    }

    fn region(&mut self, function: &'a Function, region: &'a Region) {
        let mut is_reached = true;
        for stmt in &region.stmts {
            is_reached &= !matches!(stmt, Stmt::Check(check) if function.bits(check.ok).is_some());
            let is_known = is_reached && self.can_run(function, stmt);
            for store in touches(std::slice::from_ref(stmt)).iter().filter(|touch| touch.is_store) {
                let array = store.at.base;
                if self.values.contains(&array) && (!is_known || self.wanted.contains(&array)) {
                    self.spoiled.insert(array);
                }
            }
            if is_known {
                self.stmts.push(stmt);
                self.values.extend(stmt.results());
                continue;
            }
            self.want(&stmt.operands(function));
            for inner in stmt.regions() {
                if is_reached {
                    deeper(|| self.region(function, inner));
                }
                self.want(&if is_reached { inner.yields.to_vec() } else { function.captures(inner) });
            }
        }
    }

    fn want(&mut self, values: &[Value]) {
        self.wanted.extend(values.iter().filter(|value| self.values.contains(value)));
    }

    fn can_run(&self, function: &Function, stmt: &Stmt) -> bool {
        let has = |values: &[Value]| values.iter().all(|&it| function.bits(it).is_some() || self.values.contains(&it));
        let is_private = |stmt: &Stmt| match stmt {
            Stmt::Let(value) => !matches!(function.def(*value).0, Op::Argument(_) | Op::Dimension(_) | Op::Step { .. }),
            Stmt::Local(array) => {
                let is_small = function.element_count(*array).is_some_and(|count| count <= COMPUTED_ELEMENTS);
                is_small && self.locals.contains(array) && !self.spoiled.contains(array)
            }
            // A result must not be an address, which would mean nothing to a call.
            Stmt::If(_) | Stmt::For(_) | Stmt::While(_) => {
                let mut passed = stmt.regions().flat_map(|inner| inner.yields.clone()).chain(stmt.operands(function));
                passed.all(|value| function.owner(value).is_none())
            }
            _ => !matches!(stmt, Stmt::Call { .. }),
        };
        let is_brief =
            |inner| function.typical_work(inner) * function.typical_turns(stmt) <= COMPUTED_STATEMENTS as f64;
        has(&stmt.operands(function))
            && !stmt.contains(&|stmt| !is_private(stmt))
            && has(&function.inputs(stmt))
            && stmt.regions().all(is_brief)
    }
}

/// None if there is nothing to fold, or if it fails or takes too long. The call then does what it must.
pub(super) fn fold(function: &Function) -> Option<Function> {
    let known = Known::of(function);
    if !known.stmts.iter().any(|stmt| stmt.contains(&Stmt::is_loop))
        || !Chooser::of(function).wants(Optimisation::Table, true)
    {
        return None;
    }
    // Pure operations are kept, and fold by themselves.
    let results = known.stmts.iter().filter(|stmt| !matches!(stmt, Stmt::Let(_))).flat_map(|stmt| stmt.results());
    let (mut r, mut places, mut size) = (Rewriter::new(function), FxHashMap::default(), 0);
    known.stmts.iter().for_each(|stmt| r.copy(stmt));
    let address = r.b.op(Scalar::I64, Op::Argument(0), &[]);
    for &old in results.filter(|&result| function.local(*result).is_none() || known.is_table(*result)) {
        let (value, first) = (r.get(old), r.b.int(size as i64));
        let bytes = match function.local(old) {
            Some((local, _)) => copy_out(&mut r.b, value, address, first) * local.element.size() as usize,
            None => {
                let place = r.b.view(address, first, &[], &[]);
                r.b.write(value, place, &[]);
                8
            }
        };
        places.insert(old, size..size + bytes);
        size += bytes;
    }
    let mut bytes = vec![0; size];
    // SAFETY: known statements use no argument, and each result was given its own part of `bytes`.
    unsafe { evaluate_into(&r.b.finish(), &mut bytes, COMPUTED_STATEMENTS) }.then_some(())?;
    let known = known.stmts.into_iter().map(std::ptr::from_ref).collect();
    let results = places.into_iter().map(|(value, place)| (value, &bytes[place])).collect();
    Some(Folder { r: Rewriter::new(function), known, results }.run())
}

/// Copies a local array to memory in C order, and gives the number of its elements.
fn copy_out(b: &mut Builder, array: Value, address: Value, first: Value) -> usize {
    let (element, count) = (b.local_element(array), b.element_count(array).expect("its shape is constant"));
    let (zero, end, stride) = (b.int(0), b.int(count as i64), b.int(element.size().into()));
    let [from, to] =
        [(array, zero), (address, first)].map(|(address, first)| b.view(address, first, &[end], &[stride]));
    b.for_each((zero, end, 1), LoopKind::map(b.place), &[], |b, index, _| {
        let value = b.read(element, from, &[index]);
        b.write(value, to, &[index]);
        Values::new()
    });
    count as usize
}

struct Folder<'a> {
    r: Rewriter<'a>,
    known: FxHashSet<*const Stmt>,
    results: FxHashMap<Value, &'a [u8]>,
}

builds!(Folder<'_>);

impl<'a> Rewrite<'a> for Folder<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Load(value, at)
                if !self.known.contains(&std::ptr::from_ref(stmt)) && self.results.contains_key(&at.base) =>
            {
                let at = Access { frozen: true, ..self.r.access(at) };
                let loaded = self.r.b.load(self.r.old.ty(*value), at);
                self.r.set(*value, loaded);
            }
            _ if matches!(stmt, Stmt::Let(_)) || !self.known.contains(&std::ptr::from_ref(stmt)) => self.copy(stmt),
            _ => stmt.results().iter().for_each(|&result| self.replace(result)),
        }
    }
}

impl Folder<'_> {
    fn replace(&mut self, old: Value) {
        let (function, r) = (self.r.old, &mut self.r);
        let new = match (function.local(old), self.results.get(&old)) {
            (Some((local, shape)), Some(&bytes)) => {
                r.remark_on(old, Storage::Table);
                let (address, shape) = (r.b.op(Scalar::I64, Op::Table(bytes.into()), &[]), r.get_all(shape));
                let (first, strides) = (r.b.int(0), r.b.dense_strides(local.element.size(), &shape));
                r.b.view(address, first, &shape, &strides)
            }
            (None, Some(&bytes)) => {
                r.b.constant(function.ty(old), u64::from_le_bytes(bytes.try_into().expect("it has 8")))
            }
            (_, None) => return,
        };
        r.set(old, new);
    }
}
