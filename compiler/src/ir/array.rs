//! What only the array stage has: arrays as values, elements by their indices, and functions as single operations.
//!
//! There, an [`Access`] has an array as its base and an [`Op::Index`] as its offset. An array is an [`Op::View`] of
//! memory, or a [`Stmt::Local`], whose layout is the schedule's to choose unless something takes its address. A complex
//! array is a real one with a last axis of 2.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::*;
use crate::remark::{Decision, Storage};

/// An array of the body's own.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Local {
    pub element: Scalar,
    /// As reports name it, like `` `e` (N * float32) ``. None for the schedule's working memory.
    pub label: Option<String>,
    /// For when there is no memory for it.
    pub fault: FaultId,
}

/// A function of the prelude. It reads its arguments as a loop does, and a scalar result is its last argument.
#[derive(Debug)]
pub(crate) struct Routine {
    pub name: String,
    pub function: Function,
    pub cost: u32,
}

/// Each routine is made once, so its address names it.
impl PartialEq for Routine {
    fn eq(&self, other: &Routine) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Routine {}

impl Hash for Routine {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.cost);
    }
}

/// The operands of an [`Op::View`].
pub(crate) struct View<'f> {
    pub address: Value,
    pub offset: Value,
    pub shape: &'f [Value],
    pub strides: &'f [Value],
}

impl Function {
    pub(crate) fn as_view(&self, array: Value) -> Option<View<'_>> {
        let (Op::View, &[address, offset, ref axes @ ..]) = self.def(array) else { return None };
        let (shape, strides) = axes.split_at(axes.len() / 2);
        Some(View { address, offset, shape, strides })
    }

    pub(crate) fn shape(&self, array: Value) -> &[Value] {
        self.as_view(array).map_or(self.def(array).1, |view| view.shape)
    }

    pub(crate) fn indices(&self, at: &Access) -> &[Value] {
        self.def(at.offset).1
    }

    /// A local array and its shape.
    pub(crate) fn local(&self, array: Value) -> Option<(&Local, &[Value])> {
        if let (Op::Local(local), shape) = self.def(array) { Some((local, shape)) } else { None }
    }

    pub(crate) fn local_element(&self, array: Value) -> Scalar {
        self.local(array).expect("it is a local array").0.element
    }

    /// How many elements a local array has, if that is a constant.
    pub(crate) fn element_count(&self, array: Value) -> Option<i128> {
        self.local(array)?.1.iter().try_fold(1i128, |count, &size| count.checked_mul(self.integer(size)?))
    }

    /// The local array, argument or table that an array lies in. None if that depends on the path taken.
    pub(crate) fn owner(&self, array: Value) -> Option<Value> {
        match self.def(array) {
            (Op::Local(_) | Op::Argument(_) | Op::Table(_), _) => Some(array),
            (Op::View, &[address, ..]) => self.owner(address),
            _ => None,
        }
    }

    /// Whether a view is an argument at one outer position, with each axis as the signature has it.
    pub(crate) fn is_whole_argument(&self, array: Value) -> bool {
        let Some(View { address, offset, shape, strides }) = self.as_view(array) else { return false };
        let (&Op::Argument(n), (Op::Binary(Binary::Mul), factors)) = (self.def(address).0, self.def(offset)) else {
            return false;
        };
        let is_outer = |&step: &Value| matches!(*self.def(step).0, Op::Step { slot, .. } if slot == u16::from(n));
        let is_whole = |(&step, &size): (&Value, &Value)| match (self.def(step).0, self.def(size).0) {
            (&Op::Step { length: Some(Length::Short(length)), .. }, &Op::Const(size)) => size == u64::from(length),
            (&Op::Step { length: Some(Length::Dimension(own)), .. }, &Op::Dimension(size)) => own == size,
            _ => false,
        };
        factors.iter().any(is_outer)
            && strides.iter().zip(shape).all(is_whole)
            && strides.iter().enumerate().all(|(axis, step)| !strides[..axis].contains(step))
    }

    pub(crate) fn is_table(&self, array: Value) -> bool {
        self.owner(array).is_some_and(|owner| matches!(self.def(owner).0, Op::Table(_)))
    }

    pub(crate) fn working_fault(&self) -> Fault {
        Fault { kind: FaultKind::Memory, message: "there is no memory for partial results".into(), span: self.span }
    }

    /// Every target must have the same faults, so this one is added before any schedule, to a body that has loops.
    pub(crate) fn allow_working_memory(&mut self) {
        let has_loops = self.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if !it.kind.is_outer));
        if has_loops && !self.faults.contains(&self.working_fault()) {
            self.faults.push(self.working_fault());
        }
    }

    /// The local arrays that are reached only by their indices.
    pub(crate) fn unaddressed_locals(&self) -> FxHashSet<Value> {
        let (mut locals, mut uses) = (Vec::new(), self.use_counts());
        self.body.walk(&mut |stmt| match stmt {
            Stmt::Local(array) => locals.push(*array),
            Stmt::Load(_, at) | Stmt::Store(_, at) => uses[at.base.index()] -= 1,
            _ => {}
        });
        locals.into_iter().filter(|array| uses[array.index()] == 0).collect()
    }
}

impl Builder {
    pub fn view(&mut self, address: Value, offset: Value, shape: &[Value], strides: &[Value]) -> Value {
        self.op(Scalar::I64, Op::View, &[&[address, offset], shape, strides].concat())
    }

    pub fn element(&mut self, array: Value, indices: &[Value]) -> Access {
        Access::new(array, self.op(Scalar::I64, Op::Index, indices))
    }

    pub fn read(&mut self, scalar: Scalar, array: Value, indices: &[Value]) -> Value {
        let at = self.element(array, indices);
        let value = self.load(scalar.stored(), at);
        self.convert(value, scalar)
    }

    /// The same, of an array that is written only where it is made.
    pub fn read_frozen(&mut self, scalar: Scalar, array: Value, indices: &[Value]) -> Value {
        let at = self.element(array, indices);
        let value = self.load(scalar.stored(), Access { frozen: true, ..at });
        self.convert(value, scalar)
    }

    pub fn write(&mut self, value: Value, array: Value, indices: &[Value]) {
        let (value, at) = (self.convert(value, self.ty(value).scalar.stored()), self.element(array, indices));
        self.store(value, at);
    }

    /// Maps over every element of a shape, which may be empty.
    pub fn each_element(&mut self, shape: &[Value], before: &[Value], visit: &impl Fn(&mut Builder, &[Value])) {
        let Some((&size, rest)) = shape.split_first() else { return visit(self, before) };
        let (range, kind) = ((self.int(0), size, 1), LoopKind::map(self.place));
        self.for_each(range, kind, &[], |b, index, _| {
            b.each_element(rest, &[before, &[index]].concat(), visit);
            Values::new()
        });
    }

    /// A local array that the schedule needs.
    pub fn working_array(&mut self, element: Scalar, shape: &[Value]) -> Value {
        let fault = self.working_memory();
        self.local(Arc::new(Local { element: element.stored(), label: None, fault }), shape)
    }

    /// The fault of all memory that a schedule asks for.
    pub fn working_memory(&mut self) -> FaultId {
        let Fault { kind, message, span } = self.working_fault();
        self.add_fault(kind, span, message)
    }

    /// The bytes from each element to the next, along each axis of an array in C order.
    pub fn dense_strides(&mut self, element_bytes: u32, shape: &[Value]) -> Values {
        let mut strides: Values = smallvec::smallvec![self.int(element_bytes.into()); shape.len()];
        for axis in (1..shape.len()).rev() {
            strides[axis - 1] = self.mul(strides[axis], shape[axis]);
        }
        strides
    }

    /// The address, offset and strides of an array that is stored whole.
    pub fn layout(&mut self, array: Value) -> (Value, Value, Values) {
        if let Some(view) = self.as_view(array) {
            return (view.address, view.offset, view.strides.into());
        }
        let (bytes, shape) = (self.local_element(array).size(), Values::from_slice(self.shape(array)));
        (array, self.int(0), self.dense_strides(bytes, &shape))
    }

    /// The distance in bytes to an element.
    pub fn offset(&mut self, first: Value, indices: &[Value], strides: &[Value]) -> Value {
        indices.iter().zip(strides).fold(first, |offset, (&index, &stride)| {
            let distance = self.mul(index, stride);
            self.add(offset, distance)
        })
    }
}

impl Rewriter<'_> {
    /// Says where an old local array is kept, if it is one of the user's.
    pub fn remark_on(&mut self, array: Value, storage: Storage) {
        if let Some(label) = self.old.local(array).and_then(|(local, _)| local.label.clone()) {
            self.b.remark(self.old.place(&Stmt::Local(array)), Decision::Stored { label, storage });
        }
    }
}
