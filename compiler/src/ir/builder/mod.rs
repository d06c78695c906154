//! Builds functions, and optimises as it goes: it folds, shares equal operations, puts each outside the loops that it
//! does not depend on, and turns small branches into selects. Copying a function through it is therefore a pass.

mod control;
mod fold;
mod foresee;
mod shorthand;

use std::ops::Deref;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub(crate) use control::Build;
pub(crate) use foresee::Foreseen;

use super::*;
use crate::remark::Decision;

/// The operations that move out of one loop. Each is then alive through all of it, and far fewer fill the registers.
const HOISTED: usize = 1024;

pub(crate) struct Builder {
    function: Function,
    /// The place of the statements that are built next. Closing a region restores it.
    pub place: Span,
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
    /// A later load may be safe only because of a check here, or of the exit that one became.
    has_check: bool,
    /// What is printed must come in order, and before any later check fails.
    has_print: bool,
    outer_place: Span,
    /// For a loop, how many statements came before it when it opened.
    preceded_by: usize,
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
            place: Span::default(),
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

    /// A builder of the function whose header is at `span`.
    pub fn at(span: Span) -> Builder {
        let mut builder = Builder::new();
        (builder.function.span, builder.place) = (span, span);
        builder
    }

    /// A builder in which the faults and stack slots of `old` keep their meaning.
    pub fn succeeding(old: &Function) -> Builder {
        let mut builder = Builder::at(old.span);
        builder.function.faults.clone_from(&old.faults);
        builder.function.remarks.clone_from(&old.remarks);
        (builder.function.policy, builder.function.reassociates) = (old.policy, old.reassociates);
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
        // Few passes add any, so those of the function before are indexed only now.
        self.faults.extend(faults.iter().cloned().zip((0..).map(FaultId)).skip(self.faults.len()));
        *self.faults.entry(Fault { kind, message: message.into(), span }).or_insert_with_key(|fault| {
            faults.push(fault.clone());
            FaultId(faults.len() as u32 - 1)
        })
    }

    /// Notes what a pass has done about something in the source.
    pub fn remark(&mut self, span: Span, decision: Decision) {
        self.function.remarks.push(Remark { span, decision });
    }

    pub fn op(&mut self, ty: impl Into<Type>, op: Op, args: &[Value]) -> Value {
        let mut data = ValueData { ty: ty.into(), op, args: Values::from_slice(args) };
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
        let (ty, access) = (ty.into(), Access { span: Span::default(), ..access });
        if let Some(bits) = self.table_element(ty, &access) {
            return self.constant(ty, bits);
        }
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
        self.push(Stmt::Store(value, Access { span: self.place, ..access }));
    }

    pub fn prefetch(&mut self, access: Access) {
        self.push(Stmt::Prefetch(Access { span: self.place, ..access }));
    }

    pub fn check(&mut self, ok: Value, fault: FaultId, details: &[Value]) {
        if self.bits(ok) == Some(1) || self.known.contains_key(&Known::Checked(ok)) {
            return;
        }
        let operands = details.iter().copied().chain([ok]);
        let depth = if self.scopes[self.depth()].has_print { self.depth() } else { self.outside_this_loop(operands) };
        self.scopes[depth].region.stmts.push(Stmt::Check(Check { ok, fault, details: details.into() }));
        self.scopes[depth].has_check = true;
        self.remember(depth, Known::Checked(ok), ok);
    }

    pub fn scratch(&mut self, bytes: Value, fault: FaultId) -> Value {
        let result = self.opaque(Scalar::I64.into(), self.depth());
        self.push(Stmt::Scratch { result, bytes, fault });
        result
    }

    pub fn local(&mut self, local: Arc<Local>, shape: &[Value]) -> Value {
        let array =
            self.define(ValueData { ty: Scalar::I64.into(), op: Op::Local(local), args: shape.into() }, self.depth());
        self.push(Stmt::Local(array));
        array
    }

    pub fn sort(&mut self, array: Value, routine: Arc<Routine>) {
        self.push(Stmt::Sort(array, routine));
    }

    pub fn call(&mut self, ty: Scalar, callee: Callee, args: &[Value]) -> Value {
        let depth = self.depth();
        self.scopes[depth].has_print |= callee == Callee::Print;
        let result = self.opaque(ty.into(), depth);
        self.push(Stmt::Call { result, callee, args: args.into() });
        result
    }

    /// A piece of a `print`, with up to two `I64`. No loop around it is a map, so few passes need know of it.
    pub fn print(&mut self, text: &str, details: &[Value]) {
        let address = self.op(Scalar::I64, Op::Table(text.as_bytes().into()), &[]);
        let mut args: Values = smallvec![address, self.int(text.len() as i64)];
        args.extend_from_slice(details);
        args.resize(4, self.int(0));
        let status = self.call(Scalar::I64, Callee::Print, &args);
        let (ok, fault) =
            (self.convert(status, Scalar::Bool), self.add_fault(FaultKind::Value, self.place, "printing failed"));
        self.check(ok, fault, &[]);
    }

    pub fn exit(&mut self, status: Value) {
        let depth = self.depth();
        self.scopes[depth].has_check = true;
        self.push(Stmt::Exit(status));
    }

    /// The address of a new stack slot.
    pub fn stack(&mut self, bytes: u32) -> Value {
        self.stack_slots += 1;
        self.op(Scalar::I64, Op::Stack { id: self.stack_slots - 1, bytes }, &[])
    }

    fn define(&mut self, data: ValueData, depth: usize) -> Value {
        self.function.values.push(data);
        self.function.places.push(self.place);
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
        let has_room =
            |depth: usize| self.scopes[depth - 1].region.stmts.len() < self.scopes[depth].preceded_by + HOISTED;
        self.loops.iter().find(|&&depth| depth > needed && has_room(depth)).map_or(self.depth(), |depth| depth - 1)
    }

    /// The scope around this one, if this is a loop in which `operands` do not change. A loop runs at least once, so
    /// even what can fail may move there.
    fn outside_this_loop(&self, mut operands: impl Iterator<Item = Value>) -> usize {
        let depth = self.depth();
        let leaves = self.scopes[depth].kind == ScopeKind::Loop && operands.all(|value| self.depth_of(value) < depth);
        depth - usize::from(leaves)
    }

    fn open(&mut self, kind: ScopeKind, params: impl IntoIterator<Item = Type>) -> Values {
        let depth = self.scopes.len();
        let params: Values = params.into_iter().map(|ty| self.opaque(ty, depth)).collect();
        let region = Region { params: params.clone(), ..Region::default() };
        let preceded_by = self.scopes.last().map_or(0, |outer| outer.region.stmts.len());
        let (known, outer_place) = (Vec::new(), self.place);
        self.scopes.push(Scope { kind, region, known, has_check: false, has_print: false, outer_place, preceded_by });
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
            outer.has_print |= scope.has_print;
        }
        self.place = scope.outer_place;
        Region { yields, ..scope.region }
    }
}
