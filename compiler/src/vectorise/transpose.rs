//! A recurrence with a row in each lane goes along its rows several elements at a time. It loads a short vector from
//! each row and transposes them, which takes far fewer instructions than loading each element into its lane. So does a
//! gather of whole records, and so do records that are too wide to be moved as whole vectors.

use rustc_hash::FxHashMap;

use super::memory::{Layout, strided};
use super::widen::{Form, Widener};
use crate::array::nest::distance;
use crate::ir::*;
use crate::optimise::{Pattern, most_fields};
use crate::remark::Decision;

/// The bytes that are moved for each row at once.
pub(super) const CHUNK: u32 = 16;
/// The most slots of the iterations for one word, which are unrolled several times.
const LARGEST: u32 = 100;

/// The accesses of a loop that are transposed, and the iteration within a chunk that is being built.
#[derive(Clone)]
pub(super) struct Transposed {
    /// The words of each row in a chunk. A word is one element, or 32 bits of smaller ones.
    length: u16,
    /// The elements that an iteration takes of a row: two of a complex one.
    fields: u16,
    /// The elements in a word.
    packed: u16,
    position: u16,
    /// For each access: its row, and its field.
    accesses: FxHashMap<*const Access, (usize, u16)>,
    /// For each row: the vectors that it loaded, or those that it is to store.
    columns: Vec<Vec<Option<Value>>>,
}

/// An access that goes from each element of a row to the next.
struct Along<'a> {
    at: &'a Access,
    is_store: bool,
    size: u32,
    fields: u16,
    offset: Linear,
}

impl<'a> Widener<'_, 'a> {
    /// Runs as many whole chunks of a loop as there are, if it suits. The state is the index, then the carried values.
    pub(super) fn in_chunks(&mut self, it: &'a For, end: Value, state: Values) -> Option<Values> {
        let transposed = self.along_rows(it).filter(|_| self.widened.shape.transposes)?;
        let (turns, b) = (transposed.length * transposed.packed / transposed.fields, &mut self.r.b);
        b.remark(it.kind.span, Decision::Transposes);
        let left = b.sub(end, state[0]);
        let covered = b.with_constant(Binary::And, left, -i64::from(turns));
        let (stop, kind) = (b.add(state[0], covered), it.kind.copy(Version::Main));
        let mut results = self.for_each((state[0], stop, turns.into()), kind, &state[1..], |this, first, carried| {
            this.transposed = Some(transposed.clone());
            let next = (0..turns).fold(Values::from(carried), |carried, position| {
                this.transposed.iter_mut().for_each(|transposed| transposed.position = position);
                let index = this.r.b.with_constant(Binary::Add, first, position);
                this.inner_iteration(it, index, &carried)
            });
            this.transposed = None;
            next
        });
        results.insert(0, stop);
        Some(results)
    }

    fn along_rows(&self, it: &'a For) -> Option<Transposed> {
        let (function, divergence) = (self.r.old, &self.widened.divergence);
        // Loads move ahead and stores move back, so nothing may depend on either.
        let is_obstacle = |stmt: &Stmt| match stmt {
            Stmt::Load(_, at) => !at.frozen && !divergence.is_private(at.base),
            _ => stmt.is_loop() || matches!(stmt, Stmt::Check(_)),
        };
        if self.mask.is_some() || it.step != 1 || it.body.contains(&is_obstacle) {
            return None;
        }
        let found = Vec::from_iter(it.body.stmts.iter().filter_map(|stmt| self.along(it, stmt)));
        let (size, fields) = found.first().map(|first| (first.size, first.fields))?;
        let (length, mut accesses, mut columns) =
            (self.lanes.min((CHUNK / size.max(4)) as u16), FxHashMap::default(), vec![]);
        for first in found.iter().filter(|it| (it.size, it.fields) == (size, fields) && fields <= length) {
            let field = |n: u16| {
                found.iter().find(|other| {
                    (other.at.base, other.is_store, other.size) == (first.at.base, first.is_store, size)
                        && other.offset.clone().minus(&first.offset).as_constant()
                            == Some(i128::from(n) * i128::from(size))
                        && !accesses.contains_key(&std::ptr::from_ref(other.at))
                })
            };
            let mut stores = 0;
            it.body
                .walk(&mut |stmt| stores += u16::from(matches!(stmt, Stmt::Store(_, at) if at.base == first.at.base)));
            let record: Option<Vec<_>> = (0..fields).map(field).collect();
            let Some(record) = record.filter(|_| stores <= fields) else { continue };
            accesses.extend(record.iter().zip(0..).map(|(it, n)| (std::ptr::from_ref(it.at), (columns.len(), n))));
            columns.push(vec![None; length.into()]);
        }
        let packed = (4 / size).max(1) as u16;
        let is_brief = function.static_cost(&it.body) * u32::from(packed) <= LARGEST;
        (!columns.is_empty() && is_brief).then_some(Transposed {
            length,
            fields,
            packed,
            position: 0,
            accesses,
            columns,
        })
    }

    fn along(&self, it: &For, stmt: &'a Stmt) -> Option<Along<'a>> {
        let (function, divergence) = (self.r.old, &self.widened.divergence);
        let (Stmt::Load(value, at) | Stmt::Store(value, at)) = stmt else { return None };
        let (size, offset) = (function.ty(*value).size(), Linear::wrapping(function, at.offset));
        let is_row = offset.terms.iter().any(|term| {
            let step = divergence.factors(term.0).map(|(_, step)| function.def(step).0);
            matches!(step, Some(Op::Step { dense: None, .. }))
        });
        // The rest of the offset is the row's, which the loop does not change.
        let [(atom, 1)] = Vec::from_iter(offset.terms.iter().copied().filter(|term| term.0 >= it.index()))[..] else {
            return None;
        };
        let step = match function.def(atom) {
            (Op::Binary(Binary::Mul), &[a, b] | &[b, a]) if distance(function, a, it).is_some() => {
                self.stage.steps.iter().find(|step| step.0 == b)?.1
            }
            _ => return None,
        };
        let fields = [1, 2].into_iter().find(|&fields| step == i64::from(fields) * i64::from(size))?;
        let (offset, is_store) = (offset.offset(at.displacement.into()), stmt.writes());
        (is_row && (size >= 4 || !is_store && fields == 1)).then_some(Along { at, is_store, size, fields, offset })
    }

    /// If an access is transposed: the chunk's place in each row, which of the `columns` it has, and its own among those.
    fn rows(&mut self, scalar: Scalar, old: &Access) -> Option<(Vec<Access>, usize, usize)> {
        let Transposed { length, fields, packed, position, ref accesses, .. } = *self.transposed.as_ref()?;
        let (row, field) = *accesses.get(&std::ptr::from_ref(old))?;
        let Layout::Strided(at, stride) = self.layout(scalar, old) else { return None };
        let column = position * fields + field;
        let displacement = at.displacement - i32::from(column) * scalar.size() as i32;
        Some((
            strided(&mut self.r.b, Access { lanes: length, displacement, ..at }, stride, self.lanes),
            row,
            (column / packed).into(),
        ))
    }

    pub(super) fn load_transposed(&mut self, scalar: Scalar, old: &Access) -> Option<Value> {
        let (rows, row, column) = self.rows(scalar, old)?;
        let (Transposed { length, columns, packed, position, .. }, b) = (self.transposed.as_mut()?, &mut self.r.b);
        let word = if *packed > 1 { Scalar::U32 } else { scalar };
        if columns[row][column].is_none() {
            columns[row] = load_columns(b, word.by(*length), &rows).into_iter().map(Some).collect();
        }
        let (words, skipped) = (columns[row][column]?, u32::from(*position % *packed) * scalar.bits());
        let shifted = if skipped > 0 { b.with_constant(Binary::Shr, words, skipped) } else { words };
        Some(b.convert(shifted, scalar))
    }

    /// A gathered element, if it is one of a chunk of neighbours that are all read. Their loads and shuffles are shared.
    pub(super) fn load_field(&mut self, scalar: Scalar, old: &Access) -> Option<Value> {
        let (size, widened) = (scalar.size(), self.widened);
        let divergence = &widened.divergence;
        let is_private = divergence.is_private(old.base);
        let is_gather = matches!(self.form(old.offset), Form::Varying(_))
            || self.mask.is_none() && divergence.pattern(old, scalar.into()) == Pattern::Strided;
        let suits = size >= 4 && old.frozen && !is_private && self.widened.shape.transposes;
        let read = (suits && is_gather).then(|| self.read_with(old, scalar))?;
        let before = (1..).take_while(|n: &i128| read.contains(&-n)).count() as i128;
        let field_of = |length: u16| (length, before % i128::from(length));
        let is_read = |&(length, field): &(u16, i128)| {
            length <= self.lanes && (0..length).all(|n| read.contains(&(i128::from(n) - field)))
        };
        let (length, field) = [(CHUNK / size) as u16, 2].map(field_of).into_iter().find(is_read)?;
        let back = field as i32 * size as i32;
        let places = match self.layout(scalar, old) {
            Layout::Scattered(places) => places,
            Layout::Strided(at, stride) => {
                let b = &mut self.r.b;
                b.integer(stride).filter(|&bytes| bytes > i128::from(most_fields(size) * size))?;
                // Each field must come to the same operands, so that its loads are those of the others.
                let start = Linear::wrapping(b, at.offset).offset((at.displacement - back).into()).build(b);
                strided(b, Access { offset: start, displacement: back, ..at }, stride, self.lanes)
            }
        };
        let chunk = |at: Access| Access { displacement: at.displacement - back, lanes: length, ..at };
        let (chunks, b) = (Vec::from_iter(places.into_iter().map(chunk)), &mut self.r.b);
        Some(load_columns(b, scalar.by(length), &chunks)[field as usize])
    }

    pub(super) fn store_transposed(&mut self, value: Value, old: &Access) -> Option<()> {
        let (rows, row, column) = self.rows(self.r.b.ty(value).scalar, old)?;
        let columns = &mut self.transposed.as_mut()?.columns[row];
        columns[column] = Some(value);
        if let Some(columns) = columns.iter().copied().collect() {
            store_columns(&mut self.r.b, columns, rows);
        }
        Some(())
    }
}

/// Stores a chunk for each lane, from a vector for each position in the chunks.
pub(super) fn store_columns(b: &mut Builder, columns: Values, rows: Vec<Access>) {
    let (length, joined) = (columns.len() as u16, transpose_blocks(b, columns));
    for (at, row) in rows.into_iter().zip(0u16..) {
        let first = row - row % length;
        let chunk = b.shuffle(&[joined[usize::from(row % length)]], first..first + length);
        b.store(chunk, at);
    }
}

/// Loads a chunk for each lane, and gives a vector for each position in the chunks.
fn load_columns(b: &mut Builder, chunk: Type, rows: &[Access]) -> Values {
    let chunks = Vec::from_iter(rows.iter().map(|&at| b.load(chunk, at)));
    let join = |first| {
        let mut parts = Vec::from_iter(chunks.iter().copied().skip(first).step_by(chunk.lanes.into()));
        while parts.len() > 1 {
            parts = parts.chunks(2).map(|pair| b.shuffle(pair, 0..2 * b.ty(pair[0]).lanes)).collect();
        }
        parts[0]
    };
    let joined = (0..usize::from(chunk.lanes)).map(join).collect();
    transpose_blocks(b, joined)
}

/// Takes `n` vectors as squares of `n` by `n` lanes, side by side, and transposes each. Every step interleaves two
/// vectors within their squares, which is one instruction on any CPU.
fn transpose_blocks(b: &mut Builder, mut vectors: Values) -> Values {
    let (n, lanes) = (vectors.len() as u16, b.ty(vectors[0]).lanes);
    for _ in 0..n.ilog2() {
        let interleave = |index: u16| {
            let pair = [0, n / 2].map(|distance| vectors[usize::from(index / 2 + distance)]);
            let lane = |lane: u16| lane % 2 * lanes + (lane - lane % n) + (index % 2 * n + lane % n) / 2;
            b.shuffle(&pair, (0..lanes).map(lane))
        };
        vectors = (0..n).map(interleave).collect();
    }
    vectors
}
