//! Statements: branches, loops and calls.

use wasm_encoder::BlockType::Empty;
use wasm_encoder::Instruction::{self, *};

use super::Translator;
use super::module::{ALLOCATE, RELEASE};
use crate::ir::{self, Callee, For, Op, Region, Stmt, Value, While};

impl Translator<'_> {
    pub(super) fn region(&mut self, region: &Region) {
        region.stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Let(value) => self.operation(*value),
            Stmt::Load(value, at) => self.load(*value, at),
            Stmt::Store(value, at) => self.store(*value, at),
            Stmt::Call { result, callee, args } => self.call(*result, *callee, args),
            Stmt::Exit(status) => self.apply(&[*status], [Return]),
            Stmt::If(it) => self.branch(it),
            Stmt::For(it) => self.for_loop(it),
            Stmt::While(it) => self.while_loop(it),
            _ => unreachable!("lowering and the frame pass replace the rest"),
        }
    }

    fn operation(&mut self, value: Value) {
        let function = self.function;
        let (ty, (op, args)) = (function.ty(value), function.def(value));
        match (op, args) {
            (Op::Task(_), _) => return,
            (Op::Bitcast, &[same]) if ty.is_vector() => return self.alias(&[value], &[same]),
            (Op::Parameter(_) | Op::Stack { .. } | Op::Table(_), _) => self.place(op),
            _ if ty.is_vector() || function.ty(args[0]).is_vector() => self.vector_operation(ty, op, args),
            _ => self.scalar_operation(ty.scalar, op, args),
        }
        self.set(value);
    }

    fn alias(&mut self, values: &[Value], originals: &[Value]) {
        for (value, &original) in values.iter().zip(originals) {
            if self.function.bits(original).is_some() {
                self.assign(&[*value], &[original]);
            } else {
                self.locals[value.index()] = Some(self.local(original));
            }
        }
    }

    /// Reads every source before it writes any target.
    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        self.get_all(sources);
        targets.iter().rev().for_each(|&target| self.set(target));
    }

    /// Emits instructions that start or end a block.
    fn boundary(&mut self, instructions: impl IntoIterator<Item = Instruction<'static>>) {
        self.emit(instructions);
        self.constants.clear();
    }

    fn branch(&mut self, it: &ir::If) {
        self.get(it.condition);
        self.body.cold.extend(it.cold.then_some(self.body.instructions.len()));
        self.boundary([If(Empty)]);
        self.region(&it.then);
        self.assign(&it.results, &it.then.yields);
        if !(it.otherwise.stmts.is_empty() && it.results.is_empty()) {
            self.boundary([Else]);
            self.region(&it.otherwise);
            self.assign(&it.results, &it.otherwise.yields);
        }
        self.boundary([End]);
    }

    fn for_loop(&mut self, it: &For) {
        self.assign(&it.body.params, &[&[it.start], &it.inits[..]].concat());
        self.boundary([Loop(Empty)]);
        self.region(&it.body);
        self.assign(it.carried(), &it.body.yields);
        let index = self.local(it.index());
        self.emit([LocalGet(index), I64Const(it.step), I64Add, LocalSet(index), LocalGet(index)]);
        self.apply(&[it.end], [I64LtS, BrIf(0)]);
        self.boundary([End]);
        self.alias(&it.results, it.carried());
    }

    fn while_loop(&mut self, it: &While) {
        self.assign(&it.test.params, &it.inits);
        self.boundary([Loop(Empty)]);
        self.region(&it.test);
        self.apply(&it.test.yields, [If(Empty)]);
        self.region(&it.body);
        self.assign(&it.test.params, &it.body.yields);
        self.boundary([Br(1), End, End]);
        self.alias(&it.results, &it.test.params);
    }

    fn call(&mut self, result: Value, callee: Callee, args: &[Value]) {
        match callee {
            Callee::Poll | Callee::Print | Callee::Shader(_) => unreachable!("only another target calls this"),
            Callee::Malloc => self.apply(args, [F64ConvertI64U, Call(ALLOCATE), I64ExtendI32U]),
            Callee::Free => self.apply(args, [F64ConvertI64U, Call(RELEASE), I32Const(0)]),
            Callee::Pointer => {
                let Op::Task(task) = *self.function.def(args[0]).0 else {
                    unreachable!("a context has no functions on this target")
                };
                args[1..4].iter().for_each(|&arg| self.apply(&[arg], [I32WrapI64]));
                self.emit([Call(self.tasks[task as usize - 1])]);
            }
        }
        self.set(result);
    }
}
