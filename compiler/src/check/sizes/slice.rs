//! The lengths of slices. For a reader, a bound is clamped only where it is plainly out of range.

use super::{Formula, Frame, Sizes};
use crate::check::tree::{Bound, Local};

impl Sizes<'_> {
    /// The length of a slice, as Python's `slice.indices` finds it.
    pub(super) fn slice(
        &self,
        size: &Formula,
        bounds: [Option<Bound>; 2],
        step: Option<Local>,
        frame: &Frame,
    ) -> Option<Formula> {
        let value = |local: Local| self.get(frame, local).value;
        let (zero, step) = (Formula::default(), step.map_or(Some(1.into()), value)?);
        let position = |Bound { value: local, from_end }| match value(local)? {
            written if !from_end || zero.is_at_most(&written) => Some(written),
            written if self.reader.is_some() || written.is_at_most(&(-1).into()) => size.plus(&written),
            _ => None,
        };
        let is_forward = zero.is_at_most(&step) || self.reader.is_some() && !step.is_at_most(&zero);
        if !is_forward && !step.is_at_most(&zero) {
            return None;
        }
        // Going backward, the slice runs from after its stop to after its start.
        let (shift, [low, high]) = if is_forward { (0, bounds) } else { (1, [bounds[1], bounds[0]]) };
        let low = match low {
            None => zero.clone(),
            Some(low) if low.from_end => self.at_least_zero(&position(low)?.plus(&shift.into())?)?,
            Some(low) => position(low)?.plus(&shift.into())?,
        };
        let high = high.map_or(Some(size.clone()), |high| self.within(&position(high)?.plus(&shift.into())?, size))?;
        let stride = step.times(&(1 - 2 * shift).into())?;
        self.at_least_zero(&high.minus(&low)?)?.plus(&stride)?.minus(&1.into())?.over(&stride)
    }

    pub(super) fn at_least_zero(&self, value: &Formula) -> Option<Formula> {
        let zero = Formula::default();
        if self.reader.is_some() && !value.is_at_most(&zero) { Some(value.clone()) } else { value.greatest(&zero) }
    }

    fn within(&self, position: &Formula, size: &Formula) -> Option<Formula> {
        if self.reader.is_some() && !size.is_at_most(position) { Some(position.clone()) } else { position.least(size) }
    }
}
