//! Small arrays cross a meeting of paths as their elements, so that `p = p + v * dt` in a loop needs no memory.
//!
//! Whether every path brings one constant shape shows only as the paths are built. So a kernel is built again with
//! what the last attempt saw, until nothing that was assumed turns out false.

use std::collections::BTreeMap;

use kernelrt::Kind;
use rustc_hash::FxHashSet;

use super::array::{Array, Source};
use super::view::{Root, Storage, View};
use super::{Lowerer, Val};
use crate::check::tree::Local;
use crate::ir::{Value, Values};
use crate::remark::{Decision, Storage as Place};

/// A 6 by 6 matrix. Each element is computed by code of its own.
const MOST_ELEMENTS: i128 = 36;
const ATTEMPTS: usize = 6;

#[derive(Clone, Default)]
pub(super) struct Crossings {
    /// The locals that cross as elements, with their shapes.
    assumed: BTreeMap<Local, Vec<i128>>,
    refused: FxHashSet<Local>,
    /// Those shapes in the function that is being built.
    sizes: BTreeMap<Local, Values>,
    /// What this attempt has seen: further locals that some path brings a small shape to, and false assumptions.
    hopeful: BTreeMap<Local, Vec<i128>>,
    broken: Vec<Local>,
    /// Memory that has crossed, and whether any such was written afterwards. A copy would miss that.
    crossed: FxHashSet<Value>,
    is_written: bool,
}

/// The last of some attempts whose assumptions held.
pub(super) fn settle<'a>(build: impl Fn(Crossings) -> Lowerer<'a>) -> Lowerer<'a> {
    let first = build(Crossings::default());
    if first.crossings.hopeful.is_empty() || first.crossings.is_written || !first.is_sound() {
        return first;
    }
    let mut seen = first.crossings.clone();
    for _ in 0..ATTEMPTS {
        let Crossings { mut assumed, mut refused, hopeful, broken, .. } = seen;
        // An assumption may fail only for want of another.
        for local in broken.into_iter().filter(|_| hopeful.is_empty()) {
            assumed.remove(&local);
            refused.insert(local);
        }
        assumed.extend(hopeful);
        let attempt = build(Crossings { assumed, refused, ..Crossings::default() });
        seen = attempt.crossings.clone();
        if seen.hopeful.is_empty() && seen.broken.is_empty() && attempt.is_sound() {
            return attempt;
        }
    }
    first
}

impl Crossings {
    pub fn has(&self, local: Local) -> bool {
        self.assumed.contains_key(&local)
    }

    pub fn note_store(&mut self, view: &View) {
        self.is_written |= view.storage == Storage::Joined || self.crossed.contains(&view.address());
    }
}

impl<'a> Lowerer<'a> {
    fn is_sound(&self) -> bool {
        self.errors.is_empty() && !self.is_exhausted()
    }

    /// Elements of no consequence, if a local crosses as those.
    pub(super) fn blank_elements(&mut self, local: Local) -> Option<Values> {
        let shape = self.crossings.assumed.get(&local)?.clone();
        self.crossings.sizes.insert(local, shape.iter().map(|&size| self.b.int(size as i64)).collect());
        Some(self.zero(self.kernel.local(local).dtype).repeat(shape.iter().product::<i128>() as usize).into())
    }

    /// The elements of an array, if it crosses into `target` as those.
    pub(super) fn elements(&mut self, array: &Array<'a>, target: Local) -> Option<Values> {
        let is_own = |view: &View| matches!(view.root, Root::Local(local) if self.b.depth_of(local) == self.b.depth());
        let is_copyable = array.view().is_none_or(|view| !view.may_change() || is_own(view));
        let sizes: Option<Vec<i128>> =
            array.shape.iter().map(|&size| self.b.integer(size).filter(|&size| size > 0)).collect();
        let is_small =
            |sizes: &Vec<i128>| sizes.iter().fold(1i128, |count, &size| count.saturating_mul(size)) <= MOST_ELEMENTS;
        let shape = sizes.filter(|sizes| is_copyable && is_small(sizes));
        self.crossings.crossed.extend(array.view().map(View::address));
        let Some(assumed) = self.crossings.assumed.get(&target) else {
            self.crossings
                .hopeful
                .extend(shape.filter(|_| !self.crossings.refused.contains(&target)).map(|shape| (target, shape)));
            return None;
        };
        let Some(shape) = shape.filter(|shape| shape == assumed) else {
            self.crossings.broken.push(target);
            return self.blank_elements(target);
        };
        let (label, mut values) = (self.label(array, Some(target)), Values::new());
        self.crossings.sizes.insert(target, array.shape.clone());
        self.b.remark(self.span, Decision::Stored { label, storage: Place::Registers });
        for position in 0..shape.iter().product() {
            let index =
                |axis: usize| self.b.int((position / shape[axis + 1..].iter().product::<i128>() % shape[axis]) as i64);
            let at: Values = (0..shape.len()).map(index).collect();
            values.extend(self.element(array, &at));
        }
        Some(values)
    }

    /// The array whose elements have crossed.
    pub(super) fn of_elements(&self, local: Local, values: &[Value]) -> Val<'a> {
        let (dtype, shape) = (self.kernel.local(local).dtype, &self.crossings.assumed[&local]);
        let parts = values.chunks(if dtype.kind() == Kind::Complex { 2 } else { 1 });
        let mut items = Vec::from_iter(parts.map(|parts| Val::Number(parts.into())));
        let sizes = &self.crossings.sizes[&local];
        for axis in (0..shape.len()).rev() {
            let list =
                |row: &[Val<'a>]| Val::Array(Array::new(dtype, sizes[axis..].into(), Source::List(row.to_vec())));
            items = items.chunks(shape[axis] as usize).map(list).collect();
        }
        items.remove(0)
    }
}
