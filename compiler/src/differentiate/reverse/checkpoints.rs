//! Cuts a long loop into pieces, each of which works on its own copy of the arrays that the loop changes.
//!
//! That alone gives checkpoints. The tapes of the outer loop then hold one state for each piece, and those of the inner
//! one the turns of a single piece, so memory grows as the square root of the length.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::rehearse::element_count;
use super::{Survey, Used, regions};
use crate::differentiate::graph::{address, written};
use crate::differentiate::layout::as_for;
use crate::ir::*;
use crate::target::NEAR_CACHE;

/// A loop of no more turns is left whole.
const FEW_TURNS: i128 = 64;
/// A piece is long enough to put this many values on tapes, since shorter ones would save nothing that matters.
const LEAST_TAPED: u32 = NEAR_CACHE / 8;

pub(super) fn cut(survey: &Survey<'_>, used: &Used) -> Option<Function> {
    let mut loops = FxHashMap::default();
    for region in regions(survey.function, survey.level) {
        search(survey, used, region, &mut Vec::new(), &mut loops);
    }
    let (r, copies) = (Rewriter::new(survey.function), FxHashMap::default());
    (!loops.is_empty()).then(|| Cutter { r, survey, loops: &loops, copies }.run())
}

struct Long<'a> {
    /// What each piece has a copy of, and whether it writes to that.
    arrays: Vec<(Value, bool)>,
    /// For each tape, its loops inside this one.
    tapes: Vec<&'a [&'a Stmt]>,
}

fn search<'a>(
    survey: &'a Survey<'a>,
    used: &Used,
    region: &'a Region,
    path: &mut Vec<&'a Stmt>,
    found: &mut FxHashMap<*const Stmt, Long<'a>>,
) {
    for stmt in &region.stmts {
        match stmt {
            Stmt::For(it) if !it.kind.is_free() && survey.function.trips(it).is_none_or(|trips| trips > FEW_TURNS) => {
                found.extend(examine(survey, used, stmt, path).map(|long| (std::ptr::from_ref(stmt), long)))
            }
            _ => {}
        }
        if !found.contains_key(&std::ptr::from_ref(stmt)) {
            path.push(stmt);
            stmt.regions().for_each(|inner| crate::stack::deeper(|| search(survey, used, inner, path, found)));
            path.pop();
        }
    }
}

fn examine<'a>(survey: &'a Survey<'a>, used: &Used, stmt: &'a Stmt, path: &[&Stmt]) -> Option<Long<'a>> {
    let (function, mut tapes, mut arrays) = (survey.function, Vec::new(), BTreeSet::new());
    let mut values = Vec::from_iter(used.iter().copied());
    values.sort();
    for tape in values.iter().map(|value| &survey.tapes.of_value[value]) {
        if let Some(inner) = tape.loops.split_first().filter(|it| std::ptr::eq(*it.0, stmt)).map(|it| it.1) {
            tapes.push(inner);
            arrays.extend(tape.sources.iter().copied());
        }
    }
    let (mut reads, mut writes) = (BTreeSet::new(), BTreeSet::new());
    stmt.walk(&mut |inner| match inner {
        Stmt::Load(_, at) => _ = reads.insert(address(function, at.base)),
        _ => writes.extend(written(inner).map(|array| address(function, array))),
    });
    arrays.extend(reads.intersection(&writes));
    arrays.retain(|&array| survey.layout.precedes(array, stmt));
    // A copy must not be made for each turn of a loop that goes through only a part of the array.
    let is_near =
        |array| survey.tapes.depths.get(array).is_some_and(|&depth| !path[depth..].iter().any(|it| it.is_loop()));
    (!tapes.is_empty() && arrays.iter().all(is_near))
        .then(|| Long { arrays: arrays.iter().map(|array| (*array, writes.contains(array))).collect(), tapes })
}

struct Cutter<'a> {
    r: Rewriter<'a>,
    survey: &'a Survey<'a>,
    loops: &'a FxHashMap<*const Stmt, Long<'a>>,
    /// What stands for some old arrays in this piece.
    copies: FxHashMap<Value, Value>,
}

builds!(Cutter<'_>);

impl<'a> Rewrite<'a> for Cutter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match *stmt {
            Stmt::For(ref it) if let Some(long) = self.loops.get(&std::ptr::from_ref(stmt)) => {
                self.pieces(stmt, it, long)
            }
            Stmt::Load(value, ref at) if let Some(at) = self.in_copy(at) => {
                let loaded = self.r.b.load(self.r.old.ty(value), at);
                self.r.set(value, loaded);
            }
            Stmt::Store(value, ref at) if let Some(at) = self.in_copy(at) => {
                let value = self.r.get(value);
                self.r.b.store(value, at);
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Cutter<'a> {
    fn in_copy(&mut self, at: &Access) -> Option<Access> {
        let (copy, r) = (*self.copies.get(&address(self.r.old, at.base))?, &mut self.r);
        let base = r.old.as_view(at.base).map_or(copy, |view| {
            let (offset, shape, strides) = (r.get(view.offset), r.get_all(view.shape), r.get_all(view.strides));
            r.b.view(copy, offset, &shape, &strides)
        });
        Some(Access { base, ..r.access(at) })
    }

    fn pieces(&mut self, stmt: &'a Stmt, it: &'a For, long: &Long<'a>) {
        let (all, inits) = ((self.r.get(it.start), self.r.get(it.end)), self.r.get_all(&it.inits));
        let trips = self.r.b.sub(all.1, all.0);
        let length = self.piece_length(stmt, trips, long);
        let numbers = (self.r.b.int(0), self.r.b.pieces(trips, length), 1);
        let results = self.for_nonempty(numbers, LoopKind::sequential(it.kind.span), &inits, |this, n, carried| {
            for &(old, _) in &long.arrays {
                let (array, b) = (this.r.get(old), &mut this.r.b);
                let (Op::Local(local), shape) = b.def(array) else { unreachable!("every array has a fixed address") };
                let (local, shape) = (local.clone(), Values::from(shape));
                let copy = b.local(local, &shape);
                copy_array(b, array, copy);
                this.copies.insert(old, copy);
            }
            let (start, end) = this.r.b.nth_piece(all, length, n);
            let body = |this: &mut Self, index, carried: &[Value]| this.iteration(it, index, carried);
            let next = this.for_nonempty((start, end, 1), it.kind.clone(), carried, body);
            for &(old, is_written) in &long.arrays {
                if let (Some(copy), true) = (this.copies.remove(&old), is_written) {
                    let array = this.r.get(old);
                    copy_array(&mut this.r.b, copy, array);
                }
            }
            next
        });
        self.r.set_all(&it.results, &results);
    }

    /// Memory is least where the checkpoints take as much as the tapes of a piece. Only integers say so, since their
    /// results are the same on every GPU.
    fn piece_length(&mut self, stmt: &Stmt, trips: Value, long: &Long<'a>) -> Value {
        let (r, layout) = (&mut self.r, &self.survey.layout);
        let (mut state, mut taped) = (r.b.int(stmt.results().len() as i64), r.b.int(0));
        for &(array, _) in &long.arrays {
            let shape = r.get_all(r.old.shape(array));
            let count = element_count(&mut r.b, &shape);
            state = r.b.add(state, count);
        }
        for loops in &long.tapes {
            let length = |it: &For| match layout.can_foresee(&[it.start, it.end], stmt) {
                true => layout.foresee_trips(r, it, stmt),
                false => r.b.int(TYPICAL_LENGTH.into()),
            };
            let shape = Values::from_iter(loops.iter().filter_map(|inner| as_for(inner)).map(length));
            let count = element_count(&mut r.b, &shape);
            taped = r.b.add(taped, count);
        }
        let b = &mut r.b;
        let (taped, least) = (b.with_constant(Binary::Max, taped, 1), b.int(LEAST_TAPED.into()));
        // The square root of `trips * state / taped`, as a power of two.
        let [trip_bits, state_bits, taped_bits] = [trips, state, taped].map(|count| bit_length(b, count));
        let bits = b.add(trip_bits, state_bits);
        let bits = b.sub(bits, taped_bits);
        let bits = b.with_constant(Binary::Max, bits, 0);
        let (one, half) = (b.int(1), b.with_constant(Binary::Shr, bits, 1));
        let (root, cheap) = (b.binary(Binary::Shl, one, half), b.binary(Binary::Div, least, taped));
        let length = b.binary(Binary::Max, root, cheap);
        b.with_constant(Binary::Max, length, 1)
    }
}

fn bit_length(b: &mut Builder, count: Value) -> Value {
    let ones = [1, 2, 4, 8, 16, 32].into_iter().fold(count, |ones, shift| {
        let lower = b.with_constant(Binary::Shr, ones, shift);
        b.or(ones, lower)
    });
    b.unary(Unary::Popcount, ones)
}

fn copy_array(b: &mut Builder, from: Value, to: Value) {
    let (element, shape) = (b.local_element(from), Values::from(b.shape(from)));
    b.each_element(&shape, &[], &|b, at| {
        let value = b.read(element, from, at);
        b.write(value, to, at);
    });
}
