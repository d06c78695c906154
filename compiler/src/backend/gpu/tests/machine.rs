//! Interprets scheduled functions a workgroup at a time, and counts what a GPU's time would go to.
//!
//! It is as unkind as a GPU may be. A comparison with NaN gives the wrong answer, as it may under fast-math. The lanes
//! of a subgroup are not adjacent. It panics if only some lanes reach a barrier, or if two invocations use one word with
//! no barrier or dispatch between them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::super::memory::{Interface, Memory, QUAD, Status};
use crate::ir::*;

/// What memory holds before it is written.
pub const RUBBISH: u32 = 0xA5A5_A5A5;

const SUBGROUP: usize = 32;

#[derive(Debug, Default)]
pub struct Counts {
    /// Words of the arguments and of the work buffer, by all invocations.
    pub loads: usize,
    pub stores: usize,
    pub atomics: usize,
    /// Words of the work buffer alone.
    pub scratch: usize,
    /// Loads from the workgroup's memory, each of a word or a vector.
    pub near_loads: usize,
    /// By each workgroup.
    pub barriers: usize,
    pub dispatches: usize,
    /// The most invocations that stored to a buffer or read an argument in one dispatch.
    pub invocations: usize,
    pub multiply_adds: usize,
}

pub struct Machine<'a> {
    pub interface: &'a Interface<'a>,
    pub function: &'a Function,
    pub lanes: usize,
    pub has_subgroups: bool,
    pub memories: FxHashMap<Memory, Vec<u32>>,
    pub counts: Counts,
}

/// Who used a word, and after how many barriers of the kind that orders it.
#[derive(Clone, Copy)]
struct Use {
    group: u32,
    lane: usize,
    barriers: usize,
}

#[derive(Default)]
struct Dispatch {
    /// For each word: its last store, and its first and last load.
    uses: FxHashMap<(Memory, u32), [Option<Use>; 3]>,
    busy: FxHashSet<(u32, usize)>,
}

struct Workgroup<'m, 'a> {
    machine: &'m mut Machine<'a>,
    dispatch: &'m mut Dispatch,
    group: u32,
    /// By value, and then by lane.
    values: Vec<u64>,
    /// The same for vectors of four words.
    quads: FxHashMap<(Value, usize), [u32; 4]>,
    private: FxHashMap<(u32, usize), u32>,
    /// Those that order the workgroup's memory, and those that also order buffers.
    barriers: [usize; 2],
}

impl Machine<'_> {
    pub fn dispatch(&mut self, groups: u32) {
        let mut dispatch = Dispatch::default();
        let (function, lanes) = (self.function, self.lanes);
        let constants = function.values_from(0).map(|value| function.bits(value).unwrap_or(0));
        let constants =
            function.values_from(0).zip(constants).map(|(value, bits)| match function.ty(value).is_vector() {
                true => bits << 32 | bits,
                false => bits,
            });
        let values = Vec::from_iter(constants.flat_map(|bits| std::iter::repeat_n(bits, lanes)));
        for group in (0..groups).rev() {
            let Interface { shared_words, local_words, panel_quads, .. } = *self.interface;
            let own = [
                (Memory::Shared, shared_words),
                (Memory::Locals, local_words),
                (Memory::Panels, panel_quads * u32::from(QUAD)),
                (Memory::Bins, super::super::memory::BIN_WORDS),
            ];
            self.memories.extend(own.map(|(memory, words)| (memory, vec![RUBBISH; words as usize])));
            dispatch.uses.retain(|(memory, _), _| is_buffer(*memory));
            let (values, (quads, private)) = (values.clone(), Default::default());
            let mut workgroup =
                Workgroup { machine: self, dispatch: &mut dispatch, group, values, quads, private, barriers: [0; 2] };
            workgroup.region(&function.body, (0..lanes).collect());
        }
        self.counts.dispatches += 1;
        self.counts.invocations = self.counts.invocations.max(dispatch.busy.len());
    }
}

fn is_buffer(memory: Memory) -> bool {
    matches!(memory, Memory::Argument(_) | Memory::Scratch | Memory::Constants)
}

impl Workgroup<'_, '_> {
    fn get(&self, value: Value, lane: usize) -> u64 {
        self.values[value.index() * self.machine.lanes + lane]
    }

    fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.values[value.index() * self.machine.lanes + lane] = bits;
    }

    fn assign(&mut self, targets: &[Value], sources: &[Value], lanes: &[usize]) {
        for &lane in lanes {
            let all = Vec::from_iter(sources.iter().map(|&source| self.get(source, lane)));
            targets.iter().zip(all).for_each(|(&target, bits)| self.set(target, lane, bits));
        }
    }

    /// Gives the lanes that reach its end.
    fn region(&mut self, region: &Region, lanes: Vec<usize>) -> Vec<usize> {
        region.stmts.iter().fold(lanes, |lanes, stmt| if lanes.is_empty() { lanes } else { self.stmt(stmt, lanes) })
    }

    fn stmt(&mut self, stmt: &Stmt, mut lanes: Vec<usize>) -> Vec<usize> {
        let split = |this: &Self, lanes: Vec<usize>, test| -> (Vec<usize>, Vec<usize>) {
            lanes.into_iter().partition(|&lane| this.get(test, lane) != 0)
        };
        match stmt {
            Stmt::Let(value) => lanes.iter().for_each(|&lane| self.operation(*value, lane)),
            Stmt::Load(value, at) | Stmt::Store(value, at) if at.lanes == QUAD => {
                let is_store = matches!(stmt, Stmt::Store(..));
                for &lane in &lanes {
                    let (first, new) =
                        (4 * self.get(at.offset, lane) as u32, is_store.then(|| self.quads[&(*value, lane)]));
                    let old =
                        [0, 1, 2, 3].map(|n| self.word(Memory::Panels, first + n, lane, new.map(|it| it[n as usize])));
                    self.quads.insert((*value, lane), new.unwrap_or(old));
                }
                self.machine.counts.near_loads += if is_store { 0 } else { lanes.len() };
            }
            Stmt::Load(value, at) => {
                let is_near = matches!(Memory::of(self.machine.function, at.base), Memory::Shared | Memory::Locals);
                self.machine.counts.near_loads += if is_near { lanes.len() } else { 0 };
                for &lane in &lanes {
                    let word = self.access(at.base, at.offset, lane, None);
                    self.set(*value, lane, word.into());
                }
            }
            Stmt::Store(value, at) => lanes
                .iter()
                .for_each(|&lane| _ = self.access(at.base, at.offset, lane, Some(self.get(*value, lane) as u32))),
            Stmt::Check(check) => {
                let failed;
                (lanes, failed) = split(self, lanes, check.ok);
                let status = self.machine.memories.get_mut(&Memory::Status).expect("there is a status");
                status[Status::Claimed as usize] |= u32::from(!failed.is_empty());
            }
            Stmt::If(it) => {
                let (then, otherwise) = split(self, std::mem::take(&mut lanes), it.condition);
                for (side, own) in [(&it.then, then), (&it.otherwise, otherwise)] {
                    let own = self.region(side, own);
                    self.assign(&it.results, &side.yields, &own);
                    lanes.extend(own);
                }
            }
            Stmt::While(it) => {
                self.assign(&it.test.params, &it.inits, &lanes);
                let mut turning = std::mem::take(&mut lanes);
                while !turning.is_empty() {
                    let tested = self.region(&it.test, turning);
                    let (going, done) = split(self, tested, it.test.yields[0]);
                    turning = self.region(&it.body, going);
                    self.assign(&it.test.params, &it.body.yields, &turning);
                    lanes.extend(done);
                }
                self.assign(&it.results, &it.test.params, &lanes);
            }
            Stmt::Parallel(it) => _ = self.region(&it.body, lanes.clone()),
            Stmt::Call { result, callee: Callee::Shader(intrinsic), args } => {
                self.call(*result, *intrinsic, args, &lanes)
            }
            Stmt::Exit(_) => lanes.clear(),
            _ => unreachable!("a shader has no others"),
        }
        lanes
    }

    fn operation(&mut self, value: Value, lane: usize) {
        let function = self.machine.function;
        let ((op, args), mut bits) = (function.def(value), [0; 4]);
        args.iter().zip(&mut bits).for_each(|(&arg, bits)| *bits = self.get(arg, lane));
        let from = function.ty(args[args.len() - 1]).scalar;
        let result = match op {
            Op::Bitcast => bits[0],
            Op::Build if args.len() == 4 => {
                self.quads.insert((value, lane), bits.map(|word| word as u32));
                return;
            }
            Op::Extract(n) if function.ty(args[0]).lanes == QUAD => {
                self.quads[&(args[0], lane)][usize::from(*n)].into()
            }
            Op::Build | Op::Splat => bits[args.len() - 1] << 32 | bits[0],
            Op::Extract(n) => bits[0] >> (32 * n) & u64::from(u32::MAX),
            _ => evaluate_lane(op, from, function.ty(value).scalar, &bits[..3]),
        };
        let is_wrong =
            matches!(op, Op::Compare(_)) && from.is_float() && bits[..2].iter().any(|&it| from.float(it).is_nan());
        self.machine.counts.multiply_adds += usize::from(*op == Op::MulAdd);
        self.set(value, lane, result ^ u64::from(is_wrong));
    }

    fn call(&mut self, result: Value, intrinsic: Intrinsic, args: &[Value], lanes: &[usize]) {
        let is_alone = matches!(intrinsic, Intrinsic::Atomic(_));
        assert!(is_alone || lanes.len() == self.machine.lanes, "only some lanes reach {intrinsic:?}");
        match intrinsic {
            Intrinsic::Atomic(op) => self.atomic(result, op, args, lanes),
            Intrinsic::Barrier | Intrinsic::StorageBarrier => self.barrier(intrinsic == Intrinsic::StorageBarrier),
            Intrinsic::Broadcast => {
                self.barrier(false);
                let word = self.access(args[0], args[1], 0, None);
                lanes.iter().for_each(|&lane| self.set(result, lane, word.into()));
                self.barrier(false);
            }
            Intrinsic::HasSubgroups => {
                lanes.iter().for_each(|&lane| self.set(result, lane, self.machine.has_subgroups.into()))
            }
            Intrinsic::Subgroup(op, scalar) => {
                let subgroups = lanes.len() / SUBGROUP;
                for members in (0..subgroups).map(|first| (first..lanes.len()).step_by(subgroups)) {
                    let words = members.clone().map(|lane| self.get(args[0], lane) & u64::from(u32::MAX));
                    let total = words.reduce(|a, b| evaluate_lane(&Op::Binary(op), scalar, scalar, &[a, b])).unwrap();
                    members.for_each(|lane| self.set(result, lane, total));
                }
            }
        }
    }

    fn atomic(&mut self, result: Value, op: Binary, args: &[Value], lanes: &[usize]) {
        let memory = Memory::of(self.machine.function, args[0]);
        assert!(self.machine.interface.is_atomic(memory), "{memory:?} is not atomic");
        for &lane in lanes {
            let (index, term) =
                (self.get(args[1], lane) as u32 as usize, self.get(args[2], lane) & u64::from(u32::MAX));
            let word = &mut self.machine.memories.get_mut(&memory).expect("it is bound")[index];
            let old = u64::from(*word);
            *word = evaluate_lane(&Op::Binary(op), Scalar::U32, Scalar::U32, &[old, term]) as u32;
            self.machine.counts.atomics += usize::from(is_buffer(memory));
            self.set(result, lane, old);
        }
    }

    fn barrier(&mut self, orders_buffers: bool) {
        self.barriers = [self.barriers[0] + 1, self.barriers[1] + usize::from(orders_buffers)];
        self.machine.counts.barriers += 1;
    }

    /// Gives the word that was there.
    fn access(&mut self, base: Value, offset: Value, lane: usize, stored: Option<u32>) -> u32 {
        self.word(Memory::of(self.machine.function, base), self.get(offset, lane) as u32, lane, stored)
    }

    fn word(&mut self, memory: Memory, index: u32, lane: usize, stored: Option<u32>) -> u32 {
        let word = match memory {
            Memory::Invocation => {
                let (lanes, subgroups) = (self.machine.lanes, self.machine.lanes / SUBGROUP);
                let words = [lane, lanes, self.group as usize, lane / subgroups, lane % subgroups, subgroups];
                return words[index as usize] as u32;
            }
            Memory::Private => self.private.entry((index, lane)).or_default(),
            _ => &mut self.machine.memories.get_mut(&memory).expect("it is bound")[index as usize],
        };
        let old = stored.map_or(*word, |new| std::mem::replace(word, new));
        if is_buffer(memory) {
            let Counts { loads, stores, scratch, .. } = &mut self.machine.counts;
            *if stored.is_some() { stores } else { loads } += 1;
            *scratch += usize::from(memory == Memory::Scratch);
            self.dispatch.busy.extend((stored.is_some() || memory != Memory::Scratch).then_some((self.group, lane)));
        }
        let is_written = match memory {
            Memory::Argument(n) => self.machine.interface.is_written(n),
            _ => matches!(memory, Memory::Scratch | Memory::Shared | Memory::Locals | Memory::Panels),
        };
        if is_written && !self.machine.interface.is_atomic(memory) {
            self.note(memory, index, lane, stored.is_some());
        }
        old
    }

    fn note(&mut self, memory: Memory, index: u32, lane: usize, is_store: bool) {
        let now = Use { group: self.group, lane, barriers: self.barriers[usize::from(is_buffer(memory))] };
        let uses = self.dispatch.uses.entry((memory, index)).or_default();
        for earlier in uses[..if is_store { 3 } else { 1 }].iter().flatten() {
            let is_ordered = earlier.group == now.group && (earlier.lane == lane || earlier.barriers < now.barriers);
            assert!(is_ordered, "two invocations race for word {index} of {memory:?}");
        }
        let is_first = uses[1].is_none_or(|first| first.group == now.group && first.barriers < now.barriers);
        uses[if is_store { 0 } else { 2 - usize::from(is_first) }] = Some(now);
    }
}
