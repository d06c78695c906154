//! Turns a loop of the strided ABI into what one invocation does, in each of the ways that a GPU can share the work.

mod access;
mod atomic;
mod batch;
mod bounds;
mod cuts;
mod estimate;
mod exchange;
mod grid;
mod loops;
mod nest;
mod packed;
mod positions;
mod reduce;
mod row;
mod scan;
mod scratch;
mod split;
mod strips;
mod team;
mod tiles;

use kernelrt::spec::Shader;
use rustc_hash::FxHashMap;

pub(super) use self::grid::STATE_WORDS;
pub(super) use self::nest::{SHORT_LOOP, Survey};
pub(super) use self::row::{OWN_ELEMENTS, Rows};
use self::scratch::Block;
pub(super) use self::tiles::{FEWEST, Product};
use super::memory::{Dispatch, Interface, Invocation, Memory};
use super::names::Names;
use super::running::Running;
use crate::ir::*;
use crate::optimise::pass;
use crate::source::Span;

/// The most invocations in a workgroup, which is WebGPU's default limit.
pub(super) const LANES: u32 = 256;

/// Who runs the code at one outer position, or at some point within it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Team {
    Invocation,
    /// Every invocation of a workgroup runs the same code, and they share the free loops.
    Workgroup,
    /// Several workgroups do so. They cannot wait for each other, so each free loop takes a pass of its own.
    Grid,
    /// A workgroup takes a tile of a product whose rows are the outer positions.
    Tiles,
    /// A workgroup takes one of a position's [`Rows`].
    Rows,
}

pub(super) struct Scheduled {
    pub function: Function,
    pub names: Names,
    pub passes: grid::Passes,
    /// The core dimensions that a host may bind in parts.
    pub cuts: Vec<usize>,
    /// How many positions a team likes to have.
    pub batch: u32,
}

/// None if the function is beyond what such a team can do. `locals` is where its local arrays are, and
/// [`Memory::Private`] keeps [its row](Survey::row) in registers.
pub(super) fn schedule(
    survey: &Survey<'_>,
    interface: &mut Interface<'_>,
    team: Team,
    locals: Memory,
) -> Option<Scheduled> {
    let mut r = Rewriter::new(survey.function);
    let [lane, lanes, group] = [Invocation::Lane, Invocation::Lanes, Invocation::Group]
        .map(|word| Memory::Invocation.load(&mut r.b, word as usize));
    let parameters =
        Vec::from_iter((0..=interface.dispatch(Dispatch::End)).map(|n| Memory::Parameters.load(&mut r.b, n)));
    let [first, groups] = [Dispatch::FirstGroup, Dispatch::Groups].map(|word| parameters[interface.dispatch(word)]);
    let group = r.b.add(first, group);
    let mut scheduler = Scheduler {
        parameters,
        r,
        names: Names::default(),
        survey,
        interface,
        team,
        locals,
        place: Place { lane, lanes, group, groups, rank: group, ranks: groups },
        origins: Values::new(),
        blocks: FxHashMap::default(),
        pinned: FxHashMap::default(),
        batch: 1,
        grid: None,
        passes: grid::Passes::default(),
        cuts: cuts::Cuts::default(),
        gathering: None,
        postponed: None,
        split: None,
        row: match (locals, team) {
            (Memory::Private, Team::Rows) => survey.rows().and_then(|rows| survey.row(rows.body())),
            (Memory::Private, _) => survey.outer.and_then(|outer| survey.row(&outer.body)),
            _ => None,
        },
        bins: None,
        contracted: FxHashMap::default(),
        is_in_tiled_sum: false,
    };
    scheduler.name(group, "group");
    scheduler.region(&survey.function.body, &[]);
    let Scheduler { r, names, passes, cuts, batch, .. } = scheduler;
    (team != Team::Grid || passes.are_possible()).then(|| Scheduled {
        function: pass("schedule", r.b.finish()),
        names,
        passes,
        cuts: cuts.possible(),
        batch,
    })
}

struct Scheduler<'a, 'i, 's> {
    r: Rewriter<'a>,
    names: Names,
    survey: &'a Survey<'a>,
    interface: &'i mut Interface<'s>,
    team: Team,
    locals: Memory,
    place: Place,
    parameters: Vec<Value>,
    /// For each argument, the index of its first element at this position.
    origins: Values,
    /// By the old value of a scratch statement.
    blocks: FxHashMap<Value, Block>,
    /// The loops of a nest that run for one index only, by their old index.
    pinned: FxHashMap<Value, Value>,
    batch: u32,
    grid: Option<grid::Grid>,
    passes: grid::Passes,
    cuts: cuts::Cuts,
    /// The scan whose terms alone are wanted here.
    gathering: Option<&'a Running>,
    /// The stores of one member of a batch, which wait for the loads of the others.
    postponed: Option<Vec<access::Store>>,
    /// Of the nest that a grid is at.
    split: Option<split::Split>,
    /// The first loop through the row that is kept in registers.
    row: Option<&'a For>,
    bins: Option<atomic::Bins>,
    /// The results of the loops that a tile has run already, by their old index.
    contracted: FxHashMap<Value, Values>,
    is_in_tiled_sum: bool,
}

/// All are `U32`.
#[derive(Clone, Copy)]
struct Place {
    lane: Value,
    lanes: Value,
    group: Value,
    groups: Value,
    /// In a grid, which of the position's workgroups this is, and how many it has.
    rank: Value,
    ranks: Value,
}

builds!(Scheduler<'_, '_, '_>);

impl<'a> Rewrite<'a> for Scheduler<'a, '_, '_> {
    fn region(&mut self, region: &'a Region, params: &[Value]) -> Values {
        self.r.set_all(&region.params, params);
        match matches!(self.team, Team::Invocation | Team::Tiles) || self.origins.is_empty() {
            true => region.stmts.iter().for_each(|stmt| self.stmt(stmt)),
            false => self.together(&region.stmts),
        }
        self.r.get_all(&region.yields)
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            _ if self.gathering.is_some_and(|running| self.is_no_term(stmt, running)) => {}
            &(Stmt::Let(base) | Stmt::Scratch { result: base, .. }) if self.survey.is_array(base) => {
                if let Stmt::Scratch { bytes, fault, .. } = stmt {
                    self.claim(base, *bytes, *fault);
                }
                let tag = self.tag(base);
                self.r.set(base, tag);
            }
            &Stmt::Let(test) if self.row.is_some_and(|row| self.survey.is_guard_of(row, test)) => {
                let yes = self.r.b.bool(true);
                self.r.set(test, yes);
            }
            Stmt::Load(value, at) => self.load(*value, at),
            Stmt::Store(value, at) => self.store(*value, at),
            Stmt::For(it) if it.kind.is_outer => self.positions(it),
            Stmt::For(it) if let Some(&index) = self.pinned.get(&it.index()) => drop(self.iteration(it, index, &[])),
            Stmt::For(it) if let Some(totals) = self.contracted.get(&it.index()) => self.r.set_all(&it.results, totals),
            Stmt::For(it) if let Some(split) = self.split.take_if(|split| split.index == it.index()) => {
                self.combine_parts(it, split, |this| {
                    this.stmt(stmt);
                    this.r.get_all(&it.results)
                });
                self.split = Some(split);
            }
            Stmt::For(it) if it.kind.is_sum() => self.long_sum(it),
            _ => self.copy(stmt),
        }
    }

    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        let b = &mut self.r.b;
        match *op {
            // Nothing promises that a GPU's `fma` fuses.
            Op::HasFma => b.bool(false),
            Op::MulAdd if !self.is_in_tiled_sum => {
                let product = b.mul(args[0], args[1]);
                b.add(product, args[2])
            }
            // The function is left with one position, and the arguments' origins move instead.
            Op::Dimension(0) => b.int(1),
            Op::Dimension(slot) => {
                let word = self.interface.dimension(usize::from(slot) - 1);
                let size = size(b, self.parameters[word]);
                self.name(size, &self.interface.parameter_names()[word]);
                size
            }
            Op::Step { slot, .. } => self.step(slot.into()),
            _ => b.op(ty, op.clone(), args),
        }
    }
}

impl<'a> Scheduler<'a, '_, '_> {
    fn word(&mut self, value: u32) -> Value {
        self.r.b.constant(Scalar::U32, value.into())
    }

    fn dispatch(&self, word: Dispatch) -> Value {
        self.parameters[self.interface.dispatch(word)]
    }

    fn scalars(&self, values: &[Value]) -> Vec<Scalar> {
        values.iter().map(|&value| self.r.b.ty(value).scalar).collect()
    }

    fn name(&mut self, value: Value, name: &str) {
        self.names.give(&self.r.b, value, name);
    }

    fn name_all(&mut self, values: &[Value], name: &str) {
        values.iter().for_each(|&value| self.name(value, name));
    }

    /// A step of the strided ABI, in bytes. Only its low 32 bits are right, and only those matter.
    fn step(&mut self, slot: usize) -> Value {
        let arguments = &self.interface.signature.arguments;
        let mut axes = arguments.iter().enumerate().flat_map(|(n, one)| (0..one.core.len()).map(move |axis| (n, axis)));
        let Some((n, axis)) = slot.checked_sub(arguments.len()).and_then(|slot| axes.nth(slot)) else {
            return self.r.b.int(0);
        };
        let stride = self.parameters[self.interface.offset(n) + 1 + Shader::OUTER_RANK + axis];
        let stride = self.r.b.convert(stride, Scalar::I64);
        self.r.b.with_constant(Binary::Mul, stride, self.interface.dtypes[n].size() as i64)
    }

    fn require(&mut self, ok: Value, kind: kernelrt::spec::FaultKind, span: Span, message: &str) {
        if self.r.b.bits(ok) != Some(1) {
            let fault = self.r.b.add_fault(kind, span, message);
            self.r.b.check(ok, fault, &[]);
        }
    }
}

/// A `U32` below [`Shader::SIZE_LIMIT`] as an `I64`. The mask tells range analysis of that limit.
fn size(b: &mut Builder, word: Value) -> Value {
    let masked = b.with_constant(Binary::And, word, Shader::SIZE_LIMIT - 1);
    b.convert(masked, Scalar::I64)
}

/// The quotient and the remainder of two `U32`s.
fn divide(b: &mut Builder, x: Value, y: Value) -> (Value, Value) {
    let quotient = b.binary(Binary::Quotient, x, y);
    let whole = b.mul(quotient, y);
    (quotient, b.sub(x, whole))
}
