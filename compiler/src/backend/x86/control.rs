//! Statements: regions as basic blocks, and calls. Only an unconditional jump passes values, so no edge is critical.

use iced_x86::Mnemonic::*;
use regalloc2::{Block, Operand, PRegSet};

use super::machine::*;
use super::select::{HotLoop, Selector};
use crate::backend::code::Symbol;
use crate::ir::{Callee, For, If, Op, Region, Scalar, Stmt, Value, While};

/// A way out of a block, to one that may not exist yet.
struct Edge {
    from: usize,
    successor: usize,
}

impl Selector<'_> {
    pub fn function_body(&mut self) {
        self.start_block([], &[]);
        self.parameters = (0..4).map(|_| self.temporary(GENERAL, 8)).collect();
        let fixed: Vec<Operand> = self
            .parameters
            .iter()
            .zip(self.platform.arguments())
            .map(|(p, r)| Operand::reg_fixed_def(p.id, r))
            .collect();
        self.push(Kind::Enter, &[]).operands.extend(fixed);
        self.region(&self.function.body);
    }

    fn start_block(&mut self, edges: impl IntoIterator<Item = Edge>, params: &[Value]) -> usize {
        let mut block = BasicBlock { first: self.program.insts.len(), is_cold: self.is_cold, ..BasicBlock::default() };
        for &param in params {
            let register = self.fresh(self.function.ty(param));
            self.define(param, register);
            block.params.push(register.id);
        }
        self.program.blocks.push(block);
        let index = self.program.blocks.len() - 1;
        edges.into_iter().for_each(|edge| self.connect(&edge, index));
        self.loads.clear();
        self.parts.clear();
        index
    }

    fn connect(&mut self, edge: &Edge, to: usize) {
        self.program.blocks[edge.from].successors[edge.successor] = Block::new(to);
        self.program.blocks[to].predecessors.push(Block::new(edge.from));
    }

    fn end_block<const N: usize>(&mut self, kind: Kind, arguments: &[Reg]) -> [Edge; N] {
        self.push(kind, &[]);
        let from = self.program.blocks.len() - 1;
        self.program.blocks[from].successors = vec![Block::invalid(); N];
        self.program.blocks[from].arguments = arguments.iter().map(|argument| argument.id).collect();
        std::array::from_fn(|successor| Edge { from, successor })
    }

    fn jump(&mut self, first: Option<Reg>, values: &[Value]) -> Edge {
        let arguments: Vec<Reg> = first.into_iter().chain(values.iter().map(|&value| self.get(value))).collect();
        let [edge] = self.end_block(Kind::Jump, &arguments);
        edge
    }

    pub fn define(&mut self, value: Value, register: Reg) {
        self.values[value.index()] = Some(register);
        self.remaining.insert(value, self.uses[value.index()]);
    }

    /// Whether control reaches the end of the region.
    fn region(&mut self, region: &Region) -> bool {
        let (function, outer, mut shared) = (self.function, self.site, Vec::new());
        let constants = |stmt: Option<&Stmt>| -> Vec<Value> {
            let Some(&Stmt::Let(value)) = stmt else { return vec![] };
            let is_data = |arg: &Value| function.ty(*arg).is_vector() && function.ty(*arg).scalar != Scalar::Bool;
            function.def(value).1.iter().copied().filter(|arg| function.bits(*arg).is_some() && is_data(arg)).collect()
        };
        region.stmts.iter().enumerate().all(|(n, stmt)| {
            self.site = self.sites.id(stmt);
            // Interleaved vectors use a constant one after another, and one load serves them all.
            let next = constants(region.stmts.get(n + 1));
            for constant in constants(Some(stmt)).into_iter().filter(|constant| next.contains(constant)) {
                self.values[constant.index()] = Some(self.get(constant));
                shared.push(constant);
            }
            let goes_on = self.stmt(stmt);
            self.site = outer;
            shared
                .extract_if(.., |constant| !next.contains(constant))
                .for_each(|constant| self.values[constant.index()] = None);
            stmt.operands(function)
                .iter()
                .for_each(|operand| _ = self.remaining.entry(*operand).and_modify(|uses| *uses -= 1));
            goes_on
        })
    }

    fn stmt(&mut self, stmt: &Stmt) -> bool {
        match *stmt {
            Stmt::Let(value) => {
                let is_address = matches!(self.function.def(value).0, Op::Stack { .. } | Op::Table(_) | Op::Task(_));
                if !is_address && (*self.function.def(value).0 != Op::Build || self.in_memory(value).is_none()) {
                    let register = self.operation(value);
                    self.define(value, register);
                }
            }
            Stmt::Load(value, ref at) => self.load(value, at),
            Stmt::Store(value, ref at) => self.store(value, at),
            Stmt::Prefetch(ref at) => self.prefetch(at),
            Stmt::Call { result, callee, ref args } => self.call(result, callee, args),
            Stmt::Exit(status) => {
                let status = self.get(status);
                self.push(Kind::Return, &[]).operands.push(Operand::reg_fixed_use(status.id, RAX));
                return false;
            }
            Stmt::If(ref it) => return self.branch(it),
            Stmt::For(ref it) => return self.in_loop(stmt, |this| this.for_loop(it)),
            Stmt::While(ref it) => return self.in_loop(stmt, |this| this.while_loop(it)),
            _ => unreachable!("lowering and the frame pass replace the rest"),
        }
        true
    }

    fn in_loop(&mut self, stmt: &Stmt, select: impl FnOnce(&mut Self) -> bool) -> bool {
        fn has_hot_loop(region: &Region) -> bool {
            region.stmts.iter().any(|stmt| {
                stmt.is_loop() || stmt.regions().skip(matches!(stmt, Stmt::If(it) if it.cold).into()).any(has_hot_loop)
            })
        }
        // What is defined outside a loop is wanted again in its next iteration.
        let outer = std::mem::take(&mut self.remaining);
        let (is_hot, before) = (!self.is_cold && !stmt.regions().any(has_hot_loop), self.program.blocks.len());
        let start = self.program.insts.len();
        if is_hot {
            self.hot_loop =
                Some(HotLoop { first_register: self.program.registers, copies: Vec::new(), constants: Vec::new() });
        }
        let goes_on = select(self);
        if let Some(HotLoop { copies, constants, .. }) = self.hot_loop.take_if(|_| is_hot) {
            let copy = |(original, copy): (Reg, Reg)| Inst::new(Kind::Copy, &[Arg::Def(copy), original.into()], None);
            let load = |(memory, register)| {
                Inst::new(Kind::Compute(Vmovups), &[Arg::Def(register), Arg::Memory(memory)], None)
            };
            let preface = copies.into_iter().map(copy).chain(constants.into_iter().map(load));
            let preface = Vec::from_iter(preface.map(|inst| Inst { site: self.site, ..inst }));
            self.program.blocks[before..].iter_mut().for_each(|block| block.first += preface.len());
            self.program.insts.splice(start..start, preface);
            // Its results leave by copies too, or a spill after the loop would be made in each turn.
            for result in stmt.results().iter().filter(|_| goes_on) {
                let own = self.get(*result);
                let copy = self.temporary(own.id.class(), own.size);
                self.push(Kind::Copy, &[Arg::Def(copy), own.into()]);
                self.values[result.index()] = Some(copy);
            }
        }
        self.remaining = outer;
        goes_on
    }

    fn branch(&mut self, it: &If) -> bool {
        let (condition, was_cold) = (self.flags(it.condition), self.is_cold);
        let edges: [Edge; 2] = self.end_block(Kind::Branch(condition), &[]);
        let mut exits = Vec::new();
        for (edge, (side, is_cold)) in
            edges.into_iter().zip([(&it.then, was_cold || it.cold), (&it.otherwise, was_cold)])
        {
            self.is_cold = is_cold;
            if !was_cold {
                self.first_cold_register = self.program.registers;
            }
            self.start_block([edge], &[]);
            if self.region(side) {
                exits.push(self.jump(None, &side.yields));
            }
        }
        let goes_on = !exits.is_empty();
        if goes_on {
            self.start_block(exits, &it.results);
        }
        goes_on
    }

    fn start_loop(&mut self, inits: &[Value], params: &[Value]) -> usize {
        let entry = self.jump(None, inits);
        let head = self.start_block([entry], params);
        self.program.blocks[head].starts_loop = true;
        head
    }

    fn for_loop(&mut self, it: &For) -> bool {
        let head = self.start_loop(&[&[it.start], &it.inits[..]].concat(), &it.body.params);
        if !self.region(&it.body) {
            return false;
        }
        let yields: Vec<Reg> = it.body.yields.iter().map(|&value| self.get(value)).collect();
        let (index, end) = (self.get(it.index()), self.integer(it.end));
        let next = self.update(Kind::Compute(Add), index, &[Arg::Immediate(it.step)]);
        self.push(Kind::Test(Cmp), &[next.into(), end]);
        let [again, done] = self.end_block(Kind::Branch(Condition::LESS), &[]);
        self.start_block([again], &[]);
        let [back] = self.end_block(Kind::Jump, &[&[next], &yields[..]].concat());
        self.connect(&back, head);
        self.start_block([done], &[]);
        // Streaming stores are not ordered with others until a fence.
        if it.body.contains(&|stmt| matches!(stmt, Stmt::Store(_, at) if at.streams)) {
            self.push(Kind::Effect(Sfence), &[]);
        }
        it.results.iter().zip(yields).for_each(|(result, register)| self.values[result.index()] = Some(register));
        true
    }

    fn while_loop(&mut self, it: &While) -> bool {
        let head = self.start_loop(&it.inits, &it.test.params);
        if !self.region(&it.test) {
            return false;
        }
        let condition = self.flags(it.test.yields[0]);
        let [again, done] = self.end_block(Kind::Branch(condition), &[]);
        self.start_block([again], &[]);
        if self.region(&it.body) {
            let back = self.jump(None, &it.body.yields);
            self.connect(&back, head);
        }
        self.start_block([done], &[]);
        it.results
            .iter()
            .zip(&it.test.params)
            .for_each(|(result, param)| self.values[result.index()] = self.values[param.index()]);
        true
    }

    fn call(&mut self, result: Value, callee: Callee, args: &[Value]) {
        let mut args: Vec<Reg> = args.iter().map(|&arg| self.get(arg)).collect();
        if callee == Callee::Poll {
            return self.poll(args[0], args[1]);
        }
        let (kind, address) = match Symbol::of(callee) {
            Some(symbol) if self.platform.is_pic => (Kind::Call(Some(symbol)), None),
            Some(symbol) => (Kind::Call(None), Some(self.symbol_address(symbol))),
            None => (Kind::Call(None), Some(args.remove(0))),
        };
        let in_registers = args.len().min(self.platform.arguments().count());
        for (&arg, n) in args.iter().zip(0..).skip(in_registers) {
            self.push(
                Kind::Effect(Mov),
                &[Arg::Memory(Memory { base: Base::Outgoing, index: None, displacement: 8 * n, size: 8 }), arg.into()],
            );
        }
        let (returned, platform) = (self.fresh(self.function.ty(result)), self.platform);
        let inst = self.push(kind, address.map(Arg::Use).as_slice());
        inst.operands.extend(
            args.iter().zip(platform.arguments()).map(|(arg, register)| Operand::reg_fixed_use(arg.id, register)),
        );
        inst.operands.push(Operand::reg_fixed_def(returned.id, RAX));
        let is_lost = |&register: &regalloc2::PReg| {
            register != RAX && (register.class() != GENERAL || !platform.preserves(register))
        };
        inst.clobbers = platform.registers().filter(is_lost).fold(PRegSet::empty(), PRegSet::with);
        self.define(result, returned);
        self.loads.clear();
    }

    pub fn symbol_address(&mut self, symbol: Symbol) -> Reg {
        let address = self.temporary(GENERAL, 8);
        self.push(Kind::Address(symbol), &[Arg::Def(address)]);
        address
    }
}
