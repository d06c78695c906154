//! Runs a region, and goes through it backwards.
//!
//! The adjoint of a number is a value, and that of an array is a shadow. A load adds to its element's adjoint, and a store
//! takes that and clears it. Maps stay maps, although their iterations may now add to one element: `gather/` sees to that.

use rustc_hash::FxHashMap;

use super::rehearse::{self, Measures};
use super::{Survey, Used, as_region};
use crate::differentiate::graph::{Memories, Node, address, written};
use crate::differentiate::layout::{as_for, kept_array, turns};
use crate::differentiate::rules::{self, Slope, derivative_type};
use crate::differentiate::{unmarked, unread};
use crate::ir::*;
use crate::stack::deeper;

pub(super) fn sweep(survey: &Survey<'_>, used: &Used) -> Function {
    Sweeper::new(survey, Some(used)).run()
}

/// Finds which tapes are needed, by a trial that has them all.
pub(super) fn used_tapes(survey: &Survey<'_>) -> Used {
    if survey.tapes.of_value.is_empty() {
        return Used::default();
    }
    let mut trial = Sweeper::new(survey, None);
    trial.region(&survey.function.body, &[]);
    let function = trial.r.b.finish();
    let needed = unread::needed(&function, &Memories::of(&function));
    trial.tapes.into_iter().filter(|&(_, tape)| needed.contains(&Node::Memory(tape))).map(|(value, _)| value).collect()
}

/// By old values.
type Adjoints = FxHashMap<Value, Value>;

struct Sweeper<'a> {
    r: Rewriter<'a>,
    survey: &'a Survey<'a>,
    /// None in a trial.
    used: Option<&'a Used>,
    /// The depth of the region that is being run. None outside what is differentiated.
    depth: Option<usize>,
    measures: Measures,
    /// By old values, as the shadows are.
    tapes: FxHashMap<Value, Value>,
    shadows: FxHashMap<Value, Value>,
}

builds!(Sweeper<'_>);

impl<'a> Rewrite<'a> for Sweeper<'a> {
    fn operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Value {
        unmarked(&mut self.r.b, self.survey.level, ty, op, args)
    }

    /// Runs a statement forwards. It leaves alone what the regions further out have done already.
    fn stmt(&mut self, stmt: &'a Stmt) {
        let Survey { function, level, ref layout, ref tapes, .. } = *self.survey;
        let Some(depth) = self.depth else {
            return match as_region(function, level, stmt) {
                Some(region) => self.differentiate(stmt, region),
                None => {
                    let is_lost = matches!(*stmt, Stmt::Load(value, _) if self.survey.activity.is_gradient(value));
                    assert!(!is_lost, "a gradient's element is named outside what is gone through backwards");
                    self.copy(stmt)
                }
            };
        };
        let is_outer = |array| tapes.depths.get(&address(function, array)).is_some_and(|&own| own < depth);
        tapes.by_home.get(&std::ptr::from_ref(stmt)).into_iter().flatten().for_each(|&value| self.make_tape(value));
        match *stmt {
            _ if tapes.replaced.get(&std::ptr::from_ref(stmt)).is_some_and(|&own| own < depth) => {
                return stmt.results().iter().for_each(|&result| self.recall(result));
            }
            _ if written(stmt).is_some_and(is_outer) => {}
            Stmt::Let(value) if let Some(at) = tapes.staged.get(&value).filter(|at| is_outer(at.base)) => {
                let at = Access::new(self.r.get(at.base), layout.foresee(&mut self.r, at.offset, stmt));
                let loaded = self.r.b.load(function.ty(value), Access { frozen: true, ..at });
                self.r.set(value, loaded);
            }
            Stmt::Call { result, .. } if depth > 0 => {
                let printed = self.r.b.int(1);
                self.r.set(result, printed);
            }
            Stmt::For(ref it) => self.copy_for(it, |this, index| {
                this.r.set(it.index(), index);
                it.carried().iter().for_each(|&value| this.record(value));
            }),
            _ => self.copy(stmt),
        }
        stmt.results().iter().for_each(|&result| self.record(result));
    }
}

impl<'a> Sweeper<'a> {
    fn new(survey: &'a Survey<'a>, used: Option<&'a Used>) -> Self {
        let (measures, tapes, shadows) = Default::default();
        Sweeper { r: Rewriter::new(survey.function), survey, used, depth: None, measures, tapes, shadows }
    }

    fn differentiate(&mut self, stmt: &'a Stmt, region: &'a Region) {
        let Survey { level, ref layout, ref tapes, .. } = *self.survey;
        let mut unknown = Vec::new();
        for tape in self.used.into_iter().flatten().map(|value| &tapes.of_value[value]) {
            let is_unknown = |it: &For| !layout.can_foresee(&[it.start, it.end], tape.home);
            unknown
                .extend(tape.loops.iter().filter(|it| as_for(it).is_some_and(is_unknown)).map(|&it| it as *const Stmt));
        }
        self.measures = rehearse::measure(&mut self.r, level, region, |it| unknown.contains(&std::ptr::from_ref(it)));
        self.sweep(region, 0, Adjoints::default());
        let results = self.r.get_all(&region.yields);
        self.r.set_all(stmt.results(), &results);
    }

    /// The loops of a value's tape, if the region that is being run fills that.
    fn loops_to_fill(&self, value: Value) -> Option<&'a [&'a Stmt]> {
        let tape = self.survey.tapes.of_value.get(&value).filter(|tape| Some(tape.depth) == self.depth)?;
        self.used.is_none_or(|used| used.contains(&value)).then_some(&tape.loops)
    }

    fn make_tape(&mut self, value: Value) {
        let Some(loops) = self.loops_to_fill(value) else { return };
        let (r, layout, home) = (&mut self.r, &self.survey.layout, self.survey.tapes.of_value[&value].home);
        let length = |&stmt: &&Stmt| match as_for(stmt).filter(|it| layout.can_foresee(&[it.start, it.end], home)) {
            Some(it) => layout.foresee_trips(r, it, home),
            None if self.used.is_none() => r.b.int(0),
            None => self.measures[&std::ptr::from_ref(stmt)],
        };
        let shape = Values::from_iter(loops.iter().map(length));
        self.tapes.insert(value, kept_array(&mut r.b, r.old.ty(value).scalar, &shape));
    }

    fn turns(&mut self, value: Value) -> Values {
        let loops = &self.survey.tapes.of_value[&value].loops;
        turns(&mut self.r, &Vec::from_iter(loops.iter().filter_map(|stmt| as_for(stmt))))
    }

    fn record(&mut self, value: Value) {
        let Some(loops) = self.loops_to_fill(value) else { return };
        let (tape, turns, copy) = (self.tapes[&value], self.turns(value), self.r.get(value));
        for (&stmt, &turn) in loops.iter().zip(&turns) {
            if let Some(&most) = self.measures.get(&std::ptr::from_ref(stmt)) {
                let ok = self.r.b.compare(Compare::Lt, turn, most);
                rehearse::require_as_measured(&mut self.r.b, ok);
            }
        }
        self.r.b.write(copy, tape, &turns);
    }

    /// Gives an old value what its tape has. If that is not used, neither is the value.
    fn recall(&mut self, value: Value) {
        let scalar = self.r.old.ty(value).scalar;
        let copy = match self.tapes.get(&value).copied() {
            Some(tape) => {
                let turns = self.turns(value);
                self.r.b.read_frozen(scalar, tape, &turns)
            }
            None => self.r.b.constant(scalar, 0),
        };
        self.r.set(value, copy);
    }

    /// Runs a region whose parameters are set, and adds to the adjoints of its yields those of all that it uses.
    fn sweep(&mut self, region: &'a Region, depth: usize, mut adjoints: Adjoints) -> Adjoints {
        let (function, activity, place) = (self.r.old, &self.survey.activity, self.r.b.place);
        self.depth = Some(depth);
        self.statements(&region.stmts);
        let locals =
            region.stmts.iter().filter(|stmt| matches!(stmt, Stmt::Local(array) if activity.has_array(*array)));
        let mut unmade = Vec::from_iter(locals.map(|stmt| stmt.results()[0]));
        for stmt in region.stmts.iter().rev() {
            self.r.b.place = function.place(stmt);
            let touches = |array: &mut Value| {
                stmt.contains(
                    &|it| matches!(it, Stmt::Load(_, at) | Stmt::Store(_, at) if address(function, at.base) == *array),
                )
            };
            for array in unmade.extract_if(.., touches) {
                let (shadow, b) = (rules::shadow_of(&mut self.r, array), &mut self.r.b);
                let (zero, shape) = (b.constant(b.local_element(shadow), 0), Values::from(b.shape(shadow)));
                b.each_element(&shape, &[], &|b, at| b.write(zero, shadow, at));
                self.shadows.insert(array, shadow);
            }
            deeper(|| self.back(stmt, depth, &mut adjoints));
        }
        (self.r.b.place, self.depth) = (place, None);
        adjoints
    }

    fn add(&mut self, adjoints: &mut Adjoints, to: Value, slope: Slope, adjoint: Value) {
        if self.survey.activity.has(to) {
            let total = slope.add_to(&mut self.r.b, adjoints.get(&to).copied(), adjoint, self.r.old.ty(to).scalar);
            adjoints.insert(to, total);
        }
    }

    fn adjoint(&mut self, adjoints: &Adjoints, of: Value) -> Value {
        adjoints.get(&of).copied().unwrap_or_else(|| self.r.b.constant(derivative_type(self.r.old.ty(of).scalar), 0))
    }

    fn shadow(&mut self, at: &Access, element: Value) -> Access {
        let (shadow, scalar) = (self.shadows[&address(self.r.old, at.base)], self.r.old.ty(element).scalar);
        rules::shadow_element(&mut self.r, at, scalar, shadow)
    }

    fn back(&mut self, stmt: &'a Stmt, depth: usize, adjoints: &mut Adjoints) {
        let Survey { function, level, ref activity, ref tapes, .. } = *self.survey;
        match *stmt {
            Stmt::Let(value) if let (&Op::Mark(Mark::Objective(_)), &[objective]) = function.def(value) => {
                let scalar = function.ty(objective).scalar;
                let one = self.r.b.constant(scalar, scalar.round(1.0));
                self.add(adjoints, objective, Slope::One, one);
            }
            _ if !stmt.results().iter().any(|result| adjoints.contains_key(result)) && !activity.writes(stmt) => {}
            Stmt::Let(value) => {
                let ((op, old), result) = (function.def(value), self.r.get(value));
                let args = self.r.get_all(old);
                for n in rules::varying_operands(function, level, value).filter(|&n| activity.has(old[n])) {
                    let slope = rules::slope(&mut self.r.b, op, &args, result, n);
                    self.add(adjoints, old[n], slope, adjoints[&value]);
                }
            }
            Stmt::Load(value, _) if tapes.updated.contains(&value) => {}
            Stmt::Load(value, ref at) => {
                let at = if activity.is_gradient(value) { self.r.access(at) } else { self.shadow(at, value) };
                self.r.b.store(adjoints[&value], Access { frozen: false, accumulates: Some(Binary::Add), ..at });
            }
            Stmt::Store(value, ref old) => {
                let (at, scalar) = (self.shadow(old, value), derivative_type(function.ty(value).scalar));
                let (adjoint, zero) = (self.r.b.load(scalar, at), self.r.b.constant(scalar, 0));
                if old.accumulates.is_none() && !tapes.uncleared.contains(&std::ptr::from_ref(stmt)) {
                    self.r.b.store(zero, at);
                }
                self.add(adjoints, value, Slope::One, adjoint);
            }
            Stmt::If(ref it) => self.branch(it, depth, adjoints),
            Stmt::For(ref it) => self.count(it, depth, adjoints),
            _ => unreachable!("nothing else has a derivative, once loops are counted"),
        }
    }

    /// The numbers from outside that some regions have derivatives by.
    fn captured(&self, regions: &[&Region]) -> Vec<Value> {
        let mut captured = Vec::from_iter(regions.iter().flat_map(|region| self.r.old.captures(region)));
        captured.retain(|&value| self.survey.activity.has(value));
        captured.sort();
        captured.dedup();
        captured
    }

    /// The adjoints of a region's yields, from those of the values that they become.
    fn of_yields(&mut self, region: &Region, adjoints: impl IntoIterator<Item = Option<Value>>) -> Adjoints {
        let mut inner = Adjoints::default();
        for (&value, adjoint) in region.yields.iter().zip(adjoints) {
            adjoint.inspect(|&adjoint| self.add(&mut inner, value, Slope::One, adjoint));
        }
        inner
    }

    fn branch(&mut self, it: &'a If, depth: usize, adjoints: &mut Adjoints) {
        let (condition, captured) = (self.r.get(it.condition), self.captured(&[&it.then, &it.otherwise]));
        let found = self.either(condition, it.cold, |this, taken| {
            let side = if taken { &it.then } else { &it.otherwise };
            let inner = this.of_yields(side, it.results.iter().map(|result| adjoints.get(result).copied()));
            let inner = this.sweep(side, depth + 1, inner);
            captured.iter().map(|&value| this.adjoint(&inner, value)).collect()
        });
        captured.into_iter().zip(found).for_each(|(value, adjoint)| self.add(adjoints, value, Slope::One, adjoint));
    }

    /// The new loop carries a total for each captured number, and then the adjoints of what the old one carried. In a
    /// sum those never change.
    fn count(&mut self, it: &'a For, depth: usize, adjoints: &mut Adjoints) {
        let (function, captured, is_free) = (self.r.old, self.captured(&[&it.body]), it.kind.is_free());
        let active = Vec::from_iter((0..it.inits.len()).filter(|&n| self.survey.activity.has(it.carried()[n])));
        let last = Values::from_iter(active.iter().map(|&n| self.adjoint(adjoints, it.results[n])));
        let widest =
            captured.iter().map(|&value| derivative_type(function.ty(value).scalar)).max_by_key(|it| it.size());
        let mut inits = Values::from_iter(captured.iter().flat_map(|_| widest).map(|it| self.r.b.constant(it, 0)));
        let construct = match captured.len() {
            _ if !is_free => Construct::Sequential,
            0 => Construct::Map { guard: None },
            count => Construct::Reduce { combine: vec![Binary::Add; count], order: Order::Line },
        };
        inits.extend(last.iter().copied().filter(|_| !is_free));
        let (range, kind) = ((self.r.get(it.start), self.r.get(it.end), 1), LoopKind::new(construct, it.kind.span));
        let results = self.for_nonempty(range, kind, &inits, |this, turn, state| {
            let (totals, later) = state.split_at(captured.len());
            if is_free {
                let inits = this.r.get_all(&it.inits);
                this.r.set_all(&it.body.params, &[&[turn], &inits[..]].concat());
            } else {
                let (b, (start, end, _)) = (&mut this.r.b, range);
                let (done, last) = (b.sub(turn, start), b.with_constant(Binary::Sub, end, 1));
                let index = b.sub(last, done);
                this.r.set(it.index(), index);
                it.carried().iter().for_each(|&value| this.recall(value));
            }
            let later = if is_free { &last } else { later };
            let of_carried = (0..it.inits.len()).map(|n| active.iter().position(|&it| it == n).map(|k| later[k]));
            let inner = this.of_yields(&it.body, of_carried);
            let inner = this.sweep(&it.body, depth + 1, inner);
            let add = |(value, &total): (&Value, &Value)| match inner.get(value) {
                Some(&adjoint) => Slope::One.add_to(&mut this.r.b, Some(total), adjoint, widest.unwrap_or(Scalar::F64)),
                None => total,
            };
            let mut next = Values::from_iter(captured.iter().zip(totals).map(add));
            next.extend(active.iter().filter(|_| !is_free).map(|&n| this.adjoint(&inner, it.carried()[n])));
            next
        });
        let first = if is_free { &last } else { &results[captured.len()..] };
        let inits = active.iter().map(|&n| it.inits[n]).zip(first);
        for (value, &adjoint) in captured.iter().copied().zip(&results).chain(inits) {
            self.add(adjoints, value, Slope::One, adjoint);
        }
    }
}
