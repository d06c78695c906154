//! Builds functions, and optimises as it goes: it folds, shares equal operations, puts each outside the loops that it
//! does not depend on, and turns small branches into selects. Copying a function through it is therefore a pass.

use std::ops::Deref;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::*;

/// A branch whose sides together cost no more than this becomes selects.
const SPECULATED_COST: u32 = 12;

pub(crate) struct Builder {
    function: Function,
    /// The regions being built, outermost first.
    scopes: Vec<Scope>,
    /// The scopes that are loops.
    loops: Vec<usize>,
    /// For each value, the scope that defines it.
    depths: Vec<u32>,
    known: FxHashMap<Known, Value>,
    faults: FxHashMap<Fault, FaultId>,
    stack_slots: u32,
}

struct Scope {
    kind: ScopeKind,
    region: Region,
    /// What to forget when it closes.
    known: Vec<Known>,
    /// A later load may be safe only because of a check here.
    has_check: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum ScopeKind {
    Branch,
    Loop,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Known {
    Pure(ValueData),
    Load(Type, Access),
    Checked(Value),
}

impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.function
    }
}

impl Builder {
    pub fn new() -> Builder {
        let mut builder = Builder {
            function: Function::default(),
            scopes: Vec::new(),
            loops: Vec::new(),
            depths: Vec::new(),
            known: FxHashMap::default(),
            faults: FxHashMap::default(),
            stack_slots: 0,
        };
        builder.open(ScopeKind::Branch, []);
        builder
    }

    /// A builder in which the faults and stack slots of `old` keep their meaning.
    pub fn succeeding(old: &Function) -> Builder {
        let mut builder = Builder::new();
        builder.function.faults.clone_from(&old.faults);
        let slots = old.values.iter().map(|data| if let Op::Stack { id, .. } = data.op { id + 1 } else { 0 });
        builder.stack_slots = slots.max().unwrap_or(0);
        builder
    }

    pub fn finish(mut self) -> Function {
        self.function.body = self.close(smallvec![]);
        self.function
    }

    /// How many regions enclose a value's definition.
    pub fn depth_of(&self, value: Value) -> usize {
        self.depths[value.index()] as usize
    }

    /// How many regions enclose the next statement.
    pub fn depth(&self) -> usize {
        self.scopes.len() - 1
    }

    pub fn add_fault(&mut self, kind: FaultKind, span: Span, message: impl Into<String>) -> FaultId {
        let faults = &mut self.function.faults;
        *self.faults.entry(Fault { kind, message: message.into(), span }).or_insert_with_key(|fault| {
            faults.push(fault.clone());
            FaultId(faults.len() as u32 - 1)
        })
    }

    pub fn op(&mut self, ty: impl Into<Type>, op: Op, args: &[Value]) -> Value {
        let mut data = ValueData { ty: ty.into(), op, args: args.into() };
        if let Some(simpler) = self.fold(&mut data) {
            return simpler;
        }
        let key = Known::Pure(data.clone());
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let is_constant = matches!(data.op, Op::Const(_));
        let depth = if args.is_empty() { 0 } else { self.outside_loops(&data.args) };
        let value = self.define(data, depth);
        if !is_constant {
            self.scopes[depth].region.stmts.push(Stmt::Let(value));
        }
        self.remember(depth, key, value);
        value
    }

    pub fn load(&mut self, ty: impl Into<Type>, access: Access) -> Value {
        let ty = ty.into();
        let key = Known::Load(ty, access);
        if let Some(&value) = self.known.get(&key) {
            return value;
        }
        let hoists = access.frozen && !self.scopes[self.depth()].has_check;
        let depth = if hoists { self.outside_this_loop(access.operands()) } else { self.depth() };
        let value = self.opaque(ty, depth);
        self.scopes[depth].region.stmts.push(Stmt::Load(value, access));
        if access.frozen {
            self.remember(depth, key, value);
        }
        value
    }

    pub fn store(&mut self, value: Value, access: Access) {
        self.push(Stmt::Store(value, access));
    }

    pub fn check(&mut self, ok: Value, fault: FaultId, details: &[Value]) {
        if self.bits(ok) == Some(1) || self.known.contains_key(&Known::Checked(ok)) {
            return;
        }
        let depth = self.outside_this_loop(details.iter().copied().chain([ok]));
        self.scopes[depth].region.stmts.push(Stmt::Check(Check { ok, fault, details: details.into() }));
        self.scopes[depth].has_check = true;
        self.remember(depth, Known::Checked(ok), ok);
    }

    pub fn scratch(&mut self, bytes: Value, fault: FaultId) -> Value {
        let result = self.opaque(Scalar::I64.into(), self.depth());
        self.push(Stmt::Scratch { result, bytes, fault });
        result
    }

    pub fn call(&mut self, ty: Scalar, callee: Callee, args: &[Value]) -> Value {
        let result = self.opaque(ty.into(), self.depth());
        self.push(Stmt::Call { result, callee, args: args.into() });
        result
    }

    pub fn exit(&mut self, status: Value) {
        self.push(Stmt::Exit(status));
    }

    /// The address of a new stack slot.
    pub fn stack(&mut self, bytes: u32) -> Value {
        self.stack_slots += 1;
        self.op(Scalar::I64, Op::Stack { id: self.stack_slots - 1, bytes }, &[])
    }

    pub fn constant(&mut self, ty: impl Into<Type>, bits: u64) -> Value {
        self.op(ty, Op::Const(bits), &[])
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Scalar::I64, value as u64)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Scalar::Bool, value.into())
    }

    /// An integer constant of the same type as `like`.
    pub fn integer_like(&mut self, like: Value, value: i128) -> Value {
        let ty = self.ty(like);
        self.constant(ty, ty.scalar.wrap(value))
    }

    /// A float constant of the same type as `like`.
    pub fn float_like(&mut self, like: Value, value: f64) -> Value {
        let ty = self.ty(like);
        self.constant(ty, ty.scalar.round(value))
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        let ty = self.ty(a);
        let scalar = match op {
            Unary::FromHalf => Scalar::F32,
            Unary::ToHalf => Scalar::U16,
            _ => ty.scalar,
        };
        self.op(ty.with(scalar), Op::Unary(op), &[a])
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(self.ty(a), Op::Binary(op), &[a, b])
    }

    /// A binary operation with an integer constant on the right.
    pub fn with_constant(&mut self, op: Binary, a: Value, b: impl Into<i128>) -> Value {
        let b = self.integer_like(a, b.into());
        self.binary(op, a, b)
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Add, a, b)
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Sub, a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Mul, a, b)
    }

    pub fn and(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::And, a, b)
    }

    pub fn or(&mut self, a: Value, b: Value) -> Value {
        self.binary(Binary::Or, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.unary(Unary::Not, a)
    }

    pub fn compare(&mut self, op: Compare, a: Value, b: Value) -> Value {
        self.op(self.ty(a).with(Scalar::Bool), Op::Compare(op), &[a, b])
    }

    /// A comparison with an integer constant on the right.
    pub fn compare_to(&mut self, op: Compare, a: Value, b: impl Into<i128>) -> Value {
        let b = self.integer_like(a, b.into());
        self.compare(op, a, b)
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.op(self.ty(then), Op::Select, &[condition, then, otherwise])
    }

    /// Converts between any two scalars, bools included.
    pub fn convert(&mut self, a: Value, to: Scalar) -> Value {
        let ty = self.ty(a);
        if ty.scalar == to {
            a
        } else if to == Scalar::Bool {
            let zero = self.constant(ty, 0);
            self.compare(Compare::Ne, a, zero)
        } else if ty.scalar == Scalar::Bool {
            let [one, zero] = [Binary::Mul.identity(to), 0].map(|bits| self.constant(ty.with(to), bits));
            self.select(a, one, zero)
        } else {
            self.op(ty.with(to), Op::Convert, &[a])
        }
    }

    pub fn bitcast(&mut self, a: Value, to: Scalar) -> Value {
        self.op(self.ty(a).with(to), Op::Bitcast, &[a])
    }

    pub fn splat(&mut self, a: Value, lanes: u16) -> Value {
        if lanes == 1 { a } else { self.op(self.ty(a).scalar.by(lanes), Op::Splat, &[a]) }
    }

    pub fn build(&mut self, lanes: &[Value]) -> Value {
        self.op(self.ty(lanes[0]).scalar.by(lanes.len() as u16), Op::Build, lanes)
    }

    pub fn extract(&mut self, a: Value, lane: u16) -> Value {
        self.op(self.ty(a).scalar, Op::Extract(lane), &[a])
    }

    pub fn shuffle(&mut self, sources: &[Value], lanes: impl IntoIterator<Item = u16>) -> Value {
        let lanes: std::sync::Arc<[u16]> = lanes.into_iter().collect();
        self.op(self.ty(sources[0]).scalar.by(lanes.len() as u16), Op::Shuffle(lanes), sources)
    }

    pub fn any(&mut self, mask: Value) -> Value {
        self.op(Scalar::Bool, Op::Any, &[mask])
    }

    pub fn all(&mut self, mask: Value) -> Value {
        let others = self.not(mask);
        let any = self.any(others);
        self.not(any)
    }

    fn define(&mut self, data: ValueData, depth: usize) -> Value {
        self.function.values.push(data);
        self.depths.push(depth as u32);
        Value(self.depths.len() as u32 - 1)
    }

    fn opaque(&mut self, ty: Type, depth: usize) -> Value {
        self.define(ValueData { ty, op: Op::Opaque, args: smallvec![] }, depth)
    }

    fn results_like(&mut self, values: &[Value], depth: usize) -> Values {
        values.iter().map(|&value| self.opaque(self.ty(value), depth)).collect()
    }

    fn remember(&mut self, depth: usize, key: Known, value: Value) {
        self.scopes[depth].known.push(key.clone());
        self.known.insert(key, value);
    }

    fn push(&mut self, stmt: Stmt) {
        let depth = self.depth();
        self.scopes[depth].region.stmts.push(stmt);
    }

    /// The scope around the outermost loop in which `operands` do not change.
    fn outside_loops(&self, operands: &[Value]) -> usize {
        let needed = operands.iter().map(|&value| self.depth_of(value)).max().unwrap_or(0);
        self.loops.iter().find(|&&depth| depth > needed).map_or(self.depth(), |depth| depth - 1)
    }

    /// The scope around this one, if this is a loop in which `operands` do not change. A loop runs at least once, so
    /// even what can fail may move there.
    fn outside_this_loop(&self, mut operands: impl Iterator<Item = Value>) -> usize {
        let depth = self.depth();
        let leaves = self.scopes[depth].kind == ScopeKind::Loop && operands.all(|value| self.depth_of(value) < depth);
        depth - usize::from(leaves)
    }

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

    fn open(&mut self, kind: ScopeKind, params: impl IntoIterator<Item = Type>) -> Values {
        let depth = self.scopes.len();
        let params: Values = params.into_iter().map(|ty| self.opaque(ty, depth)).collect();
        let region = Region { params: params.clone(), ..Region::default() };
        self.scopes.push(Scope { kind, region, known: Vec::new(), has_check: false });
        if kind == ScopeKind::Loop {
            self.loops.push(depth);
        }
        params
    }

    fn close(&mut self, yields: Values) -> Region {
        let scope = self.scopes.pop().expect("a scope is open");
        if scope.kind == ScopeKind::Loop {
            self.loops.pop();
        }
        for key in &scope.known {
            self.known.remove(key);
        }
        if let Some(outer) = self.scopes.last_mut() {
            outer.has_check |= scope.has_check;
        }
        Region { yields, ..scope.region }
    }

    fn branch(&mut self, condition: Value, mut then: Region, mut otherwise: Region, cold: bool) -> Values {
        let stmts = || then.stmts.iter().chain(&otherwise.stmts);
        let is_pure = stmts().all(|stmt| matches!(stmt, Stmt::Let(_)));
        let has_vectors = then.yields.iter().any(|&value| self.ty(value).is_vector());
        if is_pure && !has_vectors && stmts().map(|stmt| self.cost(stmt)).sum::<u32>() <= SPECULATED_COST {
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
        self.scopes[depth].region.stmts.push(Stmt::If(If { condition, then, otherwise, results, cold }));
        merged
    }

    /// Repeats a closed region of pure operations here.
    fn speculate(&mut self, region: &Region) -> Values {
        let mut moved = FxHashMap::default();
        for &value in region.stmts.iter().flat_map(Stmt::results) {
            let ValueData { ty, op, args } = self.values[value.index()].clone();
            let args: Values = args.iter().map(|arg| *moved.get(arg).unwrap_or(arg)).collect();
            moved.insert(value, self.op(ty, op, &args));
        }
        region.yields.iter().map(|value| *moved.get(value).unwrap_or(value)).collect()
    }
}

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

    /// What `build` yields, without its effects. None if that depends on more than pure operations.
    fn without_effects(&mut self, build: impl FnOnce(&mut Self) -> Values) -> Option<Values> {
        let outer_loops = std::mem::take(&mut self.b().loops);
        let had_check = self.b().scopes.last().is_some_and(|scope| scope.has_check);
        self.b().open(ScopeKind::Branch, []);
        let yields = build(self);
        let b = self.b();
        let mut region = b.close(yields);
        let depth = b.depth();
        (b.loops, b.scopes[depth].has_check) = (outer_loops, had_check);
        let mut needed: FxHashSet<Value> = region.yields.iter().copied().collect();
        for stmt in std::mem::take(&mut region.stmts).into_iter().rev() {
            if stmt.results().iter().any(|result| needed.contains(result)) {
                let Stmt::Let(value) = stmt else { return None };
                needed.extend(b.def(value).1);
                region.stmts.push(stmt);
            }
        }
        region.stmts.reverse();
        Some(b.speculate(&region))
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
        kind: LoopKind,
        inits: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let b = self.b();
        let types: Vec<Type> = [start].iter().chain(inits).map(|&value| b.ty(value)).collect();
        let params = b.open(ScopeKind::Loop, types);
        let yields = body(self, params[0], &params[1..]);
        let b = self.b();
        let body = b.close(yields);
        let depth = b.place_for(&[&[start, end], inits].concat(), &[&body]);
        let results = b.results_like(inits, depth);
        let it = For { start, end, step, inits: inits.into(), body, results: results.clone(), kind };
        b.scopes[depth].region.stmts.push(Stmt::For(it));
        results
    }

    fn while_loop(
        &mut self,
        span: Span,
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
        b.push(Stmt::While(While { inits: inits.into(), test, body, results: results.clone(), span }));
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
        b.push(Stmt::Parallel(Parallel { count, cost, body }));
    }
}

impl Build for Builder {
    fn b(&mut self) -> &mut Builder {
        self
    }
}
