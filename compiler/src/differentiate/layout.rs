//! Where statements and values stand in a function, and which values can be computed sooner than they are.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::stack::deeper;

/// A statement comes before those in its regions, and a region's parameters stand where its statement does.
pub(super) type Position = u32;

pub(super) struct Layout {
    stmts: FxHashMap<*const Stmt, Position>,
    values: Vec<Position>,
    /// For each value, the last position of anything but a pure operation that it is made from.
    ready: Vec<Position>,
}

impl Layout {
    pub fn of(function: &Function) -> Layout {
        let none = vec![0; function.value_count()];
        let mut layout = Layout { stmts: FxHashMap::default(), values: none.clone(), ready: none };
        function.body.walk(&mut |stmt| {
            let here = layout.stmts.len() as Position + 1;
            layout.stmts.insert(stmt, here);
            for value in stmt.results().iter().chain(stmt.regions().flat_map(|inner| &inner.params)) {
                let operands = function.def(*value).1.iter().map(|operand| layout.ready[operand.index()]);
                let ready = if let Stmt::Let(_) = stmt { operands.max().unwrap_or(0) } else { here };
                (layout.values[value.index()], layout.ready[value.index()]) = (here, ready);
            }
        });
        layout
    }

    pub fn position(&self, stmt: &Stmt) -> Position {
        self.stmts[&std::ptr::from_ref(stmt)]
    }

    /// Whether a value that is used in a statement, or later in its region, exists before it.
    pub fn precedes(&self, value: Value, stmt: &Stmt) -> bool {
        self.values[value.index()] < self.position(stmt)
    }

    /// Whether such values can be computed before it.
    pub fn can_foresee(&self, values: &[Value], stmt: &Stmt) -> bool {
        values.iter().all(|value| self.ready[value.index()] < self.position(stmt))
    }

    /// Computes one of them, for a rewriter that has come to the statement.
    pub fn foresee(&self, r: &mut Rewriter<'_>, value: Value, stmt: &Stmt) -> Value {
        self.compute(r, value, stmt, &mut FxHashMap::default())
    }

    fn compute(&self, r: &mut Rewriter<'_>, value: Value, stmt: &Stmt, done: &mut FxHashMap<Value, Value>) -> Value {
        if self.precedes(value, stmt) {
            return r.get(value);
        }
        if let Some(&copy) = done.get(&value) {
            return copy;
        }
        let (op, args) = r.old.def(value);
        let args = Values::from_iter(args.iter().map(|&arg| deeper(|| self.compute(r, arg, stmt, done))));
        *done.entry(value).or_insert(r.b.op(r.old.ty(value), op.clone(), &args))
    }

    /// A size, which may be negative on a path that is not taken.
    pub fn foresee_size(&self, r: &mut Rewriter<'_>, size: Value, stmt: &Stmt) -> Value {
        let size = self.foresee(r, size, stmt);
        if matches!(r.b.def(size).0, Op::Dimension(_)) { size } else { r.b.with_constant(Binary::Max, size, 0) }
    }

    pub fn foresee_trips(&self, r: &mut Rewriter<'_>, it: &For, stmt: &Stmt) -> Value {
        let [start, end] = [it.start, it.end].map(|bound| self.foresee(r, bound, stmt));
        let trips = r.b.sub(end, start);
        r.b.with_constant(Binary::Max, trips, 0)
    }
}

/// How many turns each of some loops has done.
pub(super) fn turns(r: &mut Rewriter<'_>, loops: &[&For]) -> Values {
    let turn = |it: &&For| {
        let (index, start) = (r.get(it.index()), r.get(it.start));
        r.b.sub(index, start)
    };
    loops.iter().map(turn).collect()
}

pub(super) fn as_for(stmt: &Stmt) -> Option<&For> {
    if let Stmt::For(it) = stmt { Some(it) } else { None }
}

/// Whether running a statement again would cost more than keeping what it gives. A short loop is unrolled.
pub(super) fn has_long_loop(function: &Function, stmt: &Stmt) -> bool {
    stmt.contains(&|stmt| stmt.is_loop() && as_for(stmt).is_none_or(|it| is_long(function, it)))
}

pub(super) fn is_long(function: &Function, it: &For) -> bool {
    function.trips(it).is_none_or(|trips| trips > SHORT_LINE.into())
}

/// A local array for what a derivative keeps.
pub(super) fn kept_array(b: &mut Builder, element: Scalar, shape: &[Value]) -> Value {
    let label = "an intermediate array (kept for a gradient)";
    let fault = b.add_fault(kernelrt::spec::FaultKind::Memory, b.place, format!("there is no memory for {label}"));
    b.local(Local { element: element.stored(), label: Some(label.into()), fault }.into(), shape)
}
