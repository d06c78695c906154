//! Whether arrays share memory. Bounds settle most cases, and interleaved arrays need an exact answer, since some
//! overlaps are errors.

use super::Call;
use crate::memory::Room;
use crate::spec::Role;
use crate::{Kernel, Result, View};

/// Refuses the overlaps that are errors, and gives a bit for each input that writing a result could change.
#[inline]
pub(super) fn inputs_to_copy(call: &Call) -> Result<u32> {
    let mut stale = 0;
    for (index, output) in call.passed().filter(|&(index, _)| call.is_output(index)) {
        if !output.has_no_strides() {
            refuse_self_overlap(call, index)?;
        }
        let bounds = output.bounds();
        for (other, operand) in call.passed().filter(|&(other, _)| other != index) {
            let other_bounds = operand.bounds();
            if bounds.start < other_bounds.end && other_bounds.start < bounds.end && needs_copy(call, index, other)? {
                stale |= 1 << other;
            }
        }
    }
    Ok(stale)
}

#[derive(Clone, Copy, PartialEq)]
enum Answer {
    No,
    Yes,
    /// The search gave up.
    Maybe,
}

impl Answer {
    fn verb(self) -> &'static str {
        if self == Answer::Yes { "overlaps" } else { "may overlap" }
    }
}

fn needs_copy(call: &Call, output: usize, other: usize) -> Result<bool> {
    let (a, b) = (&call.operands[output], &call.operands[other]);
    if (a.resident || b.resident) && a.data != b.data {
        return Ok(false);
    }
    check_pair(call.kernel, (output, a), (other, b))
}

/// Refuses an overlap of two arguments that is an error, and says whether the other needs a copy.
pub(super) fn check_pair(kernel: Kernel, (output, a): (usize, &View), (other, b): (usize, &View)) -> Result<bool> {
    let role = |index: usize| kernel.arguments()[index].role;
    let may_copy = role(output) == Role::Result && role(other) == Role::Input;
    if may_copy && kernel.dimensions().is_empty() && !kernel.has_sums() && same_elements(a, b) {
        return Ok(false);
    }
    // A copy is always right, so it is not worth a long search.
    let answer = overlap(&a.reachable_values(), &b.reachable_values(), if may_copy { 1 << 8 } else { PATIENCE })?;
    if answer != Answer::No && !may_copy {
        let is_inout = role(output) == Role::InOut || role(other) == Role::InOut;
        let rule =
            if is_inout { "an inout shares memory with no other argument" } else { "results cannot share memory" };
        bail!(Overlap, "{} {} {}, and {rule}", kernel.label(output), answer.verb(), kernel.label(other));
    }
    Ok(answer != Answer::No)
}

/// Whether each position of the two is the same memory, which an elementwise loop reads before it writes.
fn same_elements(a: &View, b: &View) -> bool {
    let same_stride = |(dimension, &size): (usize, &usize)| size == 1 || a.stride(dimension) == b.stride(dimension);
    a.data == b.data
        && a.dtype.size() == b.dtype.size()
        && a.shape() == b.shape()
        && a.shape().iter().enumerate().all(same_stride)
        && (core::ptr::eq(a.axes, b.axes) || a.axes == b.axes)
}

fn refuse_self_overlap(call: &Call, index: usize) -> Result<()> {
    match self_overlap(&call.operands[index])? {
        Answer::No => Ok(()),
        answer => bail!(Overlap, "{} {} itself: its strides reuse memory", call.kernel.label(index), answer.verb()),
    }
}

/// Steps of the search before it gives up.
const PATIENCE: usize = 1 << 22;

/// Any of `0, stride, ..., most * stride`.
#[derive(Clone, Copy)]
struct Term {
    stride: i128,
    most: i128,
}

type Terms = Room<Term, 16>;

fn term(view: &View, dimension: usize) -> Term {
    Term { stride: view.stride(dimension).unsigned_abs() as i128, most: view.shape()[dimension] as i128 - 1 }
}

fn total(terms: &[Term]) -> i128 {
    terms.iter().map(|term| term.stride * term.most).sum()
}

fn overlap(a: &View, b: &View, mut patience: usize) -> Result<Answer> {
    if a.len == 0 || b.len == 0 {
        return Ok(Answer::No);
    }
    let (mut terms, rank) = (Terms::new(), a.shape().len());
    let terms = terms.fill(rank + b.shape().len(), |at| if at < rank { term(a, at) } else { term(b, at - rank) })?;
    terms.sort_unstable_by_key(|term| -term.stride);
    // Terms with one stride make one term.
    for at in 1..terms.len() {
        if terms[at].stride == terms[at - 1].stride {
            terms[at].most += core::mem::take(&mut terms[at - 1].most);
        }
    }
    // Count a's bytes up from its first and b's down from its last. They meet if the counts add up to the distance.
    let distance = b.bounds().end as i128 - 1 - a.bounds().start as i128;
    let within_elements = (a.dtype.size() + b.dtype.size() - 2) as i128;
    Ok(reaches(terms, distance - within_elements, distance, &mut patience))
}

fn self_overlap(view: &View) -> Result<Answer> {
    if view.len <= 1 {
        return Ok(Answer::No);
    }
    let (mut terms, mut patience, size) = (Terms::new(), PATIENCE, view.dtype.size() as i128);
    let terms = terms.fill(view.shape().len(), |dimension| term(view, dimension))?;
    terms.sort_unstable_by_key(|term| -term.stride);
    // Two elements differ first in some dimension, by 1 to `most`, and in each later one by `-most` to `most`.
    let mut later = 0;
    for first in (0..terms.len()).rev() {
        let Term { stride, most } = terms[first];
        if most > 0 && stride < later + size {
            terms[first].most = most - 1;
            let same_place = later - stride;
            match reaches(&terms[first..], same_place - (size - 1), same_place + (size - 1), &mut patience) {
                Answer::No => {}
                answer => return Ok(answer),
            }
        }
        terms[first].most = 2 * most;
        later += stride * most;
    }
    Ok(Answer::No)
}

/// Whether the terms, largest stride first, can add up to something in `low..=high`.
fn reaches(terms: &[Term], low: i128, high: i128, patience: &mut usize) -> Answer {
    let (low, high) = (low.max(0), high.min(total(terms)));
    let divisor = terms.iter().filter(|term| term.most > 0).fold(0, |divisor, term| gcd(divisor, term.stride));
    if low > high || (divisor > 0 && high / divisor * divisor < low) {
        return Answer::No;
    }
    let [first, rest @ ..] = terms else { return Answer::Yes };
    if divisor == 0 {
        return Answer::Yes;
    }
    let least = ((low - total(rest)).max(0) + first.stride - 1) / first.stride;
    for count in least..=first.most.min(high / first.stride) {
        let Some(left) = patience.checked_sub(1) else { return Answer::Maybe };
        *patience = left;
        match reaches(rest, low - count * first.stride, high - count * first.stride, patience) {
            Answer::No => {}
            answer => return answer,
        }
    }
    Answer::No
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}
