//! Legal IR to WebAssembly with SIMD128. `docs/wasm.md` is the module's contract with its host.
//!
//! The IR's structure is WebAssembly's own, and the engine allocates registers, so this is a plain translation.
//! Addresses stay 64-bit integers until an access wraps them.

mod control;
mod locals;
mod memory;
mod module;
mod probe;
mod scalar;
mod vector;

use rustc_hash::FxHashMap;
use wasm_encoder::Instruction::{self, *};
use wasm_encoder::ValType;

pub(crate) use module::{Module, append_section};
pub(crate) use probe::probe;

use crate::ir::{Function, Op, Scalar, Stmt, Type, Value};
use crate::target::Target;

/// One loop in the operations of one variant, and then the tasks that it calls.
pub(crate) struct Legal(Vec<Function>);

pub(crate) fn legalise(function: &Function, target: Target) -> Legal {
    Legal(super::linked(function, target))
}

/// Whether a loop would gain from the relaxed variant.
pub(crate) fn has_multiply_add(function: &Function) -> bool {
    let is_one = |value| match function.def(value).0 {
        Op::Apply(routine) => has_multiply_add(&routine.function),
        op => matches!(op, Op::Fma | Op::MulAdd | Op::HasFma),
    };
    function.body.contains(&|stmt| matches!(*stmt, Stmt::Let(value) if is_one(value)))
}

/// A function's instructions, with a local for every value.
#[derive(Default)]
struct Body {
    instructions: Vec<Instruction<'static>>,
    /// The parameters, and then the other locals.
    locals: Vec<ValType>,
    parameters: usize,
    /// The positions of the branches that are seldom taken, in order.
    cold: Vec<usize>,
}

struct Translator<'a> {
    function: &'a Function,
    module: &'a mut Module,
    /// The module's index for each task, counting from 1.
    tasks: &'a [u32],
    body: Body,
    locals: Vec<Option<u32>>,
    /// Vector constants are loaded again in each block, so that they hold no register across a loop.
    constants: FxHashMap<Value, u32>,
    /// How far below the heap each stack slot starts.
    slots: FxHashMap<u32, u32>,
    frame_bytes: u32,
}

fn translate(function: &Function, parameters: &[ValType], tasks: &[u32], module: &mut Module) -> Body {
    let mut translator = Translator {
        function,
        module,
        tasks,
        body: Body { locals: parameters.into(), parameters: parameters.len(), ..Body::default() },
        locals: vec![None; function.value_count()],
        constants: FxHashMap::default(),
        slots: FxHashMap::default(),
        frame_bytes: 0,
    };
    translator.region(&function.body);
    translator.emit([Unreachable, End]);
    translator.module.reserve_frame(translator.frame_bytes);
    translator.body
}

/// A bool or a narrow integer is an `i32`, extended by its own sign.
fn value_type(ty: Type) -> ValType {
    match ty.scalar {
        _ if ty.is_vector() => ValType::V128,
        Scalar::F32 => ValType::F32,
        Scalar::F64 => ValType::F64,
        Scalar::I64 | Scalar::U64 => ValType::I64,
        _ => ValType::I32,
    }
}

/// The instruction for a scalar, from those for `i32`, `i64`, `f32` and `f64`.
fn by_type<const N: usize>(scalar: Scalar, choices: [Instruction<'static>; N]) -> Instruction<'static> {
    let floats = if scalar.is_float() { N - 2 } else { 0 };
    choices[floats + usize::from(scalar.size() == 8)].clone()
}

impl Translator<'_> {
    fn emit(&mut self, instructions: impl IntoIterator<Item = Instruction<'static>>) {
        self.body.instructions.extend(instructions);
    }

    fn new_local(&mut self, ty: ValType) -> u32 {
        self.body.locals.push(ty);
        self.body.locals.len() as u32 - 1
    }

    fn local(&mut self, value: Value) -> u32 {
        let known = self.locals[value.index()];
        let local = known.unwrap_or_else(|| self.new_local(value_type(self.function.ty(value))));
        *self.locals[value.index()].insert(local)
    }

    /// Pushes a value.
    fn get(&mut self, value: Value) {
        let ty = self.function.ty(value);
        match self.function.bits(value) {
            None => {
                let local = self.local(value);
                self.emit([LocalGet(local)]);
            }
            Some(bits) if !ty.is_vector() => self.scalar_constant(ty.scalar, bits),
            Some(_) if let Some(&local) = self.constants.get(&value) => self.emit([LocalGet(local)]),
            Some(bits) => {
                let local = self.new_local(ValType::V128);
                self.vector_constant(ty.scalar, &vec![bits; ty.lanes.into()]);
                self.emit([LocalSet(local), LocalGet(local)]);
                self.constants.insert(value, local);
            }
        }
    }

    fn get_all(&mut self, values: &[Value]) {
        values.iter().for_each(|&value| self.get(value));
    }

    /// Pops a value.
    fn set(&mut self, value: Value) {
        let local = self.local(value);
        self.emit([LocalSet(local)]);
    }

    /// Pushes the operands, and then applies some instructions.
    fn apply(&mut self, operands: &[Value], instructions: impl IntoIterator<Item = Instruction<'static>>) {
        self.get_all(operands);
        self.emit(instructions);
    }
}
