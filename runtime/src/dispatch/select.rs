//! Chooses the loop for the arguments' dtypes.

use core::fmt;

use super::PerArgument;
use crate::error::joined;
use crate::number::Number;
use crate::spec::Role;
use crate::{DType, Error, Kernel, Result, View};

/// The loop whose dtypes match exactly, else the first to which every input casts safely. Literals match whatever holds
/// them; between loops that differ only in those, the literals' own dtypes decide by the same rule.
#[inline]
pub(super) fn select(kernel: Kernel, operands: &[View], allocated: u32) -> Result<usize> {
    let exact = |dtypes: &[DType]| {
        let mut pairs = operands.iter().zip(dtypes).enumerate();
        pairs.all(|(index, (operand, &dtype))| operand.dtype == dtype || allocated >> index & 1 == 1)
    };
    match loops(kernel).position(exact) {
        Some(index) => Ok(index),
        None => select_inexact(kernel, operands, allocated),
    }
}

/// What an argument accepts in a loop.
#[derive(Clone, Copy)]
enum Accepts<'a> {
    Anything,
    Exactly(DType),
    SafeCasts(DType),
    Literal(&'a View<'a>),
}

fn select_inexact(kernel: Kernel, operands: &[View], allocated: u32) -> Result<usize> {
    let mut accepts = PerArgument::new();
    let accepts = accepts.fill(operands.len(), |index| match &operands[index] {
        _ if allocated >> index & 1 == 1 => Accepts::Anything,
        operand if operand.weak => Accepts::Literal(operand),
        operand if never_cast(kernel, index).is_some() => Accepts::Exactly(operand.dtype),
        operand => Accepts::SafeCasts(operand.dtype),
    })?;
    let same_for_arrays = |a: &[DType], b: &[DType]| {
        (0..accepts.len()).all(|index| a[index] == b[index] || !matches!(accepts[index], Accepts::SafeCasts(_)))
    };
    let mut best: Option<(usize, &[DType], (u8, u8))> = None;
    for (index, dtypes) in loops(kernel).enumerate() {
        let Some(new) = distance(accepts, dtypes) else { continue };
        if best.is_none_or(|(_, rival, old)| new.0 < old.0 || (new.1 < old.1 && same_for_arrays(dtypes, rival))) {
            best = Some((index, dtypes, new));
        }
    }
    best.map(|(index, ..)| index).ok_or_else(|| no_match(kernel, accepts))
}

/// How far a loop is from the arrays' dtypes, and from the literals' own, if it takes them.
fn distance(accepts: &[Accepts], dtypes: &[DType]) -> Option<(u8, u8)> {
    let (mut arrays, mut literals) = (0, 0);
    for (accepts, &dtype) in accepts.iter().zip(dtypes) {
        match *accepts {
            Accepts::Anything => {}
            Accepts::Exactly(own) | Accepts::SafeCasts(own) if own == dtype => {}
            Accepts::SafeCasts(own) if own.casts_safely_to(dtype) => arrays = 1,
            Accepts::Literal(literal) => literals = literals.max(literal_distance(literal.dtype, dtype)),
            _ => return None,
        }
    }
    let mut pairs = accepts.iter().zip(dtypes);
    let held = pairs.all(|(accepts, &dtype)| !matches!(accepts, Accepts::Literal(literal) if !holds(dtype, literal)));
    held.then_some((arrays, literals))
}

#[inline]
fn loops<'a>(kernel: Kernel<'a>) -> impl Iterator<Item = &'a [DType]> {
    kernel.loops().iter().map(move |record| kernel.table.list(record.dtypes))
}

fn literal_distance(own: DType, dtype: DType) -> u8 {
    u8::from(own != dtype) + u8::from(!own.casts_safely_to(dtype))
}

/// Whether every number of a literal fits.
fn holds(dtype: DType, literal: &View) -> bool {
    fn all_fit(dtype: DType, literal: &View, dimension: usize, at: *const u8) -> bool {
        let Some(&size) = literal.shape().get(dimension) else {
            // SAFETY: with an index for every dimension, this is an element of the view.
            return unsafe { Number::read(literal.dtype, at) }.fits(dtype);
        };
        let stride = literal.stride(dimension);
        (0..size as isize).all(|index| all_fit(dtype, literal, dimension + 1, at.wrapping_offset(index * stride)))
    }
    literal.len == 0 || literal.dtype.casts_safely_to(dtype) || all_fit(dtype, literal, 0, literal.data)
}

/// What an argument is, if that rules out a cast.
#[inline]
fn never_cast(kernel: Kernel, index: usize) -> Option<&'static str> {
    match kernel.arguments()[index] {
        argument if argument.role == Role::InOut => Some("an inout"),
        argument if argument.role == Role::Result => Some("an output"),
        argument if argument.outer == 0 && argument.core.len > 0 => Some("a shared array"),
        _ => None,
    }
}

#[cold]
fn no_match(kernel: Kernel, accepts: &[Accepts]) -> Error {
    // Arguments that suit no loop by themselves are the only ones named.
    let is_misfit = |at: usize| loops(kernel).all(|dtypes| distance(&accepts[at..=at], &dtypes[at..=at]).is_none());
    let names_all = !(0..accepts.len()).any(is_misfit);
    let is_named =
        |&(at, accepts): &(usize, &Accepts)| !matches!(accepts, Accepts::Anything) && names_all || is_misfit(at);
    let passed = accepts.iter().enumerate().filter(is_named);
    let described = passed.map(|(index, accepts)| {
        fmt::from_fn(move |f| {
            write!(f, "{}: ", kernel.label(index))?;
            match (accepts, never_cast(kernel, index)) {
                (Accepts::Literal(literal), _) if literal.rank() == 0 => {
                    // SAFETY: a view with no dimensions has one element.
                    write!(f, "the number {}", unsafe { Number::read(literal.dtype, literal.data) })
                }
                (Accepts::Literal(literal), _) => write!(f, "a literal of {} numbers", literal.dtype),
                (Accepts::Exactly(dtype), Some(what)) => write!(f, "{dtype} ({what} is never cast)"),
                (Accepts::Exactly(dtype) | Accepts::SafeCasts(dtype), _) => write!(f, "{dtype}"),
                (Accepts::Anything, _) => Ok(()),
            }
        })
    });
    let signatures = joined(kernel.signatures(), "\n  ");
    error!(Type, "no loop takes {}. The loops are:\n  {signatures}", joined(described, ", "))
}
