//! Views of memory, as maps from their indices to those of the array that they lie in.

use kernelrt::{DType, Kind};
use smallvec::smallvec;

use super::Lowerer;
use crate::ir::{Access, Builder, Scalar, Value, Values};

#[derive(Clone, PartialEq)]
pub(super) struct View {
    pub root: Root,
    /// One for each axis of the root.
    pub axes: Vec<Axis>,
    pub storage: Storage,
}

#[derive(Clone, PartialEq)]
pub(super) enum Root {
    Local(Value),
    /// The offset and the strides are in bytes.
    Strided {
        address: Value,
        offset: Value,
        shape: Values,
        strides: Values,
    },
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    /// An input or a table.
    Frozen,
    /// A stage: a local array that is written once, where it is made.
    Temporary,
    /// An output, an `inout` or a local array.
    Mutable,
    /// Whichever memory arrived where paths met.
    Joined,
}

/// An index into one axis: `start`, plus `step` times the index into an axis of the view.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Axis {
    pub start: Value,
    pub along: Option<(usize, Value)>,
}

impl Axis {
    pub fn whole(b: &mut Builder, axis: usize) -> Axis {
        Axis { start: b.int(0), along: Some((axis, b.int(1))) }
    }

    pub fn position(&self, b: &mut Builder, at: &[Value]) -> Value {
        self.along.map_or(self.start, |(from, step)| b.offset(self.start, &[at[from]], &[step]))
    }

    pub fn is_constant(&self, b: &Builder) -> bool {
        b.bits(self.start).is_some() && self.along.is_none_or(|(_, step)| b.bits(step).is_some())
    }
}

impl View {
    /// All of a root.
    pub fn whole(root: Root, rank: usize, storage: Storage, [zero, one]: [Value; 2]) -> View {
        View { root, axes: (0..rank).map(|axis| Axis { start: zero, along: Some((axis, one)) }).collect(), storage }
    }

    pub fn may_change(&self) -> bool {
        matches!(self.storage, Storage::Mutable | Storage::Joined)
    }

    pub fn address(&self) -> Value {
        let (Root::Local(address) | Root::Strided { address, .. }) = self.root;
        address
    }

    /// A view of this one, which has an [`Axis`] for each of its own.
    pub fn through(&self, b: &mut Builder, outer: &[Axis]) -> View {
        let compose = |axis: &Axis| {
            let Some((from, step)) = axis.along else { return *axis };
            let start = b.offset(axis.start, &[outer[from].start], &[step]);
            Axis { start, along: outer[from].along.map(|(from, outer_step)| (from, b.mul(step, outer_step))) }
        };
        View { axes: self.axes.iter().map(compose).collect(), ..self.clone() }
    }
}

impl Lowerer<'_> {
    /// The root as the IR has it.
    fn array_value(&mut self, dtype: DType, root: &Root) -> Value {
        match root {
            Root::Local(array) => *array,
            Root::Strided { address, offset, shape, strides } => {
                let (mut shape, mut strides) = (shape.clone(), strides.clone());
                if dtype.kind() == Kind::Complex {
                    shape.push(self.b.int(2));
                    strides.push(self.b.int(Scalar::of(dtype).size().into()));
                }
                self.b.view(*address, *offset, &shape, &strides)
            }
        }
    }

    /// The offset of a view's first element from its address, then its strides.
    pub(super) fn byte_layout(&mut self, dtype: DType, view: &View, rank: usize) -> (Value, Values) {
        let array = self.array_value(dtype, &view.root);
        let (_, first, own) = self.b.layout(array);
        let mut strides: Values = smallvec![self.b.int(0); rank];
        for (axis, &stride) in view.axes.iter().zip(&own) {
            if let Some((from, step)) = axis.along {
                strides[from] = self.b.offset(strides[from], &[step], &[stride]);
            }
        }
        (self.b.offset(first, &Values::from_iter(view.axes.iter().map(|axis| axis.start)), &own), strides)
    }

    /// Where each part of an element is.
    fn parts(&mut self, dtype: DType, view: &View, at: &[Value]) -> Vec<Access> {
        let array = self.array_value(dtype, &view.root);
        let indices: Values = view.axes.iter().map(|axis| axis.position(&mut self.b, at)).collect();
        if dtype.kind() != Kind::Complex {
            return vec![self.b.element(array, &indices)];
        }
        self.zero_and_one.map(|part| self.b.element(array, &[&indices[..], &[part]].concat())).into()
    }

    pub(super) fn load(&mut self, dtype: DType, view: &View, at: &[Value]) -> Values {
        let (scalar, parts) = (Scalar::of(dtype), self.parts(dtype, view, at));
        let part = |at| {
            let value = self.b.load(scalar.stored(), Access { frozen: !view.may_change(), ..at });
            self.b.convert(value, scalar)
        };
        parts.into_iter().map(part).collect()
    }

    pub(super) fn store_element(&mut self, dtype: DType, view: &View, parts: &[Value]) {
        self.crossings.note_store(view);
        for (&part, at) in parts.iter().zip(self.parts(dtype, view, &[])) {
            let value = self.b.convert(part, Scalar::of(dtype).stored());
            self.b.store(value, at);
        }
    }
}
