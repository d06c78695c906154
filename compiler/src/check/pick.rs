//! Masks and arrays of indices in a subscript, to read and to write through.

use super::term::{Operand, Term};
use super::tree::{Bound, Index};
use super::{Checked, Checker};

/// What a subscript picks from the view that its integers and slices give.
pub(super) enum Picks {
    /// Of the leading axes.
    Mask(Operand),
    /// They broadcast together, and their dimensions start at `place` among those of the result.
    Indices { arrays: Vec<Indices>, place: usize },
}

pub(super) struct Indices {
    pub array: Operand,
    /// Of the view.
    pub axis: usize,
    /// It was written with a leading minus.
    pub from_end: bool,
}

impl Checker<'_> {
    pub(super) fn pick(&mut self, view: &Operand, picks: &Picks) -> Checked<Term> {
        let (arrays, place) = match picks {
            Picks::Mask(mask) => {
                let array = self.as_array(&view.clone().into())?;
                return self.call_library("masked", &[array, mask.clone().into()]);
            }
            Picks::Indices { arrays, place } => (arrays, *place),
        };
        let mut stretched = Vec::from_iter(arrays.iter().map(|indices| Term::from(indices.array.clone())));
        let outer = self.broadcast(&mut stretched);
        let picker = |axis: usize| arrays.iter().position(|indices| indices.axis == axis);
        let mut shape = Vec::from_iter((0..view.rank).filter(|&n| picker(n).is_none()).map(|n| self.size(view, n)));
        shape.splice(place..place, outer.iter().cloned());
        self.generate(&shape, false, |this, position| {
            let mut kept = position.to_vec();
            let within: Vec<Operand> = kept.drain(place..place + outer.len()).collect();
            let mut indices = Vec::new();
            for axis in 0..view.rank {
                let Some(n) = picker(axis) else {
                    indices.push(Index::Trusted(kept.remove(0).local));
                    continue;
                };
                let source = this.operand(&stretched[n])?;
                let index = this.element(&source, &within).into();
                let index = this.position(&index)?;
                indices
                    .push(Index::Checked(Bound { value: this.operand(&index)?.local, from_end: arrays[n].from_end }));
            }
            Ok(this.view(view, indices).into())
        })
    }

    /// Stores in order, so the last of several values for one element stays. `name` is what the view is of.
    pub(super) fn store_picked(&mut self, name: &str, view: &Operand, picks: &Picks, value: &Term) -> Checked<()> {
        if view.list.is_some() {
            return self.refuse(format!("`{name}` is a list, which no array can index"), "make it an `array`");
        }
        let rank = self.probe(|this| this.pick(view, picks))?.rank();
        let value = self.as_one_array(value)?;
        if value.rank() > rank {
            return Err(self.error(format!("{value} cannot be stored in {rank} dimensions")).into());
        }
        let value = self.convert_to_store(&value, view.number, &format!("`{name}` holds"))?;
        let (target, value) = (Term::from(view.clone()), self.apart_from(view, &value)?);
        let (helper, args) = match picks {
            Picks::Mask(mask) => ("store_masked", vec![target, self.apart_from(view, mask)?, value]),
            Picks::Indices { arrays, place } => {
                let (mut axes, mut all) = (Vec::new(), Vec::new());
                for Indices { array, axis, from_end } in arrays {
                    let (array, size) = (self.apart_from(view, array)?, self.size(view, *axis));
                    all.push(if *from_end { self.call_library("wrapped", &[array, size.into()])? } else { array });
                    axes.push(Term::int(*axis as i64));
                }
                ("store_selected", vec![target, Term::Tuple(axes), Term::Tuple(all), Term::int(*place as i64), value])
            }
        };
        self.call_library(helper, &args).map(drop)
    }

    /// What a store reads, as it is before the first element is written.
    fn apart_from(&mut self, written: &Operand, read: &Operand) -> Checked<Term> {
        let read = Term::from(Operand { list: None, ..read.clone() });
        if read.views(&written.origins) { self.copy_of(&read) } else { Ok(read) }
    }
}
