//! When an array is put in memory, and how memory is read and written.

use kernelrt::spec::FaultKind;
use kernelrt::{DType, Kind};
use smallvec::smallvec;

use super::array::{Array, Source, Storage, View};
use super::{Lowerer, Val};
use crate::check::tree::{Local, Stmt};
use crate::ir::{Access, Binary, Build, Compare, FaultId, Free, LoopKind, NO_MEMORY, Origin, Scalar, Value, Values};

/// An axis of a constant size up to this is written without a loop, so that the lanes can go to the loop around it.
const UNROLLED_AXIS: i128 = 7;
const UNROLLED_LIST: i128 = 64;
/// No size is this large, so arithmetic on a few sizes cannot overflow.
pub(super) const SIZE_LIMIT: i64 = 1 << 48;

impl<'a> Lowerer<'a> {
    /// The array that `local` names from here on. `rest` are the statements that follow.
    pub(super) fn keep(&mut self, local: Local, array: Array<'a>, rest: &'a [Stmt]) -> Array<'a> {
        let is_written = self.kernel.local(local).written;
        let needs_memory = match array.view() {
            Some(view) => is_written && view.storage == Storage::Temporary,
            None => is_written || array.volatile || (self.usage.is_reused(local) && !array.is_cheap()),
        };
        if !needs_memory {
            return array;
        }
        let fits = |output: &Array<'a>| {
            output.shape.len() == array.shape.len()
                && array.shape.iter().zip(&output.shape).all(|(&a, &b)| a == b || !self.stretches(a))
        };
        let destination = self.frame.destinations.get(&local).cloned().filter(fits);
        self.frame.destinations.remove(&local);
        let memory = match destination {
            Some(output) => {
                let shape = array.shape.iter().zip(&output.shape).map(|(&a, &b)| self.same_size(a, b)).collect();
                Array { shape, ..output }
            }
            None => self.allocate(&array, if is_written { Storage::Mutable } else { Storage::Temporary }, Some(local)),
        };
        if !(matches!(*array.source, Source::Fill(_)) && self.is_overwritten(local, &array.shape, rest)) {
            self.store(&memory, &Val::Array(array));
        }
        memory
    }

    pub(super) fn temporary(&mut self, array: &Array<'a>) -> Array<'a> {
        self.copy_of(array, Storage::Temporary, None)
    }

    pub(super) fn copy_of(&mut self, array: &Array<'a>, storage: Storage, owner: Option<Local>) -> Array<'a> {
        let memory = self.allocate(array, storage, owner);
        self.store(&memory, &Val::Array(array.clone()));
        memory
    }

    fn allocate(&mut self, like: &Array<'a>, storage: Storage, owner: Option<Local>) -> Array<'a> {
        let ok = if let [size] = like.shape[..] {
            self.b.compare_to(Compare::Lt, size, SIZE_LIMIT)
        } else {
            let sizes: Values = like.shape.iter().map(|&size| self.b.convert(size, Scalar::F32)).collect();
            let count = sizes[1..].iter().fold(sizes[0], |count, &size| self.b.mul(count, size));
            let limit = self.b.float_like(count, SIZE_LIMIT as f64);
            self.b.compare(Compare::Lt, count, limit)
        };
        self.check(ok, FaultKind::Memory, "this array is too large for any memory", &[]);
        let element = self.b.int(like.dtype.size() as i64);
        let bytes = like.shape.iter().fold(element, |bytes, &size| self.b.mul(bytes, size));
        let name = owner
            .and_then(|local| self.kernel.local(local).name.as_ref())
            .map_or("an intermediate array".into(), |name| format!("`{name}`"));
        let sizes =
            like.shape.iter().map(|&size| self.describe(&self.size_when_large(size)).unwrap_or("_".into()) + " * ");
        let fault = self.b.add_fault(
            FaultKind::Memory,
            self.span,
            format!("{NO_MEMORY}{name} ({}{})", sizes.collect::<String>(), like.dtype),
        );
        let base = self.unused_scratch(bytes, fault, self.carried_memory.len());
        self.dense(like.dtype, &like.shape, base, storage)
    }

    /// Scratch memory that no carried array is in. Of one more block than there are such arrays, one is free.
    fn unused_scratch(&mut self, bytes: Value, fault: FaultId, spares: usize) -> Value {
        let block = self.b.scratch(bytes, fault);
        let mut is_taken = self.b.bool(false);
        for &carried in self.carried_memory.iter().filter(|_| spares > 0) {
            let is_this = self.b.compare(Compare::Eq, block, carried);
            is_taken = self.b.or(is_taken, is_this);
        }
        self.when(is_taken, &[block], |this| smallvec![this.unused_scratch(bytes, fault, spares - 1)])[0]
    }

    /// Memory at `base` as an array in C order.
    pub(super) fn dense(&mut self, dtype: DType, shape: &[Value], base: Value, storage: Storage) -> Array<'a> {
        let mut strides: Values = smallvec![self.b.int(dtype.size() as i64); shape.len()];
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = self.b.mul(strides[axis], shape[axis]);
        }
        Array::new(dtype, shape.into(), Source::Memory(View { base, offset: self.b.int(0), strides, storage }))
    }

    /// Memory that is known to be in C order is viewed, and anything else is copied.
    pub(super) fn reshape(&mut self, array: &Array<'a>, shape: &[Value]) -> Array<'a> {
        let is_dense = |view: &&View| {
            let dense = self.dense(array.dtype, &array.shape, view.base, view.storage);
            view.storage != Storage::Frozen && dense.view() == Some(view)
        };
        let memory = if array.view().filter(is_dense).is_some() { array.clone() } else { self.temporary(array) };
        let view = memory.view().expect("it is in memory now");
        self.dense(array.dtype, shape, view.base, view.storage)
    }

    /// `place[...] = value`. If the value `may_overlap`, it is read completely first unless that makes no difference.
    pub(super) fn assign(&mut self, place: &Array<'a>, value: Val<'a>, may_overlap: bool) {
        let Val::Array(mut array) = value else { return self.store(place, &value) };
        for (&wanted, &given) in place.shape.iter().rev().zip(array.shape.iter().rev()) {
            if self.stretches(given) {
                self.require_stretch(given, wanted)
            } else {
                self.same_size(given, wanted)
            };
        }
        if array.view() == place.view() && array.shape.len() == place.shape.len() {
            return;
        }
        if may_overlap && place.view().is_some_and(|view| reads_elsewhere(&array, view, true)) {
            array = self.temporary(&array);
        }
        let stretched = self.stretch(&array, &place.shape);
        self.store(place, &Val::Array(stretched));
    }

    /// Writes a number, or an array of the same shape, to memory.
    pub(super) fn store(&mut self, place: &Array<'a>, value: &Val<'a>) {
        let Some(&length) = place.shape.first() else {
            let parts = value.array().map_or_else(|| value.clone().parts(), |array| self.element(array, &[]));
            return self.store_element(place.dtype, place.view().expect("only memory is written"), &parts);
        };
        let unrolled = if value.array().is_some_and(|array| array.listed) { UNROLLED_LIST } else { UNROLLED_AXIS };
        let kind = LoopKind::free(Origin::Array, self.span, Free::default());
        self.unroll_or_loop(length, unrolled, kind, &[], |this, index, _| {
            let item = value.array().map_or_else(|| value.clone(), |array| this.item(array, index));
            let Val::Array(row) = this.item(place, index) else { unreachable!("an item of memory is a view") };
            this.store(&row, &item);
            Values::new()
        });
    }

    pub(super) fn load(&mut self, dtype: DType, view: &View, offset: Value) -> Values {
        let (scalar, stored) = (Scalar::of(dtype), stored_as(dtype));
        let part = |n: u32| {
            let offset = self.b.with_constant(Binary::Add, offset, n * scalar.size());
            let value = self
                .b
                .load(stored, Access { frozen: view.storage == Storage::Frozen, ..Access::new(view.base, offset) });
            self.b.convert(value, scalar)
        };
        (0..if dtype.kind() == Kind::Complex { 2 } else { 1 }).map(part).collect()
    }

    fn store_element(&mut self, dtype: DType, view: &View, parts: &[Value]) {
        let stored = stored_as(dtype);
        for (&part, n) in parts.iter().zip(0..) {
            let (value, offset) =
                (self.b.convert(part, stored), self.b.with_constant(Binary::Add, view.offset, n * stored.size()));
            self.b.store(value, Access::new(view.base, offset));
        }
    }
}

fn stored_as(dtype: DType) -> Scalar {
    if dtype == DType::Bool { Scalar::U8 } else { Scalar::of(dtype) }
}

/// Whether computing an element of `array` may read an element of `place` other than the one that it is stored to.
fn reads_elsewhere(array: &Array<'_>, place: &View, aligned: bool) -> bool {
    let any =
        |values: &[Val<'_>], aligned| values.iter().filter_map(Val::array).any(|a| reads_elsewhere(a, place, aligned));
    match &*array.source {
        Source::Memory(view) if view.storage == Storage::Frozen || (aligned && view == place) => false,
        Source::Memory(view) => view.base == place.base || [view.storage, place.storage].contains(&Storage::Joined),
        Source::Fill(_) | Source::Table(_) => false,
        Source::List(items) => any(items, false),
        Source::Generate { closure, pointwise } => any(&closure.captures, aligned && *pointwise),
        Source::Reindex(inner, _) => reads_elsewhere(inner, place, false),
    }
}
