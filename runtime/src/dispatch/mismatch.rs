//! What a call says when its sizes break a rule.

use core::fmt;

use super::{Call, UNKNOWN, fixed_size};
use crate::Error;
use crate::error::{counted, joined};
use crate::table::layout::SizeRecord;

/// The size of an axis of an operand's core, if that is known.
pub(super) type SizeOf<'a> = &'a dyn Fn(usize, usize) -> Option<usize>;

impl Call<'_, '_> {
    #[cold]
    pub(super) fn wrong_rank(&self, index: usize) -> Error {
        let (label, core) = (self.kernel.label(index), self.kernel.core(index));
        let bound = if self.has_ellipsis(index) { "at least" } else { "exactly" };
        let names = joined(core.iter().map(|&dimension| self.dimension_text(dimension as usize)), " * ");
        let names = fmt::from_fn(|f| if core.is_empty() { Ok(()) } else { write!(f, " ({names})") });
        let (needed, shape) = (counted(core.len(), "dimension"), self.shape_text(index, self.operands[index].rank()));
        error!(Shape, "{label} needs {bound} {needed}{names}, but has the shape {shape}")
    }

    #[cold]
    pub(super) fn no_broadcast(&self, index: usize, dimension: usize, rank: usize) -> Error {
        let size = |index: usize| {
            let own = (dimension + self.outer_rank_of(index)).checked_sub(rank)?;
            fixed_size(&self.operands[index], own).filter(|&size| size != 1)
        };
        let other = self.passed().map(|(index, _)| index).find(|&index| size(index).is_some()).unwrap_or(index);
        let [first, second] = [other, index].map(|index| {
            let (label, shape) = (self.kernel.label(index), self.shape_text(index, self.outer_rank_of(index)));
            fmt::from_fn(move |f| write!(f, "{shape} of {label}"))
        });
        let (a, b) = (size(other).unwrap_or(1), size(index).unwrap_or(1));
        let fail = if self.kernel.ellipsis_name().is_some() { "differ" } else { "do not broadcast" };
        error!(Shape, "the outer shapes {first} and {second} {fail}: dimension {dimension} is both {a} and {b}")
    }

    #[cold]
    pub(super) fn stretched(&self, index: usize, shape: &[isize]) -> Error {
        let (label, own) = (self.kernel.label(index), self.shape_text(index, self.outer_rank_of(index)));
        let whole = shape_text(shape.iter().map(|&size| usize::try_from(size).ok()));
        let why = fmt::from_fn(|f| match self.kernel.ellipsis_name() {
            Some(name) => write!(f, "{name}... does not broadcast"),
            None => f.write_str("an output is never broadcast"),
        });
        error!(Shape, "{label} has the outer shape {own}, but the call's is {whole}, and {why}")
    }

    #[cold]
    pub(super) fn sizes_differ(&self, dimension: usize, size_of: SizeOf) -> Error {
        let mut uses = self.known_uses(dimension, size_of);
        let first = uses.next().unwrap_or_default();
        let other = uses.find(|other| other.2 != first.2).unwrap_or_default();
        let text = self.dimension_text(dimension);
        error!(Shape, "the size {text} is {}, but {}", self.describe(first), self.describe(other))
    }

    #[cold]
    pub(super) fn not_as_computed(&self, dimension: usize, size: isize, size_of: SizeOf) -> Error {
        let (index, axis, found) = self.known_uses(dimension, size_of).next().unwrap_or_default();
        let (label, axis, text) =
            (self.kernel.label(index), self.outer_rank_of(index) + axis, self.dimension_text(dimension));
        if text.parse() == Ok(size) {
            return error!(Shape, "dimension {axis} of {label} must be {size}, but is {found}");
        }
        error!(Shape, "dimension {axis} of {label} must be {text}, which is {size}, but is {found}")
    }

    pub(super) fn known_uses(&self, dimension: usize, size_of: SizeOf) -> impl Iterator<Item = (usize, usize, usize)> {
        self.uses(dimension).filter_map(|(index, axis)| Some((index, axis, size_of(index, axis)?)))
    }

    pub(super) fn describe(&self, (index, axis, size): (usize, usize, usize)) -> impl fmt::Display {
        let axis = self.outer_rank_of(index) + axis;
        fmt::from_fn(move |f| write!(f, "{size} in dimension {axis} of {}", self.kernel.label(index)))
    }

    /// The values that a size is computed from, like `, with N = 2, K = 5`.
    pub(super) fn inputs_of(&self, postfix: &[SizeRecord], sizes: &[isize]) -> impl fmt::Display {
        let input = move |record: &SizeRecord| match *record {
            SizeRecord::Dimension { index, .. } if sizes[index as usize] != UNKNOWN => {
                Some((self.dimension_text(index as usize), sizes[index as usize] as i128))
            }
            SizeRecord::Parameter { index, .. } => {
                Some((self.kernel.table.text(self.kernel.arguments()[index as usize].name), self.parameter(index)))
            }
            _ => None,
        };
        fmt::from_fn(move |f| {
            let inputs = postfix.iter().filter_map(input);
            for (at, (name, value)) in inputs.clone().enumerate() {
                if inputs.clone().take(at).all(|(earlier, _)| earlier != name) {
                    write!(f, ", {}{name} = {value}", if at == 0 { "with " } else { "" })?;
                }
            }
            Ok(())
        })
    }

    /// The first `rank` dimensions of an operand.
    fn shape_text(&self, index: usize, rank: usize) -> impl fmt::Display {
        shape_text((0..rank).map(move |dimension| fixed_size(&self.operands[index], dimension)))
    }
}

/// As Python shows a shape, with `var` for a ragged dimension.
fn shape_text(sizes: impl ExactSizeIterator<Item = Option<usize>> + Clone) -> impl fmt::Display {
    let size = |size: Option<usize>| {
        fmt::from_fn(move |f| match size {
            Some(size) => write!(f, "{size}"),
            None => f.write_str("var"),
        })
    };
    let comma = if sizes.len() == 1 { "," } else { "" };
    fmt::from_fn(move |f| write!(f, "({}{comma})", joined(sizes.clone().map(size), ", ")))
}
