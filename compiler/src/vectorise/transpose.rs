//! A recurrence with a row in each lane goes along its rows several elements at a time. It loads a short vector from
//! each row and transposes them, which takes far fewer instructions than loading each element into its lane.

use rustc_hash::FxHashMap;

use super::memory::{Layout, strided};
use super::widen::Widener;
use crate::ir::*;
use crate::remark::Decision;

/// The bytes that are moved for each row at once.
const CHUNK: u32 = 16;

/// The accesses of a loop that are transposed, and the iteration within a chunk that is being built.
pub(super) struct Transposed {
    length: u16,
    position: u16,
    /// For each access: the vectors that it loaded, or those that it is to store.
    columns: FxHashMap<*const Access, Values>,
}

impl<'a> Widener<'_, 'a> {
    /// Runs as many whole chunks of a loop as there are, if it suits. The state is the index, then the carried values.
    pub(super) fn in_chunks(&mut self, it: &'a For, end: Value, state: Values) -> Option<Values> {
        let (length, accesses) = self.along_rows(it).filter(|_| self.widened.shape.transposes)?;
        let b = &mut self.r.b;
        b.remark(it.kind.span, Decision::Transposes);
        let left = b.sub(end, state[0]);
        let covered = b.with_constant(Binary::And, left, -i64::from(length));
        let (stop, kind) = (b.add(state[0], covered), it.kind.copy(Version::Main));
        let mut results = self.for_each((state[0], stop, length.into()), kind, &state[1..], |this, first, carried| {
            let columns = accesses.iter().map(|&at| (at as *const Access, Values::new())).collect();
            this.transposed = Some(Transposed { length, position: 0, columns });
            let next = (0..length).fold(Values::from(carried), |carried, position| {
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

    /// The iterations in a chunk, and the accesses that go from each element of a row to the next.
    fn along_rows(&mut self, it: &'a For) -> Option<(u16, Vec<&'a Access>)> {
        let (function, divergence) = (self.r.old, &self.widened.divergence);
        // Loads move ahead and stores move back, so nothing may depend on either.
        let is_obstacle = |stmt: &Stmt| matches!(stmt, Stmt::Check(_) | Stmt::Load(_, Access { frozen: false, .. }));
        let mut stored = Vec::new();
        it.body.walk(&mut |stmt| stored.extend(if let Stmt::Store(_, at) = stmt { Some(at.base) } else { None }));
        if self.mask.is_some()
            || it.step != 1
            || function.static_cost(&it.body) > 100
            || it.body.contains(&|s| is_obstacle(s) || s.is_loop())
        {
            return None;
        }
        let mut found = Vec::new();
        for stmt in &it.body.stmts {
            let (Stmt::Load(value, at) | Stmt::Store(value, at)) = stmt else { continue };
            let size = function.ty(*value).size();
            let step = |atom: Value| match function.def(atom) {
                (Op::Binary(Binary::Mul), &[a, b] | &[b, a]) if a == it.index() => {
                    self.stage.steps.iter().find(|step| step.0 == b).map(|step| step.1)
                }
                _ => None,
            };
            // The rest of the offset is the row's, which the loop does not change.
            let terms = Linear::wrapping(function, at.offset).terms;
            let moving: Vec<_> = terms.iter().filter(|term| term.0 >= it.index()).collect();
            let is_row = terms.iter().any(|term| {
                divergence
                    .factors(term.0)
                    .is_some_and(|(_, step)| matches!(function.def(step).0, Op::Step { dense: None, .. }))
            });
            let is_next = matches!(moving[..], [&(atom, 1)] if step(atom) == Some(size.into()));
            if is_row && is_next && size >= 4 && stored.iter().filter(|&&base| base == at.base).count() <= 1 {
                found.push((size, at));
            }
        }
        let size = found.first()?.0;
        Some((
            self.lanes.min((CHUNK / size) as u16),
            found.into_iter().filter(|access| access.0 == size).map(|access| access.1).collect(),
        ))
    }

    /// The chunk's place in each row, if this access is transposed.
    fn rows(&mut self, scalar: Scalar, old: &Access) -> Option<Vec<Access>> {
        let Transposed { length, position, .. } =
            *self.transposed.as_ref().filter(|it| it.columns.contains_key(&(old as *const Access)))?;
        let Layout::Strided(at, stride) = self.layout(scalar, old) else { return None };
        let first =
            Access { lanes: length, displacement: at.displacement - i32::from(position) * scalar.size() as i32, ..at };
        Some(strided(&mut self.r.b, first, stride, self.lanes))
    }

    pub(super) fn load_transposed(&mut self, scalar: Scalar, old: &Access) -> Option<Value> {
        let rows = self.rows(scalar, old)?;
        let (Transposed { length, position, columns }, b) = (self.transposed.as_mut()?, &mut self.r.b);
        let columns = columns.entry(old).or_default();
        if *position == 0 {
            let chunks = Vec::from_iter(rows.into_iter().map(|at| b.load(scalar.by(*length), at)));
            let join = |first| {
                let mut parts = Vec::from_iter(chunks.iter().copied().skip(first).step_by((*length).into()));
                while parts.len() > 1 {
                    parts = parts.chunks(2).map(|pair| b.shuffle(pair, 0..2 * b.ty(pair[0]).lanes)).collect();
                }
                parts[0]
            };
            let joined = (0..usize::from(*length)).map(join).collect();
            *columns = transpose_blocks(b, joined);
        }
        Some(columns[usize::from(*position)])
    }

    pub(super) fn store_transposed(&mut self, value: Value, old: &Access) -> Option<()> {
        let rows = self.rows(self.r.b.ty(value).scalar, old)?;
        let (Transposed { length, columns, .. }, b) = (self.transposed.as_mut()?, &mut self.r.b);
        let (columns, length) = (columns.entry(old as *const Access).or_default(), *length);
        columns.push(value);
        if columns.len() == usize::from(length) {
            let joined = transpose_blocks(b, columns.clone());
            for (at, row) in rows.into_iter().zip(0u16..) {
                let first = row - row % length;
                let chunk = b.shuffle(&[joined[usize::from(row % length)]], first..first + length);
                b.store(chunk, at);
            }
        }
        Some(())
    }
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
