//! Arrays as recipes for their elements.

use std::rc::Rc;

use kernelrt::{DType, Kind};
use smallvec::smallvec;

use super::view::{Axis, View};
use super::{Closure, Lowerer, Val};
use crate::ir::{Binary, Build, Compare, Foreseen, Mark, Scalar, Value, Values};
use crate::stack::deeper;
use crate::table::Table;

/// A list of fewer items is read by choosing among them. A longer one is best read at constant indices, or from memory.
const LONG_LIST: usize = 8;

#[derive(Clone)]
pub(super) struct Array<'a> {
    pub dtype: DType,
    pub shape: Values,
    pub source: Rc<Source<'a>>,
    /// Its elements take work to compute, so it is worth a stage if they are read again.
    pub is_computed: bool,
    /// It depends on nothing that a call brings.
    pub is_known: bool,
    /// It reads memory that may be written.
    pub volatile: bool,
    /// It holds a long list.
    pub listed: bool,
    /// Reading one element may compute its whole row.
    pub by_rows: bool,
}

pub(super) enum Source<'a> {
    Memory(View),
    Fill {
        parts: Values,
        /// Its maker writes over whatever it reads.
        is_unread: bool,
    },
    List(Vec<Val<'a>>),
    Table(Table),
    Generate {
        closure: Rc<Closure<'a>>,
        pointwise: bool,
    },
    /// Another array, with an [`Axis`] for each of its axes.
    Reindex(Array<'a>, Vec<Axis>),
    /// Arrays of one shape, whose elements are the operands of a mark.
    Marked(Mark, Vec<Array<'a>>),
}

impl<'a> Array<'a> {
    pub fn new(dtype: DType, shape: Values, source: Source<'a>) -> Self {
        let inner: Vec<&Array<'a>> = match &source {
            Source::Memory(_) | Source::Fill { .. } | Source::Table(_) => vec![],
            Source::List(items) => items.iter().filter_map(Val::array).collect(),
            Source::Generate { closure, .. } => closure.captures.iter().filter_map(Val::array).collect(),
            Source::Reindex(array, _) => vec![array],
            Source::Marked(_, arrays) => arrays.iter().collect(),
        };
        let any = |test: fn(&Array<'a>) -> bool| inner.iter().copied().any(test);
        let is_long = matches!(&source, Source::List(items) if items.len() >= LONG_LIST);
        Array {
            dtype,
            is_computed: is_long || matches!(source, Source::Generate { .. }) || any(|it| it.is_computed),
            is_known: matches!(source, Source::Table(_)),
            volatile: matches!(&source, Source::Memory(view) if view.may_change()) || any(|it| it.volatile),
            listed: is_long || any(|it| it.listed),
            by_rows: match &source {
                Source::Generate { closure, .. } => closure.lambda.params.len() < shape.len(),
                _ => any(|it| it.by_rows),
            },
            shape,
            source: Rc::new(source),
        }
    }

    pub fn view(&self) -> Option<&View> {
        if let Source::Memory(view) = &*self.source { Some(view) } else { None }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn zero(&mut self, dtype: DType) -> Values {
        smallvec![self.b.constant(Scalar::of(dtype), 0); if dtype.kind() == Kind::Complex { 2 } else { 1 }]
    }

    pub(super) fn list(&mut self, dtype: DType, items: Vec<Val<'a>>) -> Array<'a> {
        let mut shape: Values = smallvec![self.b.int(items.len() as i64)];
        shape.extend(items[0].array().iter().flat_map(|first| first.shape.iter().copied()));
        for item in items.iter().filter_map(Val::array) {
            for (size, &other) in shape[1..].iter_mut().zip(&item.shape) {
                *size = self.same_size(*size, other);
            }
        }
        match self.table_of_items(dtype, &items) {
            Some(table) => self.table(table),
            None => Array::new(dtype, shape, Source::List(items)),
        }
    }

    pub(super) fn generate(
        &mut self,
        dtype: DType,
        mut shape: Values,
        closure: Rc<Closure<'a>>,
        pointwise: bool,
    ) -> Array<'a> {
        let row_rank = self.kernel.local(closure.lambda.results[0]).rank;
        if row_rank > 0 {
            // The first row gives the shape of all of them.
            let zero = self.b.int(0);
            let first = |this: &mut Self| {
                this.apply(&closure, &[zero]).array().map(|row| row.shape.clone()).unwrap_or_default()
            };
            let foreseen = self.without_effects(first);
            let certain = foreseen.iter().map(|size| size.filter(|size| size.is_certain).map(|size| size.value));
            let row = certain.collect::<Option<Values>>().unwrap_or_else(|| {
                // With no rows, a size is what any row would have, or 0 if only the row's data could say.
                let guess =
                    |size: &Option<Foreseen>| self.b.binary(Binary::Max, size.map_or(zero, |size| size.value), zero);
                let guessed: Values = foreseen.iter().map(guess).collect();
                let exists = self.b.compare(Compare::Lt, zero, shape[0]);
                self.when(exists, &guessed, first)
            });
            shape.extend(row);
        }
        let is_known = self.are_constants(&shape) && closure.captures.iter().all(|value| self.is_known(value));
        let array = Array::new(dtype, shape, Source::Generate { closure, pointwise });
        // As a stage of its own, it can become a table.
        if is_known { Array { is_known, ..self.temporary(&array) } } else { array }
    }

    fn are_constants(&self, values: &[Value]) -> bool {
        values.iter().all(|&value| self.b.bits(value).is_some())
    }

    fn is_known(&self, value: &Val<'a>) -> bool {
        match value {
            Val::Number(parts) => self.are_constants(parts),
            Val::Array(array) if let Source::Fill { parts, .. } = &*array.source => self.are_constants(parts),
            Val::Array(array) => array.is_known,
        }
    }

    /// The element at indices that are in bounds.
    pub(super) fn element(&mut self, array: &Array<'a>, at: &[Value]) -> Values {
        match &*array.source {
            Source::Memory(view) => self.load(array.dtype, view, at),
            Source::Fill { parts, .. } => parts.clone(),
            Source::Marked(mark, arrays) => {
                let operands = arrays.iter().map(|array| deeper(|| self.element(array, at))).collect();
                self.mark_parts(*mark, operands)
            }
            Source::Reindex(inner, axes) => {
                let at: Values = axes.iter().map(|axis| axis.position(&mut self.b, at)).collect();
                deeper(|| self.element(inner, &at))
            }
            Source::Generate { closure, .. } if closure.lambda.params.len() == at.len() => {
                self.apply(closure, at).parts()
            }
            Source::Table(table) => {
                let view = self.table_view(table);
                self.load(array.dtype, &view, at)
            }
            Source::List(items) if self.b.bits(at[0]).is_none() => {
                let mut chosen = self.element_of(&items[0], &at[1..]);
                for (n, item) in items.iter().enumerate().skip(1) {
                    self.operations += 1;
                    if self.is_exhausted() {
                        break;
                    }
                    let is_this = self.b.compare_to(Compare::Eq, at[0], n as i64);
                    chosen = self.when(is_this, &chosen, |this| this.element_of(item, &at[1..]));
                }
                chosen
            }
            Source::Generate { .. } | Source::List(_) => {
                let item = self.item(array, at[0]);
                self.element_of(&item, &at[1..])
            }
        }
    }

    fn element_of(&mut self, value: &Val<'a>, at: &[Value]) -> Values {
        match value {
            Val::Number(parts) => parts.clone(),
            Val::Array(array) => deeper(|| self.element(array, at)),
        }
    }

    /// What lies at one index of the first axis. An element is left unread where that is simpler.
    pub(super) fn item(&mut self, array: &Array<'a>, index: Value) -> Val<'a> {
        match (&*array.source, self.b.bits(index)) {
            // An index past the end has failed its check, so any item will do.
            (Source::List(items), Some(n)) => items.get(n as usize).unwrap_or(&items[0]).clone(),
            (Source::Generate { closure, .. }, _) if closure.lambda.params.len() == 1 => {
                let mut item = self.apply(closure, &[index]);
                if let Val::Array(row) = &mut item {
                    for (size, &first) in row.shape.iter_mut().zip(&array.shape[1..]) {
                        self.check_same_size(first, *size);
                        *size = first;
                    }
                }
                item
            }
            _ => {
                let rest: Vec<Axis> = (0..array.shape.len() - 1).map(|axis| self.whole_axis(axis)).collect();
                let axes = [&[Axis { start: index, along: None }], &rest[..]].concat();
                Val::Array(self.reindex(array, array.shape[1..].into(), axes))
            }
        }
    }

    pub(super) fn whole_axis(&mut self, axis: usize) -> Axis {
        Axis::whole(&mut self.b, axis)
    }

    pub(super) fn reindex(&mut self, array: &Array<'a>, shape: Values, axes: Vec<Axis>) -> Array<'a> {
        let is_whole = |(n, axis): (usize, &Axis)| {
            self.b.bits(axis.start) == Some(0)
                && axis.along.is_some_and(|(from, step)| from == n && self.b.bits(step) == Some(1))
        };
        if shape == array.shape && axes.iter().enumerate().all(is_whole) {
            return array.clone();
        }
        let is_known = array.is_known && axes.iter().all(|axis| axis.is_constant(&self.b));
        let source = match array.view() {
            Some(view) => Source::Memory(view.through(&mut self.b, &axes)),
            None => Source::Reindex(array.clone(), axes),
        };
        Array { is_known, ..Array::new(array.dtype, shape, source) }
    }

    pub(super) fn transpose(&mut self, array: &Array<'a>, order: &[usize]) -> Array<'a> {
        // Going down its columns would compute a row for each element.
        let array = &if array.by_rows && !order.is_sorted() { self.temporary(array) } else { array.clone() };
        let mut inverse = Vec::from_iter(0..order.len());
        inverse.sort_by_key(|&axis| order[axis]);
        let axes = inverse.into_iter().map(|axis| self.whole_axis(axis)).collect();
        self.reindex(array, order.iter().map(|&axis| array.shape[axis]).collect(), axes)
    }

    pub(super) fn broadcast(&mut self, arrays: Vec<Array<'a>>) -> Vec<Array<'a>> {
        let rank = arrays.iter().map(|array| array.shape.len()).max().unwrap_or(0);
        let one = self.b.int(1);
        let mut shape: Values = smallvec![one; rank];
        for array in &arrays {
            for (size, &other) in shape.iter_mut().rev().zip(array.shape.iter().rev()) {
                *size = match (self.stretches(*size), self.stretches(other)) {
                    _ if *size == one => other,
                    _ if other == one => *size,
                    (true, true) => {
                        let least = self.b.binary(Binary::Min, *size, other);
                        self.b.binary(Binary::Min, least, one)
                    }
                    (true, false) => self.require_stretch(*size, other),
                    (false, _) => self.require_stretch(other, *size),
                };
            }
        }
        arrays.iter().map(|array| self.stretch(array, &shape)).collect()
    }

    /// An array with a shape that its own, from the right, equals wherever it is not known to be 1.
    pub(super) fn stretch(&mut self, array: &Array<'a>, shape: &[Value]) -> Array<'a> {
        let missing = shape.len() - array.shape.len();
        let sizes = array.shape.iter().zip(&shape[missing..]);
        let stretched = Vec::from_iter(sizes.map(|(&own, &wanted)| self.stretches(own) && own != wanted));
        let stretched = |axis: usize| stretched[axis];
        let repeats = missing > 0 || (0..array.shape.len()).any(stretched);
        // A gradient keeps what it reads of an array that changes, and would keep each repeat.
        let is_costly = array.is_computed || (array.volatile && self.region_start.is_some());
        let mut array = if repeats && is_costly { self.temporary(array) } else { array.clone() };
        let mut axes = Vec::new();
        for axis in 0..array.shape.len() {
            let whole = self.whole_axis(missing + axis);
            axes.push(if stretched(axis) { Axis { along: None, ..whole } } else { whole });
        }
        if !repeats {
            array.shape = shape.into();
        }
        self.reindex(&array, shape.into(), axes)
    }
}
