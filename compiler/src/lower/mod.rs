//! From arrays to addresses. Each local array that is left becomes scratch memory in C order, each element a distance
//! in bytes, and each function of the prelude its operations.

mod routine;

use crate::ir::*;
use crate::limits::SIZE_LIMIT;
use crate::optimise::{pass, simplify};
use crate::remark::Storage;

/// How the loads of a stage are marked, once it is complete.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stages {
    Frozen,
    /// As any others. The invocations of a GPU must wait for each other's stores.
    Shared,
    /// The same, and a store that accumulates stays one store, which a shader makes atomic.
    Atomic,
}

pub(crate) fn lower(function: &Function, stages: Stages) -> Function {
    let function = pass("lower", Lowerer { r: Rewriter::new(function), stages }.run());
    pass("simplify", simplify(&function))
}

struct Lowerer<'a> {
    r: Rewriter<'a>,
    stages: Stages,
}

builds!(Lowerer<'_>);

impl<'a> Rewrite<'a> for Lowerer<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Let(value) if matches!(self.r.old.def(*value).0, Op::View | Op::Index) => {}
            Stmt::Local(array) => {
                self.allocate(*array);
                self.r.remark_on(*array, Storage::Whole);
            }
            Stmt::Load(value, at) => {
                let at = self.place(at, self.r.old.ty(*value).size());
                let loaded = self.r.b.load(self.r.old.ty(*value), at);
                self.r.set(*value, loaded);
            }
            Stmt::Store(value, old) if self.stages == Stages::Atomic => {
                let (value, at) = (self.r.get(*value), self.place(old, self.r.old.ty(*value).size()));
                self.r.b.store(value, Access { accumulates: old.accumulates, ..at });
            }
            Stmt::Store(value, old) => {
                let (value, at, b) = (self.r.get(*value), self.place(old, self.r.old.ty(*value).size()), &mut self.r.b);
                let updated = old.accumulates.map_or(value, |op| {
                    let before = b.load(b.ty(value), at);
                    b.binary(op, before, value)
                });
                b.store(updated, at);
            }
            Stmt::Prefetch(at) => {
                let at = self.place(at, 1);
                self.r.b.prefetch(at);
            }
            Stmt::Sort(array, routine) => {
                let (address, length) = (self.r.get(*array), self.r.get(self.r.old.shape(*array)[0]));
                routine::sort(&mut self.r.b, routine, address, length);
            }
            _ => self.copy(stmt),
        }
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        match op {
            Op::Apply(routine) => routine::apply(&mut self.r.b, routine, args),
            _ => self.r.b.op(ty, op.clone(), args),
        }
    }
}

impl Lowerer<'_> {
    fn allocate(&mut self, array: Value) {
        let (local, shape) = self.r.old.local(array).expect("the statement makes one");
        let (shape, b) = (self.r.get_all(shape), &mut self.r.b);
        let is_possible = if let [size] = shape[..] {
            b.compare_to(Compare::Lt, size, SIZE_LIMIT)
        } else {
            // Floats count the elements, since integers could overflow.
            let sizes: Values = shape.iter().map(|&size| b.convert(size, Scalar::F32)).collect();
            let count =
                sizes.iter().fold(b.constant(Scalar::F32, 1f32.to_bits().into()), |count, &size| b.mul(count, size));
            let limit = b.float_like(count, SIZE_LIMIT as f64);
            b.compare(Compare::Lt, count, limit)
        };
        // The schedule's own arrays are no larger than some caches.
        if local.label.is_some() {
            b.check(is_possible, local.fault, &[]);
        }
        let bytes = shape.iter().fold(b.int(local.element.size().into()), |bytes, &size| b.mul(bytes, size));
        let address = b.scratch(bytes, local.fault);
        self.r.set(array, address);
    }

    /// Of an element of so many bytes.
    fn place(&mut self, at: &Access, bytes: u32) -> Access {
        let (function, r) = (self.r.old, &mut self.r);
        let (address, first, mut strides) = match function.as_view(at.base) {
            Some(view) => (view.address, r.get(view.offset), r.get_all(view.strides)),
            None => {
                let shape = r.get_all(function.shape(at.base));
                (at.base, r.b.int(0), r.b.dense_strides(function.local_element(at.base).size(), &shape))
            }
        };
        // A name that stands for an argument and then for a local, as in `u = step(u)`, is mostly dense either way.
        let mut dense = Some(i64::from(bytes)).filter(|_| self.stages == Stages::Frozen);
        for (stride, &size) in strides.iter_mut().zip(function.shape(at.base)).rev() {
            if let (Some(dense), Op::Opaque | Op::Select) = (dense, r.b.def(*stride).0) {
                *stride = r.b.op(Scalar::I64, Op::Stride(dense), &[*stride]);
            }
            let size = function.integer(size).and_then(|size| i64::try_from(size).ok()).filter(|&size| size > 0);
            dense = dense.zip(size).and_then(|(dense, size)| dense.checked_mul(size));
        }
        let indices = r.get_all(function.indices(at));
        let frozen = at.frozen && (self.stages == Stages::Frozen || function.local(address).is_none());
        Access { frozen, ..Access::new(r.get(address), r.b.offset(first, &indices, &strides)) }
    }
}
