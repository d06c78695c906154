//! Cuts vectors into registers. Afterwards every vector is one whole register, of which perhaps only the first lanes
//! matter, and a mask is signed integers that are 0 or -1, unless the target has registers for masks.

use smallvec::smallvec;

use super::shuffle::shuffle;
use super::{address, masks};
use crate::ir::*;
use crate::target::Target;

pub(super) fn split(function: &Function, target: Target) -> Function {
    let mut splitter = Splitter {
        old: function,
        b: Builder::succeeding(function),
        target,
        parts: vec![Values::new(); function.value_count()],
        mask_sizes: masks::sizes(function),
    };
    splitter.statements(&function.body);
    splitter.b.finish()
}

struct Splitter<'a> {
    old: &'a Function,
    b: Builder,
    target: Target,
    /// The registers of each old value.
    parts: Vec<Values>,
    mask_sizes: Vec<u32>,
}

impl Build for Splitter<'_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.b
    }
}

impl<'a> Splitter<'a> {
    /// What a value's lanes are held as.
    fn held_as(&self, value: Value) -> Scalar {
        match (self.old.ty(value), self.mask_sizes[value.index()]) {
            (ty, _) if ty.scalar != Scalar::Bool || !ty.is_vector() => ty.scalar,
            (_, 0) => Scalar::I32,
            (_, size) => Scalar::of_size(size, true),
        }
    }

    fn register(&self, scalar: Scalar) -> Type {
        scalar.by((self.target.register_bytes() / scalar.size()) as u16)
    }

    /// The register for lanes of `scalar`, or for a mask of such lanes.
    fn holder(&self, scalar: Scalar, is_mask: bool) -> Type {
        let register = self.register(scalar);
        if is_mask && self.target == Target::Avx512 { register.with(Scalar::Bool) } else { register }
    }

    fn registers(&self, scalar: Scalar, lanes: u16) -> usize {
        lanes.div_ceil(self.register(scalar).lanes).into()
    }

    fn scalar(&mut self, value: Value) -> Value {
        self.get(value, self.old.ty(value).scalar)[0]
    }

    /// A value's registers. A mask is resized to lanes of `scalar`.
    fn get(&mut self, value: Value, scalar: Scalar) -> Values {
        let ty = self.old.ty(value);
        let (is_mask, count) = (ty.scalar == Scalar::Bool, self.registers(scalar, ty.lanes));
        let holder = self.holder(scalar, is_mask);
        match self.old.def(value) {
            (&Op::Const(bits), _) if !ty.is_vector() => smallvec![self.b.constant(ty, bits)],
            (&Op::Const(bits), _) => {
                smallvec![self.b.constant(holder, if is_mask { bits * holder.scalar.ones() } else { bits }); count]
            }
            (Op::Splat, &[one]) => {
                let mut one = self.scalar(one);
                if is_mask {
                    let [yes, no] = [holder.scalar.ones(), 0].map(|bits| self.b.constant(holder.scalar, bits));
                    one = self.b.select(one, yes, no);
                }
                smallvec![self.b.splat(one, holder.lanes); count]
            }
            _ if is_mask && ty.is_vector() => self.resize(value, scalar),
            _ => self.parts[value.index()].clone(),
        }
    }

    /// Converts between integers, between floats or between masks, by halving or doubling the width.
    fn resize(&mut self, value: Value, to: Scalar) -> Values {
        let (Type { scalar, lanes }, mut from) = (self.old.ty(value), self.held_as(value));
        let mask = scalar == Scalar::Bool;
        let mut parts = if mask { self.parts[value.index()].clone() } else { self.get(value, from) };
        while from.size() != to.size() {
            let widens = from.size() < to.size();
            let size = if widens { 2 * from.size() } else { from.size() / 2 };
            from = if to.is_float() { to } else { Scalar::of_size(size, from.is_signed()) };
            let ty = self.holder(from, mask);
            parts = match widens {
                true => (0..self.registers(from, lanes))
                    .map(|n| self.b.op(ty, Op::Widen { high: n % 2 == 1 }, &[parts[n / 2]]))
                    .collect(),
                false => parts
                    .chunks(2)
                    .map(|pair| self.b.op(ty, Op::Narrow { mask }, &[pair[0], pair[pair.len() - 1]]))
                    .collect(),
            };
        }
        if mask { parts } else { parts.iter().map(|&part| self.b.bitcast(part, to)).collect() }
    }

    /// The registers of values on their way to `targets`.
    fn flatten(&mut self, sources: &[Value], targets: &[Value]) -> Values {
        sources.iter().zip(targets).flat_map(|(&source, &target)| self.get(source, self.held_as(target))).collect()
    }

    fn bind(&mut self, values: &[Value], mut registers: &[Value]) {
        for &value in values {
            let (own, rest) = registers.split_at(self.registers(self.held_as(value), self.old.ty(value).lanes));
            (self.parts[value.index()], registers) = (own.into(), rest);
        }
    }

    fn statements(&mut self, region: &'a Region) {
        for stmt in &region.stmts {
            self.b.place = self.old.place(stmt);
            let results = self.stmt(stmt);
            self.bind(stmt.results(), &results);
        }
    }

    fn yielding(&mut self, region: &'a Region, targets: &[Value]) -> Values {
        self.statements(region);
        self.flatten(&region.yields, targets)
    }

    fn stmt(&mut self, stmt: &'a Stmt) -> Values {
        match stmt {
            Stmt::Let(value) => return self.operation(*value),
            Stmt::Load(value, at) => {
                let ty = self.old.ty(*value);
                let ty = if ty.is_vector() { self.register(ty.scalar) } else { ty };
                return self.places(ty, at).into_iter().map(|at| self.b.load(ty, at)).collect();
            }
            Stmt::Store(value, at) => {
                let parts = self.get(*value, self.old.ty(*value).scalar);
                self.places(self.b.ty(parts[0]), at)
                    .into_iter()
                    .zip(parts)
                    .for_each(|(at, part)| self.b.store(part, at));
            }
            Stmt::Prefetch(at) => self.places(Scalar::U8.into(), at).into_iter().for_each(|at| self.b.prefetch(at)),
            Stmt::Check(check) => {
                let (ok, details) = (self.scalar(check.ok), self.flatten(&check.details, &check.details));
                self.b.check(ok, check.fault, &details);
            }
            Stmt::Scratch { bytes, fault, .. } => {
                let bytes = self.scalar(*bytes);
                return smallvec![self.b.scratch(bytes, *fault)];
            }
            Stmt::If(it) => {
                let condition = self.scalar(it.condition);
                return self.either(condition, it.cold, |this, taken| {
                    this.yielding(if taken { &it.then } else { &it.otherwise }, &it.results)
                });
            }
            Stmt::For(it) => {
                let (range, inits) =
                    ((self.scalar(it.start), self.scalar(it.end), it.step), self.flatten(&it.inits, &it.results));
                return self.for_nonempty(range, it.kind.copy(it.kind.version), &inits, |this, index, carried| {
                    this.bind(&it.body.params, &[&[index], carried].concat());
                    this.yielding(&it.body, &it.results)
                });
            }
            Stmt::While(it) => {
                let inits = self.flatten(&it.inits, &it.results);
                let test = |this: &mut Self, carried: &[Value]| {
                    this.bind(&it.test.params, carried);
                    this.yielding(&it.test, &it.test.yields)[0]
                };
                return self.while_loop(it.kind, &inits, test, |this, _| this.yielding(&it.body, &it.results));
            }
            Stmt::Parallel(it) => {
                let (count, cost) = (self.scalar(it.count), self.scalar(it.cost));
                self.parallel(count, cost, |this, begin, end| {
                    this.bind(&it.body.params, &[begin, end]);
                    this.statements(&it.body);
                });
            }
            Stmt::Call { result, callee, args } => {
                let args = self.flatten(args, args);
                return smallvec![self.b.call(self.old.ty(*result).scalar, *callee, &args)];
            }
            Stmt::Local(_) | Stmt::Sort(..) | Stmt::Exit(_) => unreachable!("these belong to other stages"),
        }
        Values::new()
    }

    /// An access for each register of type `ty`.
    fn places(&mut self, ty: Type, old: &Access) -> Vec<Access> {
        let whole = Access { base: self.scalar(old.base), offset: self.scalar(old.offset), ..*old };
        let (whole, masks) =
            (address::canonical(&mut self.b, whole), old.mask.map(|mask| self.get(mask, ty.scalar.signed())));
        let place = |n: u16| Access {
            displacement: whole.displacement + i32::from(n) * ty.size() as i32,
            lanes: old.lanes.min(ty.lanes),
            mask: masks.as_ref().map(|masks| masks[usize::from(n)]),
            ..whole
        };
        (0..old.lanes.div_ceil(ty.lanes)).map(place).collect()
    }

    fn operation(&mut self, value: Value) -> Values {
        let (ty, (op, args), held) = (self.old.ty(value), self.old.def(value), self.held_as(value));
        let source = args.last().map_or(ty, |&arg| self.old.ty(arg));
        let register = self.holder(held, ty.scalar == Scalar::Bool);
        match (op, args) {
            (Op::Any | Op::Bits, &[mask]) => smallvec![self.summarise(op, mask)],
            (&Op::Extract(lane), &[vector]) => {
                let part = self.get(vector, held)[usize::from(lane / register.lanes)];
                smallvec![self.b.extract(part, lane % register.lanes)]
            }
            _ if !ty.is_vector() => {
                let args = self.flatten(args, args);
                smallvec![self.b.op(ty, op.clone(), &args)]
            }
            (Op::Splat, _) => self.get(value, held),
            (Op::Build, _) => self
                .flatten(args, args)
                .chunks(register.lanes.into())
                .map(|lanes| self.b.op(register, Op::Build, lanes))
                .collect(),
            (Op::Shuffle(lanes), _) => {
                let (sources, each) =
                    (self.flatten(args, args), self.registers(held, source.lanes) as u16 * register.lanes);
                let lanes: Vec<u16> =
                    lanes.iter().map(|lane| lane / source.lanes * each + lane % source.lanes).collect();
                lanes
                    .chunks(register.lanes.into())
                    .map(|lanes| shuffle(&mut self.b, self.target, &sources, lanes))
                    .collect()
            }
            (Op::Pick, &[table, indices]) => {
                let (table, indices) = (self.get(table, held)[0], self.get(indices, source.scalar));
                indices.into_iter().map(|part| self.b.op(register, Op::Pick, &[table, part])).collect()
            }
            (Op::Convert, &[x]) if source.scalar.is_float() == held.is_float() => self.resize(x, held),
            // A half's bits take half a register.
            (Op::Unary(Unary::FromHalf), &[x]) => {
                let parts = self.get(x, source.scalar);
                (0..self.registers(held, ty.lanes))
                    .map(|n| self.b.op(register, Op::WidenHalf { high: n % 2 == 1 }, &[parts[n / 2]]))
                    .collect()
            }
            (Op::Unary(Unary::ToHalf), &[x]) => self
                .get(x, source.scalar)
                .chunks(2)
                .map(|pair| self.b.op(register, Op::NarrowHalf, &[pair[0], pair[pair.len() - 1]]))
                .collect(),
            _ => {
                let held_as = |arg: Value| {
                    if self.old.ty(arg).scalar == Scalar::Bool { held.signed() } else { self.old.ty(arg).scalar }
                };
                let scalars: Vec<Scalar> = args.iter().map(|&arg| held_as(arg)).collect();
                let parts: Vec<Values> = args.iter().zip(scalars).map(|(&arg, scalar)| self.get(arg, scalar)).collect();
                let part = |n| {
                    let args: Values = parts.iter().map(|parts| parts[n]).collect();
                    if *op == Op::Select {
                        masks::select(&mut self.b, args[0], args[1], args[2])
                    } else {
                        self.b.op(register, op.clone(), &args)
                    }
                };
                (0..parts[0].len()).map(part).collect()
            }
        }
    }

    /// `Any` or `Bits` of a mask.
    fn summarise(&mut self, op: &Op, mask: Value) -> Value {
        let (lanes, held) = (self.old.ty(mask).lanes, self.held_as(mask));
        let (parts, each, b) = (self.get(mask, held), self.register(held).lanes, &mut self.b);
        if *op == Op::Any && lanes >= each {
            let union = parts[1..].iter().fold(parts[0], |union, &part| b.or(union, part));
            return b.any(union);
        }
        let mut all = b.constant(Scalar::U64, 0);
        for (&part, n) in parts.iter().zip(0..) {
            let bits = b.op(Scalar::U64, Op::Bits, &[part]);
            let bits = b.with_constant(Binary::Shl, bits, n * each);
            all = b.or(all, bits);
        }
        let all = b.with_constant(Binary::And, all, if lanes < each { (1 << lanes) - 1 } else { u64::MAX });
        if *op == Op::Any { b.convert(all, Scalar::Bool) } else { all }
    }
}
