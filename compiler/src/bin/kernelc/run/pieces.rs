//! Cuts a call along its first outer dimension, so that results which the runtime allocates stay small, the batches
//! of an Arrow file are used where they lie, and progress can be shown.

use std::ops::Range;

use kernelrt::ResultShape;
use kernelrt::spec::{Kernel, Signature};

use super::input::Input;

/// A piece does about this many operations, as long as its largest array has between these many elements.
const PIECE_OPERATIONS: usize = 1 << 28;
const FEWEST_ELEMENTS: usize = 1 << 16;
const MOST_ELEMENTS: usize = 1 << 22;
/// Enough rows to fill every lane of every thread, where those run across rows.
const ROWS_FOR_LANES: usize = 1024;

pub struct Cut {
    /// The size of the first outer dimension.
    pub rows: usize,
    /// Whether each input has that dimension. The others go whole to every piece.
    pub applies_to: Vec<bool>,
}

impl Cut {
    /// None where pieces might not mean what the whole does. That includes wrong calls, which are left to the runtime.
    pub fn choose(signature: &Signature, inputs: &[Input]) -> Option<Cut> {
        let parameters = || signature.arguments.iter().zip(inputs);
        let outer_ranks = parameters().map(|(parameter, input)| match parameter.outer {
            true => input.rank().checked_sub(parameter.core.len()),
            false => Some(0),
        });
        let outer_ranks: Vec<usize> = outer_ranks.collect::<Option<_>>()?;
        let deepest = outer_ranks.iter().copied().max().filter(|&rank| rank > 0)?;
        let applies = |(input, &rank): (&Input, &usize)| rank == deepest && input.row_count() != 1;
        let applies_to = Vec::from_iter(inputs.iter().zip(&outer_ranks).map(applies));
        let rows = inputs[applies_to.iter().position(|&applies| applies)?].row_count();

        let agrees = parameters().zip(&applies_to).all(|((parameter, input), &applies)| match applies {
            // Part of a literal might choose another loop than all of it.
            true => input.row_count() == rows && !input.is_literal,
            false => !(input.is_inout || parameter.outer && signature.ellipsis_name.is_some()),
        });
        (agrees && rows > 0 && !signature.has_sums()).then_some(Cut { rows, applies_to })
    }

    /// Ranges that cover the rows in order, none of which crosses from one batch of an input to the next.
    /// Results that are written `in_place` take no memory, however large a piece is.
    pub fn pieces(
        &self,
        kernel: &Kernel,
        inputs: &[Input],
        results: &[ResultShape],
        in_place: bool,
    ) -> Vec<Range<usize>> {
        let cut = || inputs.iter().zip(&self.applies_to).filter(|(_, applies)| **applies).map(|(input, _)| input);
        let result_elements = results.iter().map(|result| result.shape.iter().product());
        let elements = cut().map(Input::element_count).chain(result_elements).max().unwrap_or(0);
        let cost = kernel.loops.iter().map(|one_loop| one_loop.cost as usize).fold(1, usize::max);
        let piece_elements = (PIECE_OPERATIONS / cost).clamp(FEWEST_ELEMENTS, MOST_ELEMENTS);
        let least_rows = if in_place && !kernel.signature.dimensions.is_empty() { ROWS_FOR_LANES } else { 1 };
        let length = self.rows.div_ceil(elements.div_ceil(piece_elements).max(1)).max(least_rows);
        let mut ends = Vec::from_iter(cut().flat_map(|input| &input.batch_ends).copied().chain([0]));
        ends.sort_unstable();
        let within = |batch: Range<usize>| batch.clone().step_by(length).map(move |at| at..batch.end.min(at + length));
        ends.windows(2).flat_map(|pair| within(pair[0]..pair[1])).collect()
    }
}
