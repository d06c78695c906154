//! Combines the lanes of partial totals, by folding the upper half onto the lower until one is left.

use crate::ir::*;
use crate::target::{SHUFFLE_BYTES, Target};

/// A scalar for each operation. `partials` has a vector for each, once or several times over, as if laid end to end.
pub(super) fn totals(b: &mut Builder, target: Target, combine: &[Binary], partials: &[Value]) -> Values {
    let register = |(n, &op): (usize, &Binary)| {
        let mut vectors = Vec::from_iter(partials.iter().copied().skip(n).step_by(combine.len()));
        while vectors.len() > 1 {
            let upper = vectors.split_off(vectors.len() / 2);
            vectors = vectors.iter().zip(upper).map(|(&low, high)| b.binary(op, low, high)).collect();
        }
        let mut vector = vectors[0];
        while b.ty(vector).size() > target.register_bytes() && b.ty(vector).scalar != Scalar::Bool {
            vector = halve(b, op, vector);
        }
        (op, b.ty(vector), vector)
    };
    let (vectors, mut totals) = (Vec::from_iter(combine.iter().enumerate().map(register)), Values::new());
    for alike in vectors.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1) && a.1.scalar.size() >= 4 && a.1.is_vector()) {
        match *alike {
            [(op, _, vector)] => totals.push(alone(b, op, vector)),
            _ => totals.extend(together(b, alike[0].0, &Values::from_iter(alike.iter().map(|it| it.2)))),
        }
    }
    totals
}

fn halve(b: &mut Builder, op: Binary, vector: Value) -> Value {
    let half = b.ty(vector).lanes / 2;
    let [low, high] = [0, half]
        .map(|first| if half == 1 { b.extract(vector, first) } else { b.shuffle(&[vector], first..first + half) });
    b.binary(op, low, high)
}

fn alone(b: &mut Builder, op: Binary, mut vector: Value) -> Value {
    match (b.ty(vector).scalar, op) {
        (Scalar::Bool, Binary::And) => return b.all(vector),
        (Scalar::Bool, Binary::Or) => return b.any(vector),
        (Scalar::Bool, _) => {
            let bytes = b.convert(vector, Scalar::U8);
            let parity = alone(b, op, bytes);
            return b.convert(parity, Scalar::Bool);
        }
        _ => {}
    }
    while b.ty(vector).is_vector() {
        vector = halve(b, op, vector);
    }
    vector
}

/// Each step folds two vectors into one, so that no lane is idle. A vector holds groups of lanes, each of one total.
fn together(b: &mut Builder, op: Binary, vectors: &[Value]) -> Values {
    let Type { scalar, lanes } = b.ty(vectors[0]);
    // With the total of each group.
    let mut held = Vec::from_iter(vectors.iter().enumerate().map(|(n, &vector)| (vector, vec![n])));
    for width in (1..=lanes.ilog2()).rev().map(|level| 1u16 << level) {
        let block = width.max((SHUFFLE_BYTES / scalar.size()) as u16).min(lanes);
        // The first lane of each group of a pair, in the order that keeps them in their blocks.
        let starts = Vec::from_iter((0..lanes).step_by(block.into()).flat_map(|first| {
            [first, lanes + first].into_iter().flat_map(move |first| (first..first + block).step_by(width.into()))
        }));
        let fold = |pair: &[(Value, Vec<usize>)]| {
            let (x, y) = (&pair[0], &pair[pair.len() - 1]);
            let [low, high] = [0, width / 2].map(|skipped| {
                b.shuffle(&[x.0, y.0], starts.iter().flat_map(|start| start + skipped..start + skipped + width / 2))
            });
            let owners = [&x.1[..], &y.1].concat();
            (b.binary(op, low, high), starts.iter().map(|start| owners[usize::from(start / width)]).collect())
        };
        held = held.chunks(2).map(fold).collect();
    }
    let total = |n: usize| {
        let place = |(vector, owners): &(Value, Vec<usize>)| Some((*vector, owners.iter().position(|&it| it == n)?));
        let (vector, lane) = held.iter().find_map(place).expect("each total is in some lane");
        b.extract(vector, lane as u16)
    };
    (0..vectors.len()).map(total).collect()
}
