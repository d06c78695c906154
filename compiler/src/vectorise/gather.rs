//! The places of lanes whose offsets the data chooses. Only indices leave their vectors: the rest of each address is
//! worked out on scalars, where 64-bit arithmetic is cheap, and what the lanes share is worked out once.

use super::widen::{Form, Widener};
use crate::ir::*;

/// How many operations of an offset are done again on scalars.
const DEPTH: u32 = 6;

/// An `I64` as what all lanes share, plus multiples of integers that differ between them.
pub(super) struct Spread {
    pub shared: Value,
    /// Each is an old value of any width, and its new factor.
    pub terms: Vec<(Value, Value)>,
}

impl Widener<'_, '_> {
    pub(super) fn spread(&mut self, old: Value, factor: i64) -> Spread {
        let (mut spread, factor) = (Spread { shared: self.r.b.int(0), terms: Vec::new() }, self.r.b.int(factor));
        self.add_terms(&mut spread, old, factor, DEPTH);
        spread
    }

    fn add_terms(&mut self, spread: &mut Spread, old: Value, factor: Value, depth: u32) {
        let function = self.r.old;
        match (self.form(old), function.def(old)) {
            (Form::Uniform(value), _) => spread.shared = self.r.b.offset(spread.shared, &[value], &[factor]),
            (_, (&Op::Binary(op @ (Binary::Add | Binary::Sub)), &[a, b])) if depth > 0 => {
                let signed = if op == Binary::Sub { self.r.b.unary(Unary::Neg, factor) } else { factor };
                self.add_terms(spread, a, factor, depth - 1);
                self.add_terms(spread, b, signed, depth - 1);
            }
            (_, (Op::Binary(Binary::Mul), &[a, b] | &[b, a]))
                if depth > 0
                    && let Form::Uniform(step) = self.form(b) =>
            {
                let factor = self.r.b.mul(factor, step);
                self.add_terms(spread, a, factor, depth - 1);
            }
            (Form::Varying(_), (Op::Convert, &[narrow])) if function.ty(narrow).scalar.is_integer() => {
                spread.terms.push((narrow, factor))
            }
            _ => spread.terms.push((old, factor)),
        }
    }

    /// Each lane's place. A lane that the mask lacks gets the offset of one that it has, so all may load.
    pub(super) fn places(&mut self, scalar: Scalar, old: &Access) -> Vec<Access> {
        let (scale, gap) = self.spacing(scalar, old);
        let Spread { shared, terms } = self.spread(old.offset, scale.into());
        let indices = Vec::from_iter(terms.iter().map(|&(index, _)| self.each_lane(index)));
        let (factors, base) = (Values::from_iter(terms.iter().map(|term| term.1)), self.uniform(old.base));
        let b = &mut self.r.b;
        let shared = Linear::wrapping(b, shared).offset(i128::from(old.displacement) * i128::from(scale));
        let displacement = i16::try_from(shared.constant).unwrap_or(0);
        let shared = shared.offset((-i32::from(displacement)).into()).build(b);
        let (base, zero) = (b.add(base, shared), b.int(0));
        let place = |lane: u32| {
            let own = Values::from_iter(indices.iter().map(|all| b.convert(all[lane as usize], Scalar::I64)));
            let displacement = i32::from(displacement) + (gap * lane) as i32;
            Access { base, offset: b.offset(zero, &own, &factors), displacement, ..*old }
        };
        (0..self.lanes.into()).map(place).collect()
    }

    /// The number of each lane, or where the mask lacks it, that of the first which it has.
    fn lane_numbers(&mut self) -> Values {
        let Some(mask) = self.mask else { return (0..self.lanes).map(|lane| self.r.b.int(lane.into())).collect() };
        let b = &mut self.r.b;
        let (numbers, first) =
            (Values::from_iter((0..self.lanes).map(|lane| b.constant(Scalar::I32, lane.into()))), first_lane(b, mask));
        let (numbers, first) = (b.build(&numbers), b.convert(first, Scalar::I32));
        self.take_apart(numbers, |_| first).into_iter().map(|lane| self.r.b.convert(lane, Scalar::I64)).collect()
    }

    /// An integer as a scalar for each lane.
    fn each_lane(&mut self, old: Value) -> Values {
        let Form::Varying(vector) = self.form(old) else {
            return self.lane_numbers().into_iter().map(|lane| self.one_lane(old, lane)).collect();
        };
        self.take_apart(vector, |this| {
            let lane = first_lane(&mut this.r.b, this.mask.expect("it is asked for under a mask"));
            this.one_lane(old, lane)
        })
    }

    /// The lanes of a vector, with a `substitute` for those that the mask lacks.
    fn take_apart(&mut self, mut vector: Value, substitute: impl FnOnce(&mut Self) -> Value) -> Values {
        let key = (vector, self.mask);
        if let Some((_, scalars)) = self.taken_apart.iter().find(|known| known.0 == key) {
            return scalars.clone();
        }
        if let Some(mask) = self.mask {
            let (one, b) = (substitute(self), &mut self.r.b);
            let all = b.splat(one, self.lanes);
            vector = b.select(mask, vector, all);
        }
        let (scalar, b) = (self.r.b.ty(vector).scalar, &mut self.r.b);
        let scalars: Values = if self.widened.shape.target.takes_indices_through_memory(scalar) {
            let slot = on_the_stack(b, vector);
            let at = |lane: u32| Access { displacement: (lane * scalar.size()) as i32, ..slot };
            (0..self.lanes.into()).map(|lane| b.load(scalar, at(lane))).collect()
        } else {
            (0..self.lanes).map(|lane| b.extract(vector, lane)).collect()
        };
        self.taken_apart.push((key, scalars.clone()));
        scalars
    }

    /// The lane of an `I64` that a run-time number names.
    pub(super) fn at_lane(&mut self, old: Value, lane: Value) -> Value {
        let Spread { shared, terms } = self.spread(old, 1);
        terms.into_iter().fold(shared, |total, (term, factor)| {
            let (own, b) = (self.one_lane(term, lane), &mut self.r.b);
            let own = b.convert(own, Scalar::I64);
            b.offset(total, &[own], &[factor])
        })
    }

    fn one_lane(&mut self, old: Value, lane: Value) -> Value {
        let (form, b) = (self.form(old), &mut self.r.b);
        match form {
            Form::Uniform(value) => value,
            Form::Affine { first, stride } => {
                let lane = b.convert(lane, b.ty(stride).scalar);
                b.offset(first, &[stride], &[lane])
            }
            Form::Varying(vector) => {
                let (slot, scalar) = (on_the_stack(b, vector), b.ty(vector).scalar);
                let offset = b.with_constant(Binary::Mul, lane, scalar.size());
                b.load(scalar, Access { offset, ..slot })
            }
        }
    }
}

/// Stores a vector, and gives the place of its first lane.
fn on_the_stack(b: &mut Builder, vector: Value) -> Access {
    let ty = b.ty(vector);
    let at = Access::new(b.stack(ty.size()), b.int(0));
    b.store(vector, Access { lanes: ty.lanes, ..at });
    at
}

/// The number of the first lane that a mask has.
pub(super) fn first_lane(b: &mut Builder, mask: Value) -> Value {
    let bits = b.op(Scalar::U64, Op::Bits, &[mask]);
    let (below, others) = (b.with_constant(Binary::Sub, bits, 1), b.not(bits));
    let before = b.and(below, others);
    let lane = b.unary(Unary::Popcount, before);
    b.convert(lane, Scalar::I64)
}
