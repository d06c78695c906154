//! Branches and loops. The IR has no jumps, so a path that leaves early sets flags that the rest is guarded by.

use smallvec::smallvec;

use super::view::{Root, Storage};
use super::{Lowerer, Val, usage};
use crate::check::tree::{self, Exit, Header, Lambda, Local, Loop, Stmt, StmtKind};
use crate::ir::{Binary, Build, Compare, LoopKind, Turns, Value, Values, WhileKind};
use crate::stack::deeper;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variable {
    Local(Local),
    /// This path has left the current iteration, or the lambda.
    Left,
    /// It has left the current loop.
    Stopped,
    Returned,
}

const FLAGS: [Variable; 3] = [Variable::Left, Variable::Stopped, Variable::Returned];

impl<'a> Lowerer<'a> {
    pub(super) fn body(&mut self, lambda: &'a Lambda) {
        self.declare(&lambda.joined);
        self.set_flags(&FLAGS, false);
        self.block(&lambda.body);
    }

    fn block(&mut self, block: &'a [Stmt]) {
        self.blocks(vec![block], &[]);
    }

    /// Lowers a stack of blocks, the last first. Together they end by assigning `arriving`.
    fn blocks(&mut self, mut pending: Vec<&'a [Stmt]>, arriving: &[Local]) {
        while let Some(block) = pending.pop() {
            let Some((stmt, rest)) = block.split_first() else { continue };
            pending.extend((!rest.is_empty()).then_some(rest));
            self.operations += 1;
            if !stmt.span.file.is_prelude() {
                self.go_to(stmt.span);
            }
            match &stmt.kind {
                StmtKind::If { condition, then, otherwise, joined } => {
                    let side = |taken| if taken { &then[..] } else { &otherwise[..] };
                    // If one side always leaves, what follows belongs to the other, and needs no flag.
                    if self.usage.always_leaves(then) || self.usage.always_leaves(otherwise) {
                        return self.branch(self.scalar(*condition), arriving, |this, taken| {
                            this.blocks([&pending[..], &[side(taken)]].concat(), arriving);
                        });
                    }
                    self.branch(self.scalar(*condition), joined, |this, taken| this.blocks(vec![side(taken)], joined));
                    self.settle(joined);
                }
                StmtKind::Loop(it) => self.repeat(it, stmt.span.file.is_prelude()),
                StmtKind::Leave(exit, moves) => {
                    self.block(moves.get().map_or(&[], Vec::as_slice));
                    let flags = match exit {
                        Exit::Continue => &FLAGS[..1],
                        Exit::Break => &FLAGS[..2],
                        Exit::Return => &FLAGS,
                    };
                    return self.set_flags(flags, true);
                }
                _ => self.simple(stmt, rest),
            }
            // A path that has left never reads the numbers that arrive, so a branch can stay the last of its side.
            let only_arrives = matches!(pending[..], [[Stmt { kind: StmtKind::Move(_), .. }]])
                && arriving.iter().map(|&local| self.kernel.local(local).rank).max() == Some(0);
            if self.b.bits(self.flag(Variable::Left)) != Some(0) && !pending.is_empty() && !only_arrives {
                return self.unless(Variable::Left, arriving, |this| {
                    this.set_flags(&FLAGS, false);
                    this.blocks(std::mem::take(&mut pending), arriving);
                });
            }
        }
    }

    fn flag(&self, flag: Variable) -> Value {
        self.frame.variables[&flag][0]
    }

    fn set_flags(&mut self, flags: &[Variable], value: bool) {
        let value = self.b.bool(value);
        self.frame.variables.extend(flags.iter().map(|&flag| (flag, smallvec![value])));
    }

    fn state(&self) -> Values {
        self.frame.variables.values().flatten().copied().collect()
    }

    fn set_state(&mut self, state: &[Value]) {
        self.frame.variables.values_mut().flatten().zip(state).for_each(|(slot, &value)| *slot = value);
    }

    /// The locals that are `arriving` become variables only as a side ends. Were they declared first, each `elif`
    /// would carry those of all the branches before it.
    fn branch(&mut self, condition: Value, arriving: &[Local], mut side: impl FnMut(&mut Self, bool)) {
        let before = self.state();
        let after = self.either(condition, false, |this, taken| {
            this.set_state(&before);
            deeper(|| side(this, taken));
            let arrive =
                |&local| this.frame.variables.remove(&Variable::Local(local)).unwrap_or_else(|| this.blank(local));
            let arrived: Values = arriving.iter().flat_map(arrive).collect();
            this.state().into_iter().chain(arrived).collect()
        });
        self.set_state(&after);
        let mut arrived = after.into_iter().skip(before.len());
        for &local in arriving {
            let count = self.blank(local).len();
            self.frame.variables.insert(Variable::Local(local), arrived.by_ref().take(count).collect());
        }
    }

    fn unless(&mut self, flag: Variable, arriving: &[Local], mut then: impl FnMut(&mut Self)) {
        self.branch(self.flag(flag), arriving, |this, is_set| {
            if !is_set {
                then(this);
            }
        });
    }

    /// A value that no path that reads the local keeps.
    fn blank(&mut self, local: Local) -> Values {
        let tree::LocalInfo { dtype, rank, .. } = *self.kernel.local(local);
        match self.blank_elements(local) {
            Some(elements) => elements,
            None if rank == 0 => self.zero(dtype),
            None => smallvec![self.b.int(0); 2 + 2 * rank],
        }
    }

    /// Starts variables.
    pub(super) fn declare(&mut self, locals: &[Local]) {
        for &local in locals {
            let values = self.blank(local);
            self.frame.variables.insert(Variable::Local(local), values);
        }
    }

    /// Ends variables, which keep their last values.
    fn settle(&mut self, locals: &[Local]) {
        for &local in locals {
            self.frame.locals.insert(local, self.get(local));
            self.frame.variables.remove(&Variable::Local(local));
        }
    }

    pub(super) fn moves(&mut self, moves: &[(Local, Local)]) {
        let sources: Vec<Values> =
            moves.iter().map(|&(target, source)| self.flatten(self.get(source), target)).collect();
        self.frame.variables.extend(moves.iter().map(|&(target, _)| Variable::Local(target)).zip(sources));
    }

    /// Unless it is small, an array crosses a meeting of paths as the address and layout of memory that may be written.
    fn flatten(&mut self, value: Val<'a>, owner: Local) -> Values {
        let Val::Array(mut array) = value else { return value.parts() };
        if let Some(elements) = self.elements(&array, owner) {
            return elements;
        }
        if array
            .view()
            .is_none_or(|view| view.storage == Storage::Temporary || self.must_copy_in_region(view, &array.shape))
        {
            array = self.copy_of(&array, Storage::Mutable, Some(owner));
        }
        let view = array.view().expect("it is in memory now");
        let (offset, strides) = self.byte_layout(array.dtype, view, array.shape.len());
        [&[view.address(), offset], &array.shape[..], &strides].concat().into()
    }

    pub(super) fn unflatten(&self, local: Local, values: &[Value]) -> Val<'a> {
        let tree::LocalInfo { dtype, rank, .. } = *self.kernel.local(local);
        if rank == 0 {
            return Val::Number(values.into());
        } else if self.crossings.has(local) {
            return self.of_elements(local, values);
        }
        let (shape, strides) = values[2..].split_at(rank);
        let root =
            Root::Strided { address: values[0], offset: values[1], shape: shape.into(), strides: strides.into() };
        Val::Array(self.in_memory(dtype, shape.into(), root, Storage::Joined))
    }

    fn repeat(&mut self, it: &'a Loop, in_prelude: bool) {
        let turns = match it.header {
            Header::Count { .. } => Turns::Counted,
            Header::While { .. } => {
                if in_prelude {
                    Turns::Few
                } else {
                    Turns::Unknown
                }
            }
        };
        let kind = WhileKind { span: self.span, turns };
        self.declare(&it.carried);
        self.declare(&it.joined);
        self.block(&it.entry);
        let stops = usage::may_stop(&it.body);
        match &it.header {
            Header::Count { index, length } if !stops => self.count(it, *index, self.scalar(*length)),
            header => {
                let mut inits = self.state();
                inits.push(self.b.int(0));
                let test = |this: &mut Self, state: &[Value]| this.goes_on(header, stops, state);
                let results = self.while_loop(kind, &inits, test, |this, state| {
                    let counter = state[state.len() - 1];
                    if let Header::Count { index, .. } = header {
                        this.frame.locals.insert(*index, Val::scalar(counter));
                    }
                    let mut next = this.iteration(it, state);
                    next.push(this.b.with_constant(Binary::Add, counter, 1));
                    next
                });
                self.set_state(&results);
            }
        }
        if !usage::may_return(&it.body) {
            self.set_flags(&[Variable::Returned], false);
        }
        self.unless(Variable::Stopped, &[], |this| {
            this.set_flags(&[Variable::Left], false);
            this.block(&it.exhausted);
        });
        let returned = self.flag(Variable::Returned);
        self.frame.variables.extend(FLAGS.map(|flag| (flag, smallvec![returned])));
        self.settle(&it.carried);
        self.settle(&it.joined);
    }

    /// The test of a loop that may end early. The last of its state counts the iterations.
    fn goes_on(&mut self, header: &'a Header, stops: bool, state: &[Value]) -> Value {
        self.set_state(state);
        let no = self.b.bool(false);
        let running = self.b.not(if stops { self.flag(Variable::Stopped) } else { no });
        self.when(running, &[no], |this| match header {
            Header::Count { length, .. } => {
                smallvec![this.b.compare(Compare::Lt, state[state.len() - 1], this.scalar(*length))]
            }
            Header::While { test, condition } => {
                this.set_flags(&FLAGS, false);
                this.with_carried_memory(|this| this.block(test));
                smallvec![this.scalar(*condition)]
            }
        })[0]
    }

    /// A loop that runs to its end.
    fn count(&mut self, it: &'a Loop, index: Local, length: Value) {
        let (range, inits) = ((self.b.int(0), length, 1), self.state());
        let results = self.for_each(range, LoopKind::sequential(self.span), &inits, |this, at, state| {
            this.frame.locals.insert(index, Val::scalar(at));
            this.iteration(it, state)
        });
        self.set_state(&results);
        self.set_flags(&FLAGS, false);
    }

    fn iteration(&mut self, it: &'a Loop, state: &[Value]) -> Values {
        self.set_state(state);
        self.set_flags(&FLAGS, false);
        self.with_carried_memory(|this| this.block(&it.body));
        self.state()
    }

    /// Lowers part of a loop, in which new arrays must stay clear of those from the iteration before.
    fn with_carried_memory(&mut self, lower: impl FnOnce(&mut Self)) {
        let outer = self.carried_memory.len();
        for (variable, values) in &self.frame.variables {
            let is_array = matches!(variable, Variable::Local(local) if self.kernel.local(*local).rank > 0 && !self.crossings.has(*local));
            if is_array && self.b.bits(values[0]).is_none() && !self.carried_memory.contains(&values[0]) {
                self.carried_memory.push(values[0]);
            }
        }
        lower(self);
        self.carried_memory.truncate(outer);
    }
}
