//! What becomes of a check that ranges do not remove. One that moves steadily with its loop is made before the loop, and
//! what follows any check relies on it.

use super::ranges::{Counted, Ranges};
use crate::ir::*;

impl Ranges<'_> {
    pub fn check(&mut self, check: &Check) {
        let (ok, details) = (self.r.get(check.ok), self.r.get_all(&check.details));
        self.facts.catch_up(&self.r.b);
        // Its test may be older than the branch that settles it.
        if let (&Op::Compare(op), &[a, b]) = self.r.b.def(ok)
            && self.r.b.ty(a).scalar.is_integer()
            && self.simplify(&Op::Compare(op), a, b).is_some_and(|known| self.r.b.bits(known) == Some(1))
        {
            return;
        }
        if self.check_ends(ok, check.fault, &details).or_else(|| self.check_length(ok, check.fault, &details)).is_none()
        {
            let ok = if details.is_empty() { self.check_fits_at_ends(ok, check.fault, 0) } else { ok };
            self.r.b.check(ok, check.fault, &details);
        }
        self.assume(ok, true);
        // Every later use of a value from this region comes after the check.
        if self.r.b.bits(ok).is_none() && self.r.b.depth_of(ok) == self.r.b.depth() {
            let yes = self.r.b.bool(true);
            self.r.set(check.ok, yes);
        }
        // So a slice that must fit a constant shape has that shape.
        if let (Op::Compare(Compare::Eq), &[size, wanted]) = self.r.old.def(check.ok)
            && self.r.old.integer(wanted).is_some()
            && self.r.old.bits(size).is_none()
            && let [new, wanted] = [size, wanted].map(|old| self.r.get(old))
            && self.r.b.depth_of(new) == self.r.b.depth()
        {
            self.r.set(size, wanted);
        }
        // A narrow index that wrapped upwards is negative, so this one is the neighbour of another.
        if let (Op::Compare(Compare::Within), &[old, _]) = self.r.old.def(check.ok)
            && let position = self.r.get(old)
            && let (Op::Convert, &[narrow]) = self.r.b.def(position)
            && let (Op::Binary(Binary::Add), &[other, distance]) = self.r.b.def(narrow)
            && let Some(distance @ 1..) = self.r.b.integer(distance)
            && self.r.b.ty(narrow).scalar.is_signed()
            && self.r.b.depth_of(position) == self.r.b.depth()
        {
            let other = self.r.b.convert(other, Scalar::I64);
            let neighbour = self.r.b.with_constant(Binary::Add, other, distance);
            self.r.set(old, neighbour);
        }
        if let (Op::Compare(Compare::Within), &[position, size]) = self.r.b.def(ok)
            && let form = Linear::wrapping(&self.r.b, position)
            && let [(value, 1)] = form.terms[..]
            && self.r.b.depth_of(value) == self.r.b.depth()
            && form.constant.abs() < 1 << 60
            && self.facts.interval(size).1 < 1 << 60
        {
            self.facts.narrow(value, -form.constant, self.facts.interval(size).1 - 1 - form.constant);
        }
    }

    /// Checks an index at the first and last iteration of the loop, if that covers all of them.
    fn check_ends(&mut self, ok: Value, fault: FaultId, details: &[Value]) -> Option<()> {
        let (Counted { index, start, end }, b) = (self.counted?, &mut self.r.b);
        let (Op::Compare(Compare::Within), &[position, size]) = b.def(ok) else { return None };
        // An axis that may be broadcast has the index times 0 or 1.
        if let (Op::Binary(Binary::Mul), &[x, y]) = b.def(position)
            && let Some((_, flag)) = [(x, y), (y, x)].into_iter().find(|pair| pair.0 == index)
            && matches!(self.facts.interval(flag), (0.., ..=1))
            && [flag, size].iter().all(|&value| b.depth_of(value) < b.depth())
            && b.depth_of(index) == b.depth()
            && details == [position, size]
        {
            for at in [start, b.with_constant(Binary::Sub, end, 1)] {
                let position = b.mul(at, flag);
                let ok = b.compare(Compare::Within, position, size);
                b.check(ok, fault, &[position, size]);
            }
            return Some(());
        }
        let forms: Vec<Linear> = [position].iter().chain(details).map(|&value| Linear::wrapping(b, value)).collect();
        let is_steady = |value: Value| value == index || b.depth_of(value) < b.depth();
        let reach = forms[0].coefficient(index).abs() * (self.facts.interval(end).1 - self.facts.interval(start).0);
        let applies = b.depth_of(index) == b.depth()
            && b.depth_of(size) < b.depth()
            && forms.iter().flat_map(|form| &form.terms).all(|term| is_steady(term.0))
            && (1..=1 << 63).contains(&reach);
        applies.then(|| {
            for at in [Linear::wrapping(b, start), Linear::wrapping(b, end).offset(-1)] {
                let values: Values = forms.iter().map(|form| form.substitute(index, &at).build(b)).collect();
                let ok = b.compare(Compare::Within, values[0], size);
                b.check(ok, fault, &values[1..]);
            }
        })
    }

    /// The same for the length of a slice that is cut off at the end of its axis, and must be whole.
    fn check_length(&mut self, ok: Value, fault: FaultId, details: &[Value]) -> Option<()> {
        let (Counted { index, start, end }, b) = (self.counted?, &self.r.b);
        let (Op::Compare(Compare::Eq), &[length, whole]) = b.def(ok) else { return None };
        let (Op::Binary(Binary::Sub), &[stop, first]) = b.def(length) else { return None };
        let (Op::Binary(Binary::Min), &[x, y]) = b.def(stop) else { return None };
        let (size, wanted) = if b.depth_of(x) < b.depth() { (x, y) } else { (y, x) };
        let (form, whole) = (self.facts.form(b, first), b.integer(whole)?);
        let applies = b.depth_of(index) == b.depth()
            && b.depth_of(size) < b.depth()
            && [size, first].iter().all(|&value| matches!(self.facts.interval(value), (0.., ..0x1000_0000_0000_0000)))
            && self.facts.gap(b, first, wanted).as_constant() == Some(whole)
            && form.coefficient(index) > 0
            && form.terms.iter().all(|term| term.0 == index || b.depth_of(term.0) < b.depth())
            && details.iter().all(|&detail| detail == length || b.depth_of(detail) < b.depth());
        applies.then_some(())?;
        let b = &mut self.r.b;
        // The first slice that is not whole, or else the last one.
        let (slope, at_start) = (form.coefficient(index), form.substitute(index, &Linear::wrapping(b, start)));
        let room = Linear::wrapping(b, size).minus(&at_start).offset(slope - whole).build(b);
        let room = b.with_constant(Binary::Max, room, 0);
        let (fitting, last) = (b.with_constant(Binary::Div, room, slope), b.with_constant(Binary::Sub, end, 1));
        let beyond = b.add(start, fitting);
        let at = b.min(beyond, last);
        let first = form.substitute(index, &Linear::atom(at)).build(b);
        let left = b.sub(size, first);
        let own = b.with_constant(Binary::Min, left, whole);
        let ok = b.compare_to(Compare::Eq, own, whole);
        b.check(
            ok,
            fault,
            &Values::from_iter(details.iter().map(|&detail| if detail == length { own } else { detail })),
        );
        Some(())
    }
}
