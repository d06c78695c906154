//! Prepares the loops over a block of outer positions for a GPU, which shares no loop that makes an array.
//!
//! Each local array becomes a slice of one for the whole block, and each map in the body gets a loop over the positions
//! to itself. So the product of each position's row with a matrix becomes a product of matrices. The host chooses the
//! length of a block, which bounds the memory.

mod plan;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use self::plan::{Part, Plan, Slice, is_repeated};
use super::layout::{Layout, as_for, kept_array};
use super::unread;
use crate::ir::*;
use crate::stack::deeper;

/// `block` is the dimension that counts the positions.
pub(crate) fn batch(function: &Function, block: usize) -> Option<Function> {
    let (layout, mut plans) = (Layout::of(function), FxHashMap::default());
    let is_over_block =
        |it: &&For| it.kind.is_free() && it.step == 1 && *function.def(it.end).0 == Op::Dimension(block as u16 + 1);
    function.body.walk(&mut |stmt| {
        let it = as_for(stmt).filter(is_over_block).filter(|it| function.bits(it.start) == Some(0));
        plans.extend(it.and_then(|it| Some((it.index(), Plan::of(function, &layout, stmt, it)?))));
    });
    let (r, wholes, stages) = (Rewriter::new(function), FxHashMap::default(), FxHashMap::default());
    let pass = Batcher { r, layout: &layout, plans: &plans, plan: None, wholes, stages };
    (!plans.is_empty()).then(|| unread::remove(pass.run()))
}

struct Batcher<'a> {
    r: Rewriter<'a>,
    layout: &'a Layout,
    /// By the index of their loops.
    plans: &'a FxHashMap<Value, Plan<'a>>,
    /// That of the loop around here.
    plan: Option<&'a Plan<'a>>,
    /// For each old local array, the one that it is a slice of.
    wholes: FxHashMap<Value, (Value, &'a Slice<'a>)>,
    /// For each value of an earlier part, the array that has it for every position.
    stages: FxHashMap<Value, Value>,
}

builds!(Batcher<'_>);

impl<'a> Rewrite<'a> for Batcher<'a> {
    fn region(&mut self, region: &'a Region, params: &[Value]) -> Values {
        self.r.set_all(&region.params, params);
        self.statements(&region.stmts);
        self.operands(&region.yields)
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        // What other parts made is fetched where it is used, so that nests of maps stay perfect.
        self.operands(&stmt.operands(self.r.old));
        match *stmt {
            Stmt::For(ref it) if let (None, Some(plan)) = (self.plan, self.plans.get(&it.index())) => self.split(plan),
            Stmt::Local(array) if self.wholes.contains_key(&array) => {
                let shape = self.r.get_all(self.r.old.shape(array));
                let slice = self.slice(array, &shape);
                self.r.set(array, slice);
            }
            // Only its place after the making of its array kept a frozen load there.
            Stmt::Load(value, ref at) if self.r.old.owner(at.base).is_some_and(|it| self.wholes.contains_key(&it)) => {
                let at = Access { frozen: false, ..self.r.access(at) };
                let loaded = self.r.b.load(self.r.old.ty(value), at);
                self.r.set(value, loaded);
            }
            _ => self.copy(stmt),
        }
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let (mut args, b) = (Values::from_slice(args), &mut self.r.b);
        if *op == Op::View
            && let Some((address, offset)) = b.as_view(args[0]).map(|slice| (slice.address, slice.offset))
        {
            (args[0], args[1]) = (address, b.add(offset, args[1]));
        }
        b.op(ty, op.clone(), &args)
    }
}

impl<'a> Batcher<'a> {
    fn split(&mut self, plan: &'a Plan<'a>) {
        let (it, inits) = (plan.it, self.r.get_all(&plan.it.inits));
        self.plan = Some(plan);
        // Each position gathers its own terms, and a last loop combines those.
        self.r.set_all(it.carried(), &inits);
        self.parts(plan, &plan.parts);
        let totals = self.over_positions(plan, it.kind.clone(), &inits, |this, totals| {
            let terms = this.operands(&it.body.yields);
            let operations = it.kind.combine().iter().zip(totals).zip(terms);
            operations.map(|((&op, &total), term)| this.r.b.binary(op, total, term)).collect()
        });
        self.r.set_all(&it.results, &totals);
        self.plan = None;
    }

    fn over_positions(
        &mut self,
        plan: &Plan<'a>,
        kind: LoopKind,
        inits: &[Value],
        body: impl FnOnce(&mut Self, &[Value]) -> Values,
    ) -> Values {
        let range = (self.r.get(plan.it.start), self.r.get(plan.it.end), 1);
        self.for_nonempty(range, kind, inits, |this, position, totals| {
            this.r.set(plan.it.index(), position);
            body(this, totals)
        })
    }

    fn parts(&mut self, plan: &'a Plan<'a>, parts: &'a [Part<'a>]) {
        for part in parts {
            match part {
                Part::Guard(condition, parts) => {
                    let condition = self.recall(plan, *condition, &mut FxHashMap::default());
                    self.only_if(condition, |this| deeper(|| this.parts(plan, parts)));
                }
                Part::Run(stmts, slices) => {
                    slices.iter().for_each(|slice| self.allocate(plan, slice));
                    self.run_of(plan, stmts);
                }
            }
        }
    }

    fn run_of(&mut self, plan: &'a Plan<'a>, stmts: &[&'a Stmt]) {
        let (function, count) = (self.r.old, self.r.get(plan.it.end));
        let results = stmts.iter().flat_map(|stmt| stmt.results());
        let stages =
            Vec::from_iter(results.map(|&it| (it, kept_array(&mut self.r.b, function.ty(it).scalar, &[count]))));
        self.over_positions(plan, LoopKind::map(plan.it.kind.span), &[], |this, _| {
            stmts.iter().for_each(|stmt| this.statements(std::slice::from_ref(stmt)));
            for &(old, stage) in &stages {
                let [value, position] = [old, plan.it.index()].map(|it| this.r.get(it));
                this.r.b.write(value, stage, &[position]);
            }
            Values::new()
        });
        self.stages.extend(stages);
    }

    fn allocate(&mut self, plan: &'a Plan<'a>, slice: &'a Slice<'a>) {
        let mut shape: Values = smallvec![self.r.get(plan.it.end)];
        for &ceiling in &slice.ceilings {
            let size = |this: &mut Self| this.recall(plan, ceiling, &mut FxHashMap::default());
            let most = if self.layout.can_foresee(&[ceiling], plan.top) {
                size(self)
            } else {
                let construct = Construct::Reduce { combine: vec![Binary::Max], order: Order::Any };
                let (kind, least) = (LoopKind::new(construct, plan.it.kind.span), self.r.b.int(i64::MIN));
                self.over_positions(plan, kind, &[least], |this, most| {
                    let size = size(this);
                    smallvec![this.r.b.binary(Binary::Max, most[0], size)]
                })[0]
            };
            shape.push(self.r.b.with_constant(Binary::Max, most, 0));
        }
        let local = self.r.old.local(slice.array).expect("it is a local array").0;
        self.wholes.insert(slice.array, (self.r.b.local(local.clone().into(), &shape), slice));
    }

    /// An old local array, for the iteration around here.
    fn slice(&mut self, array: Value, shape: &[Value]) -> Value {
        let ((whole, slice), plan) = (self.wholes[&array], self.plan.expect("it is made in the loop"));
        let indices = Values::from_iter([plan.it].iter().chain(&slice.loops).map(|it| self.r.get(it.index())));
        let ((address, first, strides), b) = (self.r.b.layout(whole), &mut self.r.b);
        let offset = b.offset(first, &indices, &strides);
        let strides = b.dense_strides(self.r.old.local_element(array).size(), shape);
        b.view(address, offset, shape, &strides)
    }

    /// The copies of some old values, of which those of the loop's own body are made here.
    fn operands(&mut self, old: &[Value]) -> Values {
        let mut done = FxHashMap::default();
        for &value in old {
            if let Some(plan) = self.plan.filter(|plan| plan.homes.contains_key(&value)) {
                let copy = self.recall(plan, value, &mut done);
                self.r.set(value, copy);
            }
        }
        self.r.get_all(old)
    }

    fn recall(&mut self, plan: &Plan<'a>, value: Value, done: &mut FxHashMap<Value, Value>) -> Value {
        let function = self.r.old;
        if let Some(&copy) = done.get(&value) {
            return copy;
        }
        let mut all = |this: &mut Self, old: &[Value]| {
            Values::from_iter(old.iter().map(|&it| deeper(|| this.recall(plan, it, done))))
        };
        let copy = match (function.def(value), plan.homes.get(&value)) {
            _ if function.bits(value).is_some() || self.layout.precedes(value, plan.top) => self.r.get(value),
            _ if let Some(&stage) = self.stages.get(&value) => {
                let position = self.r.get(plan.it.index());
                self.r.b.read(function.ty(value).scalar, stage, &[position])
            }
            (_, Some(stmt @ Stmt::Load(_, at))) if is_repeated(function, stmt) => {
                let place = all(self, &[at.base, at.offset]);
                self.r.b.load(function.ty(value), Access { base: place[0], offset: place[1], ..*at })
            }
            ((Op::Opaque, _), _) => self.r.get(value),
            ((op, args), _) => {
                let args = all(self, args);
                if let Op::Local(_) = op {
                    self.slice(value, &args)
                } else {
                    self.operation(function.ty(value), op, &args)
                }
            }
        };
        *done.entry(value).or_insert(copy)
    }
}
