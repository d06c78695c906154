//! Which arrays get a place of their own, and how they are written. Whether a stage is stored in the end, and how, is
//! for later passes to choose.

use std::sync::Arc;

use kernelrt::spec::FaultKind;
use kernelrt::{DType, Kind};
use smallvec::smallvec;

use super::array::{Array, Source};
use super::view::{Root, Storage, View};
use super::{Lowerer, Val};
use crate::check::tree::{Local, Stmt};
use crate::ir::{self, Build, Compare, LoopKind, Scalar, Value, Values};

/// An axis that goes along a list is written without a loop, up to this size.
const LISTED_AXIS: i128 = 64;

impl<'a> Lowerer<'a> {
    /// The array that `local` names from here on. `rest` are the statements that follow.
    pub(super) fn keep(&mut self, local: Local, array: Array<'a>, rest: &'a [Stmt]) -> Array<'a> {
        let is_written = self.kernel.local(local).written;
        let needs_memory = match array.view() {
            Some(view) => is_written && view.storage == Storage::Temporary,
            None => is_written || array.volatile || (self.usage.is_reused(local) && array.is_computed),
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
        if !matches!(*array.source, Source::Fill { is_unread, .. } if is_unread || self.is_overwritten(local, &array.shape, rest))
        {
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

    /// What reports call an array.
    pub(super) fn label(&self, like: &Array<'a>, owner: Option<Local>) -> String {
        let name = owner
            .and_then(|local| self.kernel.local(local).name.as_ref())
            .map_or("an intermediate array".into(), |name| format!("`{name}`"));
        let size = |&size: &Value| match self.describe(&self.size_when_large(size)) {
            Some(text) if text.contains(' ') => format!("({text}) * "),
            text => text.unwrap_or("_".into()) + " * ",
        };
        format!("{name} ({}{})", like.shape.iter().map(size).collect::<String>(), like.dtype)
    }

    fn allocate(&mut self, like: &Array<'a>, storage: Storage, owner: Option<Local>) -> Array<'a> {
        let label = self.label(like, owner);
        let fault = self.b.add_fault(FaultKind::Memory, self.span, format!("there is no memory for {label}"));
        let local = Arc::new(ir::Local { element: Scalar::of(like.dtype).stored(), label: Some(label), fault });
        let mut shape = like.shape.clone();
        shape.extend((like.dtype.kind() == Kind::Complex).then(|| self.b.int(2)));
        // A stage is never carried, so its memory is free again by the next iteration.
        let spares = if storage == Storage::Temporary { 0 } else { self.carried_memory.len() };
        let array = self.unused_local(&local, &shape, spares);
        let root = if spares == 0 { Root::Local(array) } else { self.dense(like.dtype, &like.shape, array) };
        self.in_memory(like.dtype, like.shape.clone(), root, storage)
    }

    /// A local array that no carried one is in. Of one more than there are such arrays, one is free.
    fn unused_local(&mut self, local: &Arc<ir::Local>, shape: &[Value], spares: usize) -> Value {
        let array = self.b.local(local.clone(), shape);
        let mut is_taken = self.b.bool(false);
        for &carried in self.carried_memory.iter().filter(|_| spares > 0) {
            let is_this = self.b.compare(Compare::Eq, array, carried);
            is_taken = self.b.or(is_taken, is_this);
        }
        self.when(is_taken, &[array], |this| smallvec![this.unused_local(local, shape, spares - 1)])[0]
    }

    /// Memory at an address, in C order.
    pub(super) fn dense(&mut self, dtype: DType, shape: &[Value], address: Value) -> Root {
        let strides = self.b.dense_strides(dtype.size() as u32, shape);
        Root::Strided { address, offset: self.b.int(0), shape: shape.into(), strides }
    }

    pub(super) fn in_memory(&self, dtype: DType, shape: Values, root: Root, storage: Storage) -> Array<'a> {
        let view = View::whole(root, shape.len(), storage, self.zero_and_one);
        Array::new(dtype, shape, Source::Memory(view))
    }

    /// Memory is viewed if its strides are known to allow that, and anything else is copied.
    pub(super) fn reshape(&mut self, array: &Array<'a>, shape: &[Value]) -> Array<'a> {
        // Reverse mode takes different indices for different elements, which a view of a broadcast would not have.
        self.reshaped_view(array, shape).filter(|_| self.region_start.is_none()).unwrap_or_else(|| {
            let memory = self.temporary(array);
            let root = self.dense(array.dtype, shape, memory.view().expect("it is in memory now").address());
            self.in_memory(array.dtype, shape.into(), root, Storage::Temporary)
        })
    }

    /// Axes at either end that keep their sizes keep their strides. Those between must be evenly spaced, as one is.
    fn reshaped_view(&mut self, array: &Array<'a>, shape: &[Value]) -> Option<Array<'a>> {
        let (view, old) = (array.view()?, &array.shape[..]);
        let (offset, strides) = self.byte_layout(array.dtype, view, old.len());
        let is_kept = |(before, after): &(&Value, &Value)| before == after;
        let first = old[..old.len() - 1].iter().zip(shape).take_while(is_kept).count();
        let last = old[first + 1..].iter().rev().zip(shape[first..].iter().rev()).take_while(is_kept).count();
        let (old_end, new_end) = (old.len() - last, shape.len() - last);
        let spaced = |b: &mut ir::Builder, sizes: &[Value]| {
            let mut steps: Values = smallvec![strides[old_end - 1]; sizes.len()];
            (1..sizes.len()).rev().for_each(|axis| steps[axis - 1] = b.mul(steps[axis], sizes[axis]));
            steps
        };
        (spaced(&mut self.b, &old[first..old_end])[..] == strides[first..old_end]).then(|| {
            let between = spaced(&mut self.b, &shape[first..new_end]);
            let strides = [&strides[..first], &between, &strides[old_end..]].concat().into();
            let root = Root::Strided { address: view.address(), offset, shape: shape.into(), strides };
            self.in_memory(array.dtype, shape.into(), root, view.storage)
        })
    }

    /// `place[...] = value`. If the value `may_overlap`, it is read completely first unless that makes no difference.
    pub(super) fn assign(&mut self, place: &Array<'a>, value: Val<'a>, may_overlap: bool) {
        let Val::Array(mut array) = value else { return self.store(place, &value) };
        // Views say nothing of sizes, so `x[:1]` has the view of `x` and is still stored in other elements.
        let mut is_aligned = array.shape.len() == place.shape.len();
        for (&wanted, &given) in place.shape.iter().rev().zip(array.shape.iter().rev()) {
            if self.stretches(given) {
                is_aligned &= given == wanted;
                self.require_stretch(given, wanted);
            } else {
                self.same_size(given, wanted);
            }
        }
        if is_aligned && array.view() == place.view() {
            return;
        }
        if may_overlap && place.view().is_some_and(|view| reads_elsewhere(&array, view, is_aligned)) {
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
        let store_item = |this: &mut Self, index| {
            let item = value.array().map_or_else(|| value.clone(), |array| this.item(array, index));
            let Val::Array(row) = this.item(place, index) else { unreachable!("an item of memory is a view") };
            this.store(&row, &item);
            Values::new()
        };
        let is_listed = |length: &i128| match value.array() {
            Some(array) if let Source::List(items) = &*array.source => array.listed && items.len() as i128 == *length,
            Some(array) => array.listed && array.shape.len() == 1 && *length <= LISTED_AXIS,
            None => false,
        };
        let Some(length) = self.b.integer(length).filter(is_listed) else {
            let range = (self.b.int(0), length, 1);
            self.for_each(range, LoopKind::map(self.span), &[], |this, index, _| store_item(this, index));
            return;
        };
        for index in 0..length {
            let index = self.b.int(index as i64);
            store_item(self, index);
        }
    }
}

/// Whether computing an element of `array` may read an element of `place` other than the one that it is stored to.
fn reads_elsewhere(array: &Array<'_>, place: &View, aligned: bool) -> bool {
    let any =
        |values: &[Val<'_>], aligned| values.iter().filter_map(Val::array).any(|a| reads_elsewhere(a, place, aligned));
    match &*array.source {
        Source::Memory(view) if !view.may_change() || (aligned && view == place) => false,
        Source::Memory(view) => {
            view.address() == place.address() || [view.storage, place.storage].contains(&Storage::Joined)
        }
        Source::Fill { .. } | Source::Table(_) => false,
        Source::List(items) => any(items, false),
        Source::Generate { closure, pointwise } => any(&closure.captures, aligned && *pointwise),
        Source::Reindex(inner, _) => reads_elsewhere(inner, place, false),
        Source::Marked(_, arrays) => arrays.iter().any(|array| reads_elsewhere(array, place, aligned)),
    }
}
