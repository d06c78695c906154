//! The rules for sizes: ranks, broadcasting, and core dimensions that are named, constant or computed.

use super::mismatch::SizeOf;
use super::{Call, UNKNOWN, fixed_size};
use crate::Result;
use crate::memory::Room;
use crate::number::Number;
use crate::spec::SizeOp;
use crate::table::layout::SizeRecord;

impl Call<'_, '_> {
    /// How many of an operand's dimensions its ellipsis takes.
    #[inline]
    pub(super) fn outer_rank_of(&self, index: usize) -> usize {
        self.operands[index].rank() - self.kernel.core(index).len()
    }

    /// Checks each operand's rank, and gives the number of outer dimensions.
    #[inline]
    pub(super) fn outer_rank(&self) -> Result<usize> {
        let mut most = 0;
        for (index, operand) in self.passed() {
            match operand.rank().checked_sub(self.kernel.core(index).len()) {
                Some(outer) if outer == 0 || self.has_ellipsis(index) => most = most.max(outer),
                _ => return Err(self.wrong_rank(index)),
            }
        }
        Ok(most)
    }

    /// Broadcasts into `shape`, which starts as all 1. A ragged dimension that meets no other size is `UNKNOWN`.
    #[inline]
    pub(super) fn broadcast(&self, shape: &mut [isize]) -> Result<()> {
        let outer = || self.passed().filter(|&(index, _)| self.has_ellipsis(index));
        let size = |operand, dimension| fixed_size(operand, dimension).map_or(UNKNOWN, |size| size as isize);
        let rank = shape.len();
        for (index, operand) in outer() {
            let start = rank - self.outer_rank_of(index);
            for (dimension, whole) in shape[start..].iter_mut().enumerate() {
                match (*whole, size(operand, dimension)) {
                    (_, 1) => {}
                    (1 | UNKNOWN, own) => *whole = own,
                    (whole, own) if own == whole || own == UNKNOWN => {}
                    _ => return Err(self.no_broadcast(index, start + dimension, rank)),
                }
            }
        }
        let stretches = self.kernel.ellipsis_name().is_none();
        for (index, operand) in
            outer().filter(|&(index, _)| !stretches || self.is_output(index) && !self.kernel.has_sums())
        {
            let stretched = |(dimension, &whole): (usize, &isize)| whole != 1 && size(operand, dimension) == 1;
            if self.outer_rank_of(index) != rank || shape.iter().enumerate().any(stretched) {
                return Err(self.stretched(index, shape));
            }
        }
        Ok(())
    }

    /// Works out the size of every core dimension. `size_of(operand, axis of its core)` gives those that are known, and
    /// without a `position`, what depends on the others is left `UNKNOWN`.
    #[inline]
    pub(super) fn solve_cores(
        &self,
        sizes: &mut [isize],
        position: Option<usize>,
        size_of: impl Fn(usize, usize) -> Option<usize>,
    ) -> Result<()> {
        if sizes.is_empty() && self.options.sizes.is_empty() {
            return Ok(());
        }
        let dimensions = self.kernel.dimensions();
        sizes.fill(UNKNOWN);
        for (index, _) in self.passed() {
            for (axis, &dimension) in self.kernel.core(index).iter().enumerate() {
                let Some(own) = size_of(index, axis) else { continue };
                match &mut sizes[dimension as usize] {
                    size @ &mut UNKNOWN => *size = own as isize,
                    size if *size == own as isize => {}
                    _ => return Err(self.sizes_differ(dimension as usize, &size_of)),
                }
            }
        }
        for &(name, size) in self.options.sizes {
            self.give_size(sizes, name, size, &size_of)?;
        }
        for (dimension, record) in dimensions.iter().enumerate() {
            if record.size.len == 0 && sizes[dimension] == UNKNOWN {
                if self.uses(dimension).next().is_none() {
                    sizes[dimension] = self.found_size(dimension, position)?.unwrap_or(UNKNOWN);
                } else if position.is_some() {
                    // It is inside a ragged dimension that is empty here.
                    sizes[dimension] = 0;
                }
            }
        }
        for dimension in (0..sizes.len()).filter(|&dimension| dimensions[dimension].size.len > 0) {
            let Some(size) = self.compute(dimension, sizes)? else { continue };
            if sizes[dimension] != UNKNOWN && sizes[dimension] != size {
                return Err(self.not_as_computed(dimension, size, &size_of));
            }
            sizes[dimension] = size;
        }
        Ok(())
    }

    /// Whether a size is computed from one that is `UNKNOWN`.
    pub(super) fn is_computed_per_row(&self, dimension: usize, sizes: &[isize]) -> bool {
        let mut terms = self.kernel.table.list(self.kernel.dimensions()[dimension].size).iter();
        terms.any(|term| matches!(*term, SizeRecord::Dimension { index, .. } if sizes[index as usize] == UNKNOWN))
    }

    /// Where the passed operands have a core dimension, as (operand, axis of its core).
    pub(super) fn uses(&self, dimension: usize) -> impl Iterator<Item = (usize, usize)> {
        self.passed().flat_map(move |(index, _)| {
            let axes = self.kernel.core(index).iter().enumerate();
            axes.filter(move |&(_, &used)| used as usize == dimension).map(move |(axis, _)| (index, axis))
        })
    }

    pub(super) fn dimension_text(&self, dimension: usize) -> &str {
        self.kernel.table.text(self.kernel.dimensions()[dimension].text)
    }

    fn give_size(&self, sizes: &mut [isize], name: &str, size: usize, size_of: SizeOf) -> Result<()> {
        let is_it = |&dimension: &usize| {
            self.kernel.dimensions()[dimension].size.len == 0 && self.dimension_text(dimension) == name
        };
        let Some(dimension) = (0..sizes.len()).find(is_it) else {
            bail!(Argument, "a size is given for {name}, but there is no such dimension");
        };
        let Ok(size) = isize::try_from(size) else { bail!(Overflow, "the size {size} for {name} is too large") };
        if sizes[dimension] != UNKNOWN && sizes[dimension] != size {
            match self.known_uses(dimension, size_of).next() {
                Some(found) => bail!(Shape, "{name} is given as {size}, but is {}", self.describe(found)),
                None => bail!(Argument, "{name} is given as both {} and {size}", sizes[dimension]),
            }
        }
        sizes[dimension] = size;
        Ok(())
    }

    /// None if it depends on an unknown size.
    #[inline]
    pub(super) fn compute(&self, dimension: usize, sizes: &[isize]) -> Result<Option<isize>> {
        let postfix = self.kernel.table.list(self.kernel.dimensions()[dimension].size);
        let text = self.dimension_text(dimension);
        let overflow = || error!(Overflow, "the size {text} overflows{}", self.inputs_of(postfix, sizes));
        let (mut stack, mut depth) = (Room::<i64, 32>::new(), 0);
        let stack = stack.fill(postfix.len().div_ceil(2), |_| 0)?;
        for record in postfix {
            let value = match *record {
                SizeRecord::Constant { low, high } => i64::from(high) << 32 | i64::from(low),
                SizeRecord::Dimension { index, .. } if sizes[index as usize] == UNKNOWN => return Ok(None),
                SizeRecord::Dimension { index, .. } => sizes[index as usize] as i64,
                SizeRecord::Parameter { index, .. } => self.parameter(index).try_into().map_err(|_| overflow())?,
                SizeRecord::Binary { op, .. } => {
                    depth -= 2;
                    apply(op, stack[depth], stack[depth + 1]).ok_or_else(overflow)?
                }
            };
            stack[depth] = value;
            depth += 1;
        }
        if stack[0] < 0 {
            bail!(Shape, "the size {text} is {}, which is negative{}", stack[0], self.inputs_of(postfix, sizes));
        }
        isize::try_from(stack[0]).map(Some).map_err(|_| overflow())
    }

    pub(super) fn parameter(&self, index: u32) -> i128 {
        let operand = &self.operands[index as usize];
        // SAFETY: the parameter has no dimensions, and `outer_rank` has checked that the operand has none.
        let number = unsafe { Number::read(operand.dtype, operand.data) };
        number.as_integer().unwrap_or(i128::MAX)
    }
}

fn apply(op: SizeOp, left: i64, right: i64) -> Option<i64> {
    match op {
        SizeOp::Add => left.checked_add(right),
        SizeOp::Subtract => left.checked_sub(right),
        SizeOp::Multiply => left.checked_mul(right),
        SizeOp::Divide if right == 0 => Some(0),
        SizeOp::Divide => Some(left.checked_div(right)? - i64::from(left % right != 0 && (left < 0) != (right < 0))),
        SizeOp::Min => Some(left.min(right)),
        SizeOp::Max => Some(left.max(right)),
    }
}
