//! Turns what is left of the IR's conveniences into loads, stores and calls: the strided ABI, faults, scratch memory
//! and threads. Each parallel region becomes a function of its own.

use std::collections::BTreeSet;
use std::mem::offset_of;

use kernelrt::abi::Context;
use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::target::Target;

/// Scratch memory of a constant size up to this is on the stack.
const STACK_ARRAY: u32 = 4096;
/// Scratch memory of another size starts with this much stack, so that small calls allocate nothing.
const STACK_START: u32 = 4096;
const STACK_BUDGET: u32 = 48 << 10;
/// A heap block begins with the address of the one before it, and its data at the next multiple of this.
const ALIGNMENT: i64 = 64;

/// Functions of four 64-bit parameters that return an `I32`. The first is the loop; [`Op::Task`] names the others.
pub(super) fn link(function: &Function, target: Target) -> Vec<Function> {
    let mut functions = vec![Function::default()];
    let mut framer = Framer::new(function, &mut functions, target);
    framer.prologue(&function.body);
    framer.region(&function.body, &[]);
    functions[0] = framer.finish();
    functions
}

pub(super) struct Framer<'a, 'f> {
    pub r: Rewriter<'a>,
    functions: &'f mut Vec<Function>,
    pub target: Target,
    pub context: Value,
    /// Where the function keeps its fuel, if it has a use for any.
    pub tank: Option<Value>,
    /// For each scratch statement, where it keeps its memory.
    scratch: FxHashMap<Value, Scratch>,
    /// Where the list of heap blocks starts, and the function that releases them.
    heap: Option<(Value, Value)>,
}

#[derive(Clone, Copy)]
enum Scratch {
    Fixed(Value),
    /// The address of a pointer and a capacity.
    Growing(Value),
}

builds!(Framer<'_, '_>);

fn parameter(b: &mut Builder, n: u8) -> Value {
    b.op(Scalar::I64, Op::Parameter(n), &[])
}

/// The context to ask for memory. WebAssembly's only takes a fault's details.
fn allocator(b: &mut Builder, target: Target) -> Value {
    if target.is_wasm() { b.int(0) } else { parameter(b, 3) }
}

fn field(b: &mut Builder, base: Value, displacement: usize) -> Access {
    Access { displacement: displacement as i32, ..Access::new(base, b.int(0)) }
}

pub(super) fn read(b: &mut Builder, base: Value, displacement: usize) -> Value {
    let at = field(b, base, displacement);
    b.load(Scalar::I64, at)
}

pub(super) fn write(b: &mut Builder, base: Value, displacement: usize, value: Value) {
    let at = field(b, base, displacement);
    b.store(value, at);
}

/// Calls one of the context's functions, or if there is no context, does `otherwise`.
fn ask(
    b: &mut Builder,
    context: Value,
    function: usize,
    args: &[Value],
    otherwise: impl Fn(&mut Builder) -> Value,
    ty: Scalar,
) -> Value {
    let exists = b.convert(context, Scalar::Bool);
    let call = |b: &mut Builder| {
        let callee = read(b, context, function);
        b.call(ty, Callee::Pointer, &[&[callee, context], args].concat())
    };
    b.either(exists, false, |b, exists| [if exists { call(b) } else { otherwise(b) }][..].into())[0]
}

impl<'a> Rewrite<'a> for Framer<'a, '_> {
    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &mut self.r.b;
        let (array, n) = match *op {
            Op::Argument(n) => (0, n.into()),
            Op::Dimension(n) => (1, n),
            Op::Step { slot, .. } => (2, slot),
            _ => return b.op(ty, op.clone(), args),
        };
        let array = parameter(b, array);
        read(b, array, 8 * usize::from(n))
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Check(check) => {
                let (ok, details) = (self.r.get(check.ok), self.r.get_all(&check.details));
                self.require(ok, check.fault, &details);
            }
            Stmt::Scratch { result, bytes, fault } => {
                let bytes = self.r.get(*bytes);
                let address = match self.scratch[result] {
                    Scratch::Fixed(address) => address,
                    Scratch::Growing(record) => self.reserve(record, bytes, *fault),
                };
                self.r.set(*result, address);
            }
            // Scratch memory may now have one address throughout, and a frozen load could move ahead of its store.
            Stmt::Load(value, at) => {
                let at = Access { frozen: false, ..self.r.access(at) };
                let loaded = self.r.b.load(self.r.old.ty(*value), at);
                self.r.set(*value, loaded);
            }
            Stmt::Parallel(it) => self.spawn(it),
            Stmt::For(_) | Stmt::While(_) if let Some(tank) = self.tank => self.paying_loop(stmt, tank),
            _ => self.copy(stmt),
        }
    }
}

impl<'a, 'f> Framer<'a, 'f> {
    fn new(old: &'a Function, functions: &'f mut Vec<Function>, target: Target) -> Self {
        let mut r = Rewriter::new(old);
        let context = parameter(&mut r.b, 3);
        Framer { r, functions, target, context, tank: None, scratch: FxHashMap::default(), heap: None }
    }

    /// Sets up the fuel and the scratch memory of a function's body.
    fn prologue(&mut self, body: &Region) {
        self.take_fuel(body);
        let (mut pending, mut budget) = (vec![body], STACK_BUDGET);
        while let Some(region) = pending.pop() {
            for stmt in &region.stmts {
                pending.extend(stmt.regions().filter(|_| !matches!(stmt, Stmt::Parallel(_))));
                let Stmt::Scratch { result, bytes, .. } = *stmt else { continue };
                let needed = self.r.old.bits(bytes).map(|bytes| u32::try_from(bytes).unwrap_or(u32::MAX));
                let on_stack =
                    Some(needed.unwrap_or(STACK_START)).filter(|&bytes| bytes <= STACK_ARRAY.min(budget)).unwrap_or(0);
                budget -= on_stack;
                let b = &mut self.r.b;
                let start = b.stack(on_stack.max(1));
                if needed == Some(on_stack) {
                    self.scratch.insert(result, Scratch::Fixed(start));
                    continue;
                }
                let (record, capacity) = (b.stack(16), b.int(on_stack.into()));
                write(b, record, 0, start);
                write(b, record, 8, capacity);
                self.scratch.insert(result, Scratch::Growing(record));
                if self.heap.is_none() {
                    let (list, null) = (b.stack(8), b.int(0));
                    write(b, list, 0, null);
                    self.heap = Some((list, self.task(releaser(self.target))));
                }
            }
        }
    }

    fn task(&mut self, function: Function) -> Value {
        self.functions.push(function);
        self.r.b.op(Scalar::I64, Op::Task(self.functions.len() as u32 - 1), &[])
    }

    fn finish(mut self) -> Function {
        let success = self.r.b.constant(Scalar::I32, 0);
        self.leave(success);
        self.r.b.finish()
    }

    pub fn leave(&mut self, status: Value) {
        let b = &mut self.r.b;
        if let Some((list, release)) = self.heap {
            let last = read(b, list, 0);
            let has_blocks = b.convert(last, Scalar::Bool);
            b.rarely(has_blocks, |b| {
                _ = b.call(Scalar::I32, Callee::Pointer, &[release, last, last, last, self.context])
            });
        }
        b.exit(status);
    }

    fn require(&mut self, ok: Value, fault: FaultId, details: &[Value]) {
        let failed = self.r.b.not(ok);
        self.rarely(failed, |this| {
            let (context, b) = (this.context, &mut this.r.b);
            let has_context = b.convert(context, Scalar::Bool);
            b.when(has_context, &[], |b| {
                details
                    .iter()
                    .zip(0..)
                    .for_each(|(&detail, n)| write(b, context, offset_of!(Context, details) + 8 * n, detail));
                Values::new()
            });
            let status = b.constant(Scalar::I32, fault.status() as u64);
            this.leave(status);
        });
    }

    /// The memory of a scratch statement, grown if need be. An outgrown block may still be in use, so it is kept; at
    /// least doubling bounds the waste.
    fn reserve(&mut self, record: Value, bytes: Value, fault: FaultId) -> Value {
        let capacity = read(&mut self.r.b, record, 8);
        let is_short = self.r.b.compare(Compare::Lt, capacity, bytes);
        self.rarely(is_short, |this| {
            let ((list, _), b) = (this.heap.expect("the prologue saw this"), &mut this.r.b);
            let context = allocator(b, this.target);
            let doubled = b.add(capacity, capacity);
            let suffices = b.compare(Compare::Le, bytes, doubled);
            let capacity = b.select(suffices, doubled, bytes);
            let size = b.with_constant(Binary::Add, capacity, ALIGNMENT + 8);
            let malloc = |b: &mut Builder| b.call(Scalar::I64, Callee::Malloc, &[size]);
            let block = ask(b, context, offset_of!(Context, allocate), &[size], malloc, Scalar::I64);
            let exists = b.convert(block, Scalar::Bool);
            this.require(exists, fault, &[bytes]);
            let b = &mut this.r.b;
            let (before, past_link) = (read(b, list, 0), b.with_constant(Binary::Add, block, ALIGNMENT + 7));
            let data = b.with_constant(Binary::And, past_link, -ALIGNMENT);
            for (base, displacement, value) in
                [(block, 0, before), (list, 0, block), (record, 0, data), (record, 8, capacity)]
            {
                write(b, base, displacement, value);
            }
        });
        read(&mut self.r.b, record, 0)
    }

    /// Makes a task of a parallel region, and passes it what it needs in a record on the stack.
    fn spawn(&mut self, it: &'a Parallel) {
        let old = self.r.old;
        // A task has its own stack, and works out its vectors and masks from scalars.
        let is_own =
            |value: &Value| old.ty(*value).is_vector() || matches!(old.def(*value).0, Op::Stack { .. } | Op::Table(_));
        let (mut needed, mut pending) = (BTreeSet::new(), old.captures(&it.body));
        while let Some(value) = pending.pop() {
            if old.bits(value).is_none() && needed.insert(value) && is_own(&value) {
                pending.extend(old.def(value).1);
            }
        }
        let (own, passed): (Vec<Value>, Vec<Value>) = needed.into_iter().partition(is_own);
        let stored =
            |value: Value| if old.ty(value).scalar == Scalar::Bool { Scalar::U8 } else { old.ty(value).scalar };

        let mut task = Framer::new(old, self.functions, self.target);
        let [record, begin, end] = [0, 1, 2].map(|n| parameter(&mut task.r.b, n));
        for (n, &value) in passed.iter().enumerate() {
            let b = &mut task.r.b;
            let at = field(b, record, 8 * n);
            let loaded = b.load(stored(value), at);
            let loaded = b.convert(loaded, old.ty(value).scalar);
            task.r.set(value, loaded);
        }
        for value in own {
            let (op, args) = old.def(value);
            let args = task.r.get_all(args);
            let again = task.r.b.op(old.ty(value), op.clone(), &args);
            task.r.set(value, again);
        }
        task.prologue(&it.body);
        task.region(&it.body, &[begin, end]);
        let task = task.finish();

        let (task, context) = (self.task(task), self.context);
        let record = self.r.b.stack(8 * passed.len().max(1) as u32);
        for (n, &value) in passed.iter().enumerate() {
            let copy = self.r.get(value);
            let copy = self.r.b.convert(copy, stored(value));
            write(&mut self.r.b, record, 8 * n, copy);
        }
        let (count, cost, b) = (self.r.get(it.count), self.r.get(it.cost), &mut self.r.b);
        let (zero, is_large) = (b.int(0), b.convert(cost, Scalar::Bool));
        let pool = b.select(is_large, context, zero);
        let alone = |b: &mut Builder| b.call(Scalar::I32, Callee::Pointer, &[task, record, zero, count, context]);
        let status = ask(b, pool, offset_of!(Context, parallel), &[task, record, count, cost], alone, Scalar::I32);
        let failed = b.convert(status, Scalar::Bool);
        self.rarely(failed, |this| this.leave(status));
    }
}

/// A task that releases the list of heap blocks that its first parameter starts.
fn releaser(target: Target) -> Function {
    let mut b = Builder::new();
    let (last, context) = (parameter(&mut b, 0), allocator(&mut b, target));
    let is_block = |b: &mut Builder, block: &[Value]| b.convert(block[0], Scalar::Bool);
    b.while_loop(WhileKind { span: Default::default(), turns: Turns::Few }, &[last], is_block, |b, block| {
        let before = read(b, block[0], 0);
        ask(b, context, offset_of!(Context, release), block, |b| b.call(Scalar::I32, Callee::Free, block), Scalar::I32);
        [before][..].into()
    });
    let success = b.constant(Scalar::I32, 0);
    b.exit(success);
    b.finish()
}
