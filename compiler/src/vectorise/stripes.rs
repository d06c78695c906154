//! The partial sums of a line, where its loop has no lanes to hold them: one stripe after another.

use crate::ir::*;

/// So many partial sums are added up without a loop.
const FOLDED_AT_ONCE: u16 = 8;

/// `stripe` sums every `stripes`th term from one on. Its totals may be scalars or vectors.
pub(super) fn one_by_one<B: Build>(
    pass: &mut B,
    (start, stripes): (Value, u16),
    kind: LoopKind,
    zeros: &[Value],
    stripe: impl FnOnce(&mut B, Value) -> Values,
) -> Values {
    let b = pass.b();
    let (ty, zero) = (b.ty(zeros[0]), b.int(0));
    let width = ty.size() * zeros.len() as u32;
    let (partials, count) = (b.stack(width * u32::from(stripes)), b.int(stripes.into()));
    let place = |b: &mut Builder, stripe: Value, later: u16, n: usize| Access {
        lanes: ty.lanes,
        displacement: (u32::from(later) * width + n as u32 * ty.size()) as i32,
        ..Access::new(partials, b.with_constant(Binary::Mul, stripe, width))
    };
    let store = |b: &mut Builder, stripe: Value, n: usize, total: Value| {
        let at = place(b, stripe, 0, n);
        b.store(total, at);
    };
    /// The sum of so many partial sums, a `distance` apart, by halves.
    fn fold(
        b: &mut Builder,
        first: u16,
        distance: u16,
        count: u16,
        load: &impl Fn(&mut Builder, u16) -> Value,
    ) -> Value {
        if count == 1 {
            return load(b, first);
        }
        let [even, odd] = [first, first + distance].map(|first| fold(b, first, 2 * distance, count / 2, load));
        b.add(even, odd)
    }
    let load = |stripe: Value, n: usize| {
        move |b: &mut Builder, later: u16| {
            let at = place(b, stripe, later, n);
            b.load(ty, at)
        }
    };
    pass.each((zero, count), LoopKind::pieces(kind.span), |pass, n| {
        let first = pass.b().add(start, n);
        stripe(pass, first).into_iter().enumerate().for_each(|(total, value)| store(pass.b(), n, total, value));
    });
    let (b, left) = (pass.b(), stripes.min(FOLDED_AT_ONCE));
    if left < stripes {
        let count = b.int(left.into());
        b.each((zero, count), kind, |b, stripe| {
            for n in 0..zeros.len() {
                let total = fold(b, 0, left, stripes / left, &load(stripe, n));
                store(b, stripe, n, total);
            }
        });
    }
    (0..zeros.len()).map(|n| fold(b, 0, 1, left, &load(zero, n))).collect()
}
