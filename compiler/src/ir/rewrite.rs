//! The frame of a pass: it copies a function into a builder, and the pass steps in where it wants a change.

use super::*;
use crate::stack::deeper;

pub(crate) struct Rewriter<'a> {
    pub old: &'a Function,
    pub b: Builder,
    /// The latest copy of each old value. A region may be copied many times.
    copies: Vec<Option<Value>>,
}

impl<'a> Rewriter<'a> {
    pub fn new(old: &'a Function) -> Self {
        Rewriter { old, b: Builder::succeeding(old), copies: vec![None; old.value_count()] }
    }

    /// One that copies into a function which is already being built.
    /// That must have its faults, as the first of its own.
    pub fn into(old: &'a Function, b: Builder) -> Self {
        Rewriter { old, b, copies: vec![None; old.value_count()] }
    }

    pub fn get(&mut self, old: Value) -> Value {
        match self.old.bits(old) {
            Some(bits) => self.b.constant(self.old.ty(old), bits),
            None => self.copies[old.index()].expect("a value is copied before its uses"),
        }
    }

    pub fn get_all(&mut self, old: &[Value]) -> Values {
        old.iter().map(|&value| self.get(value)).collect()
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.copies[old.index()] = Some(new);
    }

    pub fn set_all(&mut self, old: &[Value], new: &[Value]) {
        old.iter().zip(new).for_each(|(&old, &new)| self.set(old, new));
    }

    pub fn access(&mut self, old: &Access) -> Access {
        Access { base: self.get(old.base), offset: self.get(old.offset), mask: old.mask.map(|m| self.get(m)), ..*old }
    }

    pub fn kind(&mut self, old: &LoopKind) -> LoopKind {
        old.clone().map_conditions(|condition| self.get(condition))
    }

    /// Binds a loop's carried values. One that can only ever hold its initial value is bound to that.
    fn carry(&mut self, old: &Carried<'_>, targets: &[Value], inits: &[Value], new: &[Value]) {
        let mut fixed = vec![true; inits.len()];
        let keeps = |fixed: &[bool], n: usize| match old.params.iter().position(|&param| param == old.yields[n]) {
            Some(other) => fixed[other] && inits[other] == inits[n],
            None => old.yields[n] == old.inits[n],
        };
        while let Some(n) = (0..inits.len()).find(|&n| fixed[n] && !keeps(&fixed, n)) {
            fixed[n] = false;
        }
        for (n, &target) in targets.iter().enumerate() {
            self.set(target, if fixed[n] { inits[n] } else { new[n] });
        }
    }
}

struct Carried<'a> {
    inits: &'a [Value],
    params: &'a [Value],
    yields: &'a [Value],
}

/// What holds a rewriter. [`builds!`] implements it.
pub(crate) trait Pass<'a>: Build {
    fn rewriter(&mut self) -> &mut Rewriter<'a>;
}

pub(crate) trait Rewrite<'a>: Pass<'a> {
    /// What a statement becomes.
    fn stmt(&mut self, stmt: &'a Stmt) {
        self.copy(stmt);
    }

    /// What a pure operation becomes, given its new operands.
    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        self.rewriter().b.op(ty, op.clone(), args)
    }

    fn run(mut self) -> Function {
        let old = self.rewriter().old;
        self.region(&old.body, &[]);
        std::mem::replace(&mut self.rewriter().b, Builder::new()).finish()
    }

    /// Rewrites a region's statements here, and returns what it yields.
    fn region(&mut self, region: &'a Region, params: &[Value]) -> Values {
        self.rewriter().set_all(&region.params, params);
        self.statements(&region.stmts);
        self.rewriter().get_all(&region.yields)
    }

    /// Rewrites statements here. Whatever each becomes has its place.
    fn statements(&mut self, stmts: &'a [Stmt]) {
        let (old, outer) = (self.rewriter().old, self.b().place);
        deeper(|| {
            for stmt in stmts {
                self.b().place = old.place(stmt);
                self.stmt(stmt);
            }
        });
        self.b().place = outer;
    }

    /// One iteration of a loop.
    fn iteration(&mut self, old: &'a For, index: Value, carried: &[Value]) -> Values {
        self.region(&old.body, &[&[index], carried].concat())
    }

    fn copy(&mut self, stmt: &'a Stmt) {
        let r = self.rewriter();
        let results = match stmt {
            Stmt::Let(value) => {
                let old = r.old;
                let (op, args) = old.def(*value);
                let args = r.get_all(args);
                let copy = self.operation(old.ty(*value), op, &args);
                return self.rewriter().set(*value, copy);
            }
            Stmt::Load(value, access) => {
                let access = r.access(access);
                [r.b.load(r.old.ty(*value), access)][..].into()
            }
            Stmt::Store(value, access) => {
                let (value, access) = (r.get(*value), r.access(access));
                return r.b.store(value, access);
            }
            Stmt::Prefetch(access) => {
                let access = r.access(access);
                return r.b.prefetch(access);
            }
            Stmt::Check(check) => {
                let (ok, details) = (r.get(check.ok), r.get_all(&check.details));
                return r.b.check(ok, check.fault, &details);
            }
            Stmt::Scratch { bytes, fault, .. } => {
                let bytes = r.get(*bytes);
                [r.b.scratch(bytes, *fault)][..].into()
            }
            Stmt::Local(array) => {
                let (Op::Local(local), shape) = r.old.def(*array) else { unreachable!("it makes a local array") };
                let shape = r.get_all(shape);
                [r.b.local(local.clone(), &shape)][..].into()
            }
            Stmt::Sort(array, routine) => {
                let array = r.get(*array);
                return r.b.sort(array, routine.clone());
            }
            Stmt::Call { result, callee, args } => {
                let args = r.get_all(args);
                [r.b.call(r.old.ty(*result).scalar, *callee, &args)][..].into()
            }
            Stmt::Exit(status) => {
                let status = r.get(*status);
                return r.b.exit(status);
            }
            Stmt::If(it) => {
                let condition = r.get(it.condition);
                self.either(condition, it.cold, |this, taken| {
                    this.region(if taken { &it.then } else { &it.otherwise }, &[])
                })
            }
            Stmt::For(it) => return self.copy_for(it, |_, _| {}),
            Stmt::While(it) => return self.copy_while(it, |_| {}, |_, _| {}),
            Stmt::Parallel(it) => {
                let (count, cost) = (r.get(it.count), r.get(it.cost));
                return self.parallel(count, cost, |this, begin, end| drop(this.region(&it.body, &[begin, end])));
            }
        };
        self.rewriter().set_all(stmt.results(), &results);
    }

    /// Copies a loop, calling `enter` with the new index at the top of its body.
    fn copy_for(&mut self, old: &'a For, enter: impl FnOnce(&mut Self, Value)) {
        let r = self.rewriter();
        let carried = Carried { inits: &old.inits, params: old.carried(), yields: &old.body.yields };
        let (range, kind, inits) =
            ((r.get(old.start), r.get(old.end), old.step), r.kind(&old.kind), r.get_all(&old.inits));
        let results = self.for_nonempty(range, kind, &inits, |this, index, params| {
            this.rewriter().carry(&carried, old.carried(), &inits, params);
            enter(this, index);
            this.region(&old.body, &[index])
        });
        self.rewriter().carry(&carried, &old.results, &inits, &results);
        // The loop runs, so what it sets to a constant ends as that.
        let r = self.rewriter();
        for (&result, &last) in
            old.results.iter().zip(&old.body.yields).filter(|(_, last)| r.old.bits(**last).is_some())
        {
            let constant = r.get(last);
            r.set(result, constant);
        }
    }

    /// Copies a loop, calling `start` at the top of its test, and `enter` with the new condition at the top of its body.
    fn copy_while(&mut self, old: &'a While, start: impl FnOnce(&mut Self), enter: impl FnOnce(&mut Self, Value)) {
        let carried = Carried { inits: &old.inits, params: &old.test.params, yields: &old.body.yields };
        let inits = self.rewriter().get_all(&old.inits);
        let test = |this: &mut Self, params: &[Value]| {
            this.rewriter().carry(&carried, &old.test.params, &inits, params);
            start(this);
            this.region(&old.test, &[])[0]
        };
        let results = self.while_loop(old.kind, &inits, test, |this, _| {
            let condition = this.rewriter().get(old.test.yields[0]);
            enter(this, condition);
            this.region(&old.body, &[])
        });
        self.rewriter().carry(&carried, &old.results, &inits, &results);
    }
}

/// Makes a [`Pass`] of a type whose field `r` is a rewriter of its first lifetime.
macro_rules! builds {
    ($pass:ident<'_ $(, $other:lifetime)*>) => {
        impl $crate::ir::Build for $pass<'_ $(, $other)*> {
            fn b(&mut self) -> &mut $crate::ir::Builder {
                &mut self.r.b
            }
        }

        impl<'a> $crate::ir::Pass<'a> for $pass<'a $(, $other)*> {
            fn rewriter(&mut self) -> &mut $crate::ir::Rewriter<'a> {
                &mut self.r
            }
        }
    };
}

pub(crate) use builds;

impl<'a> Rewrite<'a> for Rewriter<'a> {}

impl<'a> Pass<'a> for Rewriter<'a> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        self
    }
}

impl Build for Rewriter<'_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.b
    }
}
