//! Fills one register with lanes from many, by shuffles of at most two.

use crate::ir::*;
use crate::target::Target;

/// `lanes` counts through the sources, laid end to end.
pub(super) fn shuffle(b: &mut Builder, target: Target, sources: &[Value], lanes: &[u16]) -> Value {
    let ty = b.ty(sources[0]);
    let picks = Vec::from_iter(lanes.iter().map(|lane| (sources[usize::from(lane / ty.lanes)], lane % ty.lanes)));
    if target == Target::Sse2 && ty.scalar.size() < 4 {
        let picked: Values = picks.iter().map(|&(source, lane)| b.extract(source, lane)).collect();
        return b.op(ty, Op::Build, &picked);
    }
    let suits_halves = target == Target::Avx2 && ty.scalar.size() >= 4 && picks.len() == usize::from(ty.lanes);
    let by_halves = (suits_halves && distinct(picks.iter().map(|pick| pick.0)).len() > 1).then(|| by_halves(b, &picks));
    by_halves.flatten().unwrap_or_else(|| in_turn(b, &picks))
}

/// A register, and one of its lanes.
type Pick = (Value, u16);

/// Starts from one source, and mixes in each of the others.
fn in_turn(b: &mut Builder, picks: &[Pick]) -> Value {
    let (sources, count) = (distinct(picks.iter().map(|pick| pick.0)), b.ty(picks[0].0).lanes);
    let from = |source: Value, n: u16| picks.get(usize::from(n)).filter(|pick| pick.0 == source).map(|pick| pick.1);
    // Where the result so far holds each lane that it has.
    let mut held = Vec::from_iter((0..count).map(|n| from(sources[0], n)));
    let mut result = sources[0];
    for &next in &sources[1..] {
        let lanes = (0..count).zip(&mut held).map(|(n, held)| {
            let lane = from(next, n).map(|lane| count + lane).or(*held);
            *held = lane.and(Some(n));
            lane.unwrap_or(ANY_LANE)
        });
        result = b.shuffle(&[result, next], lanes);
    }
    if sources.len() > 1 { result } else { b.shuffle(&[result], held.iter().map(|lane| lane.unwrap_or(ANY_LANE))) }
}

/// AVX2 is quick only to move whole halves of a register, and to shuffle both halves alike. Taking records apart and
/// putting them together needs no more, and each field or register then shares those steps with the others.
fn by_halves(b: &mut Builder, picks: &[Pick]) -> Option<Value> {
    let half = picks.len() as u16 / 2;
    let (low, high) = picks.split_at(half.into());
    let block = |&(source, lane): &Pick| (source, lane / half);
    let join = |b: &mut Builder, (low, from_low): Pick, (high, from_high): Pick| {
        let half_of = |source, half_index: u16| (0..half).map(move |lane| (source, half_index * half + lane));
        in_turn(b, &Vec::from_iter(half_of(low, from_low).chain(half_of(high, from_high))))
    };
    let pairs = || low.iter().zip(high);
    let joins = distinct(pairs().map(|(low, high)| (block(low), block(high))));
    if pairs().all(|(low, high)| low.1 % half == high.1 % half) && joins.len() == distinct(low.iter().map(block)).len()
    {
        let joined = Vec::from_iter(pairs().map(|(low, high)| (join(b, block(low), block(high)), low.1 % half)));
        return Some(alike(b, &joined));
    }
    let side = |picks: &[Pick]| Some(picks[0].1 / half).filter(|&side| picks.iter().all(|pick| pick.1 / half == side));
    let [low, high] = [(low, side(low)?), (high, side(high)?)].map(|(picks, side)| {
        (alike(b, &Vec::from_iter(picks.iter().map(|&(source, lane)| (source, lane % half)))), side)
    });
    Some(join(b, low, high))
}

/// Makes these picks within each half. One instruction alternates between two sources, or takes two lanes from each.
fn alike(b: &mut Builder, picks: &[Pick]) -> Value {
    let half = picks.len() as u16;
    let twice = |b: &mut Builder, picks: &[Pick]| {
        let upper = picks.iter().map(|&(source, lane)| (source, lane + half));
        in_turn(b, &Vec::from_iter(picks.iter().copied().chain(upper)))
    };
    match *picks {
        [(x, i @ (0 | 2)), (y, j), third, fourth] if (j, third, fourth) == (i, (x, i + 1), (y, i + 1)) => {
            twice(b, picks)
        }
        [first, second, third, fourth] => {
            let [low, high] = [(first, second), (third, fourth)].map(|(x, y)| match x.0 == y.0 {
                true => [x, y],
                false => {
                    let both = twice(b, &[x, x, y, y]);
                    [(both, 0), (both, 2)]
                }
            });
            twice(b, &[low, high].concat())
        }
        _ => twice(b, picks),
    }
}

/// In the order of their first appearance.
fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut seen, item| {
        if !seen.contains(&item) {
            seen.push(item);
        }
        seen
    })
}
