//! Unrolls loops of a constant length: those too short for lanes of their own, so that the loop around can have them,
//! those that index a small array, so that it can live in registers, and a few passes over whole arrays, so that they can join.

use rustc_hash::{FxHashMap, FxHashSet};

use super::join;
use super::merge::MOST_TOTALS;
use super::nest::{last_axis, touches};
use super::registers::is_small;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::stack::deeper;
use crate::target::USUAL_LANES;

/// The most slots that one nest may grow to. Beyond it, code takes long to compile and overflows a core's cache of
/// decoded instructions.
const CODE_SLOTS: i128 = 4000;

pub(super) fn may_apply(function: &Function) -> bool {
    function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if !it.kind.is_outer))
}

/// It leaves the loops over channels, which a schedule may rather flatten.
pub(super) fn unroll(function: &Function) -> Option<Function> {
    function.body.contains(&|stmt| matches!(stmt, Stmt::For(it) if function.trips(it).is_some())).then(|| {
        let (wanted, chooser) = (Indexing::loops_to_unroll(function), Chooser::of(function));
        Unroller { r: Rewriter::new(function), wanted, left: channel_loops(function), chooser, copies: 1 }.run()
    })
}

pub(crate) fn unroll_channels(function: &Function) -> Option<Function> {
    let (channels, mut left) = (channel_loops(function), FxHashSet::default());
    function.body.walk(&mut |stmt| {
        left.extend(if let Stmt::For(it) = stmt {
            Some(it.index()).filter(|index| !channels.contains(index))
        } else {
            None
        })
    });
    let (r, chooser) = (Rewriter::new(function), Chooser::of(function));
    (!channels.is_empty()).then(|| Unroller { r, wanted: FxHashSet::default(), left, chooser, copies: 1 }.run())
}

/// By their index, the short maps that go along the last axis of large arrays, inside a map along the axis before.
fn channel_loops(function: &Function) -> FxHashSet<Value> {
    let (uses, mut found) = (function.use_counts(), FxHashSet::default());
    function.body.walk(&mut |stmt| {
        let Stmt::For(pixels @ For { kind: LoopKind { is_outer: false, construct: Construct::Map { .. }, .. }, .. }) =
            stmt
        else {
            return;
        };
        let channels =
            last_axis(function, pixels, &uses).filter(|it| is_short(function, it) && function.trips(pixels).is_none());
        found.extend(channels.map(For::index));
    });
    found
}

struct Unroller<'a> {
    r: Rewriter<'a>,
    /// By their index, the loops that stand between a small array and registers.
    wanted: FxHashSet<Value>,
    /// Those that are left for now, unless they are wanted.
    left: FxHashSet<Value>,
    chooser: Chooser,
    /// How many copies of the current statement are being made.
    copies: i128,
}

builds!(Unroller<'_>);

impl<'a> Rewrite<'a> for Unroller<'a> {
    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        with_whole_locals(&mut self.r.b, ty, op, args)
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let Stmt::For(it) = stmt else { return self.copy(stmt) };
        let Some(indices) = self.indices(it) else { return self.copy(stmt) };
        self.r.b.remark(it.kind.span, Decision::Unrolled);
        let (outer, inits) = (self.copies, self.r.get_all(&it.inits));
        self.copies *= (indices.end - indices.start).max(1);
        let results = indices.fold(inits, |carried, index| {
            let index = self.r.b.int(index as i64);
            self.iteration(it, index, &carried)
        });
        self.copies = outer;
        self.r.set_all(&it.results, &results);
    }
}

/// An operation. An array that a loop carried, or that a branch on its index gave, may turn out to be one whole local.
pub(super) fn with_whole_locals(b: &mut Builder, ty: Type, op: &Op, args: &[Value]) -> Value {
    if let (Op::View, &[array, ref rest @ ..]) = (op, args)
        && let Some(shape) = Function::local(b, array).map(|(_, shape)| Values::from_slice(shape))
        && let (_, offset, strides) = b.layout(array)
        && rest == [&[offset], &shape[..], &strides].concat()
    {
        return array;
    }
    b.op(ty, op.clone(), args)
}

impl Unroller<'_> {
    fn indices(&mut self, it: &For) -> Option<std::ops::Range<i128>> {
        let [start, end] = [it.start, it.end].map(|bound| self.r.get(bound));
        let (function, indices) = (self.r.old, self.r.b.integer(start)?..self.r.b.integer(end)?);
        let (trips, size) = (indices.end - indices.start, i128::from(function.static_cost(&it.body)));
        let is_legal = it.kind.order().is_none_or(|order| order.is_plain_for(trips));
        if !is_legal || trips.saturating_mul(size * self.copies) > CODE_SLOTS.max(size) {
            return None;
        }
        let is_wanted = self.wanted.contains(&it.index());
        if self.left.contains(&it.index()) && !is_wanted {
            return None;
        }
        // The copies of a reduction will be merged again.
        let merges = |inner: &For| it.kind.is_map() && trips <= MOST_TOTALS as i128 && inner.kind.order().is_some();
        let stays = |stmt: &Stmt| matches!(stmt, Stmt::For(inner) if !is_short(function, inner) && !merges(inner));
        let is_short = trips == 1 || !it.body.contains(&stays) && trips < longest(&it.kind, size);
        self.chooser.wants(Optimisation::Unrolled, is_short || is_wanted || is_passes(function, it)).then_some(indices)
    }
}

/// Whether a loop is a few passes over whole arrays that would join: all its loops are maps or more such loops, and it
/// reads what it writes only in place.
fn is_passes(function: &Function, it: &For) -> bool {
    let (mut passes, mut is_plain) = (function.trips(it).unwrap_or(i128::MAX), it.kind.order().is_none());
    it.body.walk(&mut |stmt| match stmt {
        Stmt::For(inner) if inner.kind.is_map() => {}
        Stmt::For(inner) if !inner.kind.is_free() => {
            passes = passes.saturating_mul(function.trips(inner).unwrap_or(i128::MAX));
        }
        _ => is_plain &= !stmt.is_loop(),
    });
    let fits = passes < join::MOST_MEMBERS as i128
        && passes * i128::from(function.static_cost(&it.body)) <= join::LARGEST.into();
    let fills_a_vector = it.kind.is_map() && passes == USUAL_LANES.into() && !it.body.contains(&Stmt::is_loop);
    if !is_plain || !fits || fills_a_vector {
        return false;
    }
    let (touches, own) = (touches(&it.body.stmts), it.body.definitions());
    // The passes of a map have nothing to share, unless each writes one channel of the same pixels.
    let is_channel = |at: &Access| function.indices(at).len() > 1 && function.indices(at).last() == Some(&it.index());
    if it.kind.is_map() && !touches.iter().any(|touch| touch.is_store && is_channel(touch.at)) {
        return false;
    }
    let mut stores = touches.iter().filter(|touch| touch.is_store && !own.contains(&touch.at.base));
    let is_in_place = |store: &Access| {
        touches.iter().filter(|touch| touch.at.base == store.base).all(|touch| touch.at.offset == store.offset)
    };
    stores.all(|store| is_in_place(store.at))
}

/// The length from which a loop is better left as one.
fn longest(kind: &LoopKind, size: i128) -> i128 {
    let lanes = i128::from(USUAL_LANES);
    match kind.construct {
        Construct::Map { .. } => lanes,
        // The lanes of its totals must be folded, which takes as long as a vector of terms.
        Construct::Reduce { order: Order::Any, .. } => 2 * lanes,
        // It would have no lanes, and counting its turns shows beside a small body.
        _ => (CODE_SLOTS / 8 / size.max(1)).max(SHORT_LINE.into()) + 1,
    }
}

/// Whether a loop will be unrolled, or may be once the loop around it is.
fn is_short(function: &Function, it: &For) -> bool {
    let size = function.static_cost(&it.body).into();
    function.trips(it).is_some_and(|trips| trips < longest(&it.kind, size))
}

/// Which loops each value follows from, for those that follow from nothing else.
struct Indexing<'a> {
    function: &'a Function,
    sources: FxHashMap<Value, Values>,
    maps: FxHashSet<Value>,
    arrays: FxHashMap<Value, Uses>,
}

#[derive(Default)]
struct Uses {
    loops: Vec<Value>,
    /// Some index depends on the data.
    is_dynamic: bool,
    /// Some element is stored by itself, where vectors could not fill the array.
    is_written_singly: bool,
}

impl<'a> Indexing<'a> {
    fn loops_to_unroll(function: &'a Function) -> FxHashSet<Value> {
        let small = function.unaddressed_locals().into_iter().filter(|&array| is_small(function, array));
        let arrays = small.map(|array| (array, Uses::default())).collect();
        let mut indexing = Indexing { function, sources: FxHashMap::default(), maps: FxHashSet::default(), arrays };
        if !indexing.arrays.is_empty() {
            indexing.region(&function.body);
        }
        let uses = indexing.arrays.into_values().filter(|uses| uses.is_written_singly && !uses.is_dynamic);
        uses.flat_map(|uses| uses.loops).collect()
    }

    fn sources(&self, values: &[Value]) -> Option<Values> {
        let mut all = Values::new();
        for value in values.iter().filter(|&&value| self.function.bits(value).is_none()) {
            all.extend(Values::from_iter(self.sources.get(value)?.iter().copied().filter(|it| !all.contains(it))));
        }
        Some(all)
    }

    fn region(&mut self, region: &Region) {
        let function = self.function;
        for stmt in &region.stmts {
            match stmt {
                Stmt::Let(value)
                    if let (op, args) = function.def(*value)
                        && (!args.is_empty() || *op == Op::Index) =>
                {
                    self.sources.extend(self.sources(args).map(|sources| (*value, sources)));
                }
                Stmt::Load(value, at) if function.is_table(at.base) => {
                    self.sources.extend(self.sources(&[at.offset]).map(|sources| (*value, sources)));
                }
                Stmt::Load(_, at) | Stmt::Store(_, at) if self.arrays.contains_key(&at.base) => {
                    let sources = self.sources(&[at.offset]);
                    let is_whole = function.indices(at).iter().any(|index| self.maps.contains(index));
                    let uses = self.arrays.entry(at.base).or_default();
                    uses.is_dynamic |= sources.is_none();
                    uses.is_written_singly |= matches!(stmt, Stmt::Store(..)) && !is_whole;
                    uses.loops.extend(sources.into_iter().flatten());
                }
                Stmt::For(it) if let Some(mut sources) = self.sources(&[it.start, it.end]) => {
                    sources.push(it.index());
                    self.sources.insert(it.index(), sources);
                    let fills_vectors = function.trips(it).is_some_and(|trips| trips >= USUAL_LANES.into());
                    self.maps.extend((it.kind.is_map() && fills_vectors).then_some(it.index()));
                }
                _ => {}
            }
            stmt.regions().for_each(|inner| deeper(|| self.region(inner)));
        }
    }
}
