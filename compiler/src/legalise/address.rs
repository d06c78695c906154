//! Puts addresses in the form that hardware adds for free: a base, a multiple of the index, and a constant.

use crate::ir::*;

/// The same place, with all that does not change in the innermost loop moved into the base.
pub(super) fn canonical(b: &mut Builder, at: Access) -> Access {
    let mut moving = Linear::wrapping(b, at.offset);
    let deepest = moving.terms.iter().map(|term| b.depth_of(term.0)).max().unwrap_or(0);
    let Ok(displacement) = i32::try_from(moving.constant + i128::from(at.displacement)) else { return at };
    if b.depth_of(at.base) >= deepest || displacement.unsigned_abs() > 1 << 30 {
        return at;
    }
    let mut steady = Linear::atom(at.base);
    for (value, coefficient) in std::mem::take(&mut moving).terms {
        if b.depth_of(value) == deepest { &mut moving } else { &mut steady }.add_term(value, coefficient);
    }
    Access { base: steady.build(b), offset: moving.build(b), displacement, ..at }
}
