//! One parameter's array.

use std::ffi::OsStr;
use std::ops::Range;

use kernelrt::Arg;
use kernelrt::spec::{Argument, Kernel, Role};
use kernelrt_io::{Array, Location};

use super::literal;
use super::literal_array::to_array;
use crate::console::{self, Result};

pub struct Input {
    /// At least one. An Arrow file may have many.
    batches: Vec<Array>,
    /// The row at which each batch ends.
    pub batch_ends: Vec<usize>,
    pub is_literal: bool,
    pub is_inout: bool,
}

impl Input {
    pub fn read(word: &OsStr, kernel: &Kernel, index: usize) -> Result<Input> {
        let parameter = &kernel.signature.arguments[index];
        let is_inout = parameter.role == Role::InOut;
        let text = word.to_str().filter(|text| literal::is_literal(text));
        let batches = match text {
            Some(text) => {
                // An inout is never cast, so its literal has to be made in a dtype that the kernel takes.
                let dtypes =
                    Vec::from_iter(kernel.loops.iter().map(|one_loop| one_loop.dtypes[index]).filter(|_| is_inout));
                let array = literal::parse(text).and_then(|literal| to_array(&literal, &dtypes));
                let blame = |cause| console::error(format!("the literal for `{}`: {cause}", parameter.name));
                vec![array.map_err(blame)?.into()]
            }
            None => Location::parse(word).load_batches()?,
        };
        Ok(Input { batch_ends: ends(&batches), batches, is_literal: text.is_some(), is_inout })
    }

    pub fn generated(array: kernelrt::Array, parameter: &Argument) -> Input {
        let batches = vec![array.into()];
        Input { batch_ends: ends(&batches), batches, is_literal: false, is_inout: parameter.role == Role::InOut }
    }

    /// What to pass for some of its [`rows`](Input::rows), unless it is an inout.
    pub fn arg<'a>(&self, rows: &'a Array) -> Arg<'a> {
        if self.is_literal { Arg::literal(rows.view()) } else { rows.view().into() }
    }

    pub fn is_dense(&self) -> bool {
        self.batches.len() == 1 && self.batches[0].view().axes().is_empty()
    }

    pub fn rank(&self) -> usize {
        self.batches[0].view().rank()
    }

    pub fn row_count(&self) -> usize {
        self.batch_ends[self.batch_ends.len() - 1]
    }

    pub fn element_count(&self) -> usize {
        self.batches.iter().map(|batch| batch.view().shape().iter().product::<usize>()).sum()
    }

    pub fn join_batches(&mut self) -> Result<()> {
        self.batches = vec![Array::concatenate(std::mem::take(&mut self.batches))?];
        self.batch_ends = ends(&self.batches);
        Ok(())
    }

    /// Some rows of one batch, or with None all of the only batch.
    pub fn rows(&self, rows: Option<Range<usize>>) -> Array {
        let Some(rows) = rows else { return self.batches[0].clone() };
        let batch = self.batch_ends.partition_point(|&end| end < rows.end);
        let first = batch.checked_sub(1).map_or(0, |before| self.batch_ends[before]);
        self.batches[batch].rows(rows.start - first..rows.end - first)
    }
}

fn ends(batches: &[Array]) -> Vec<usize> {
    let mut end = 0usize;
    let next_end = |batch: &Array| {
        end = end.saturating_add(batch.row_count().unwrap_or(0));
        end
    };
    batches.iter().map(next_end).collect()
}
