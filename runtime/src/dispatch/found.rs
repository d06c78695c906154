//! Sizes that only the body knows. A kernel's sizer finds them before the results are allocated.

use alloc::vec::Vec;

use super::{Call, bits};
use crate::memory::{Room, push};
use crate::spec::{Role, SIZER};
use crate::{Arg, Array, Kernel, Options, Result};

/// The size of a dimension at each outer position.
pub(super) struct Found {
    dimension: usize,
    sizes: Array,
}

impl<'a> Kernel<'a> {
    /// The kernel that takes the same parameters, and gives each named size that none of them has.
    #[doc(hidden)]
    pub fn sizer(&self) -> Option<Kernel<'a>> {
        let (table, kernels) = (self.table, self.table.list(self.table.header().kernels));
        let sizers = kernels.iter().rev().map_while(|record| {
            let sizer = Kernel { table, record };
            Some((sizer.name().strip_suffix(SIZER)?, sizer))
        });
        sizers.filter(|&(owner, _)| owner == self.name()).map(|(_, sizer)| sizer).next()
    }
}

impl Call<'_, '_> {
    /// Runs the sizer if a result needs it. `args` are the call's own.
    #[inline]
    pub(super) fn find_sizes(&mut self, args: &[Arg]) -> Result<()> {
        let can_run = self.options.interpreter.is_none() || self.options.sizer_interpreter.is_some();
        match (self.allocated != 0 && can_run).then(|| self.kernel.sizer()).flatten() {
            Some(sizer) => self.ask(sizer, &args[..self.kernel.parameters()]),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn ask(&mut self, sizer: Kernel, parameters: &[Arg]) -> Result<()> {
        let (kernel, count) = (self.kernel, parameters.len());
        let named = (0..kernel.dimensions().len()).filter(|&dimension| {
            kernel.dimensions()[dimension].size.len == 0
                && (0..count).all(|index| !kernel.core(index).contains(&(dimension as u32)))
        });
        let is_open = |dimension: usize| {
            self.uses(dimension).next().is_none()
                && self.options.sizes.iter().all(|&(name, _)| name != self.dimension_text(dimension))
        };
        if !named.clone().any(is_open) {
            return Ok(());
        }
        let mut options = *self.options;
        (options.sizes, options.interpreter) = (&[], options.sizer_interpreter);
        let (all, mut found) = (self.run_sizer(sizer, parameters, &options)?, Vec::new());
        for (dimension, sizes) in named.zip(all).filter(|&(dimension, _)| is_open(dimension)) {
            push(&mut found, Found { dimension, sizes })?;
        }
        self.found = found;
        Ok(())
    }

    fn run_sizer(&self, sizer: Kernel, parameters: &[Arg], options: &Options) -> Result<Vec<Array>> {
        let mut room = Room::new();
        let mut call = Call::bind(sizer, parameters, options, &mut room)?;
        // A result that was passed may have had a say in the choice of the loop.
        let mut loops = sizer.loops().iter().map(|record| sizer.table.list(record.dtypes)).enumerate();
        let Some(same) = loops.find(|(_, dtypes)| dtypes.starts_with(&self.dtypes[..parameters.len()])) else {
            bail!(Table, "its sizer lacks a loop");
        };
        (call.loop_index, call.dtypes) = same;
        // The body will run again, and must find each `inout` as it was.
        for index in (0..parameters.len()).filter(|&index| self.kernel.arguments()[index].role == Role::InOut) {
            call.replace_by_copy(index)?;
        }
        call.run()
    }

    /// Whether a size may differ from one position to the next.
    #[inline]
    pub(super) fn has_ragged_results(&self) -> bool {
        self.found.iter().any(|found| !found.sizes.shape().is_empty())
    }

    /// The size of a dimension that no argument has: at one position, or else if it is the same at all.
    pub(super) fn found_size(&self, dimension: usize, position: Option<usize>) -> Result<Option<isize>> {
        let name = self.dimension_text(dimension);
        let Some(Found { sizes, .. }) = self.found.iter().find(|found| found.dimension == dimension) else {
            let why = if self.kernel.sizer().is_some() { " and only a CPU can work it out" } else { "" };
            bail!(Shape, "{name} appears only in results{why}, so pass an output or give its size");
        };
        let Some(position) = (if sizes.shape().is_empty() { Some(0) } else { position }) else { return Ok(None) };
        match sizes.as_slice::<i64>()?.get(position) {
            Some(&size @ 0..) => Ok(Some(size as isize)),
            _ => bail!(Shape, "only the body knows {name}, so the inputs cannot broadcast to a larger output"),
        }
    }

    /// An allocated result that has axes, and so counts the call's positions as its items.
    pub(super) fn ragged_result(&self) -> Option<usize> {
        bits(self.allocated).find(|&index| !self.operands[index].axes.is_empty())
    }
}
