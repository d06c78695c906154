//! Splits a map into its borders and its interior, where no index is clamped, wrapped or tested against an edge.
//! Loads there are adjacent again, and need no gathers or masks.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::array::nest::last_axis;
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::target::USUAL_LANES;

/// While every term of a bound is smaller than this, working it out cannot overflow.
const SMALL: i64 = 1 << 49;
const LARGEST_FACTOR: i128 = 64;
/// A larger body would be too much code twice.
const LARGEST_BODY: u32 = 2000;

pub(super) fn split(function: &Function) -> Option<Function> {
    let (mut interiors, chooser, uses) = (FxHashMap::default(), Chooser::of(function), function.use_counts());
    function.body.walk(&mut |stmt| {
        let Stmt::For(it) = stmt else { return };
        let interior = Interior::of(function, it, &uses).filter(|_| chooser.wants(Optimisation::Interior, true));
        interiors.extend(interior.map(|interior| (it.index(), interior)));
    });
    (!interiors.is_empty())
        .then(|| Splitter { r: Rewriter::new(function), interiors: &interiors, decided: Vec::new() }.run())
}

/// What an operation gives in the interior.
#[derive(Clone, Copy)]
enum Outcome {
    Operand(Value),
    Truth(bool),
}

#[derive(Default)]
struct Interior {
    /// Forms of the index, with a coefficient of 1 or -1, and of values from outside. None is negative in the interior.
    bounds: Vec<Linear>,
    outcomes: FxHashMap<Value, Outcome>,
    /// The values from outside that their operands are made of.
    atoms: Vec<Value>,
}

struct Survey<'a> {
    function: &'a Function,
    it: &'a For,
    own: FxHashSet<Value>,
    /// The loops inside, by their index.
    inner: FxHashMap<Value, &'a For>,
    interior: Interior,
}

impl Interior {
    /// For the last map of a nest that is long enough for lanes.
    fn of(function: &Function, it: &For, uses: &[u32]) -> Option<Interior> {
        let is_long =
            |it: &For| it.kind.is_map() && function.trips(it).is_none_or(|trips| trips >= (2 * USUAL_LANES).into());
        let has_later = it.body.contains(&|stmt| matches!(stmt, Stmt::For(inner) if is_long(inner)));
        let is_last = !has_later || last_axis(function, it, uses).is_some();
        if !is_long(it)
            || !is_last
            || it.kind.is_outer
            || it.kind.plan.lanes.is_some()
            || function.static_cost(&it.body) > LARGEST_BODY
        {
            return None;
        }
        let mut survey = Survey {
            function,
            it,
            own: it.body.definitions(),
            inner: FxHashMap::default(),
            interior: Interior::default(),
        };
        let mut checked = FxHashSet::default();
        it.body.walk(&mut |stmt| match stmt {
            Stmt::For(inner) => _ = survey.inner.insert(inner.index(), inner),
            Stmt::Let(value) => survey.decide(*value),
            Stmt::Check(check) => _ = checked.insert(check.ok),
            _ => {}
        });
        // A check alone is no border: it fails there.
        survey.interior.outcomes.keys().any(|value| !checked.contains(value)).then_some(survey.interior)
    }
}

impl Survey<'_> {
    /// A value as it is in the interior.
    fn form(&self, value: Value) -> Linear {
        let mut form = Linear::wrapping(self.function, value);
        for (atom, _) in form.terms.clone() {
            if let Some(&Outcome::Operand(operand)) = self.interior.outcomes.get(&atom) {
                form = form.substitute(atom, &self.form(operand));
            }
        }
        form
    }

    fn decide(&mut self, value: Value) {
        let truth =
            |value: &Value| if let Outcome::Truth(it) = self.interior.outcomes.get(value)? { Some(*it) } else { None };
        let follows = match self.function.def(value) {
            (Op::Select, &[condition, a, b]) => truth(&condition).map(|it| Outcome::Operand(if it { a } else { b })),
            (Op::Unary(Unary::Not), [a]) => truth(a).map(|it| Outcome::Truth(!it)),
            (Op::Binary(Binary::And), [a, b]) => truth(a).zip(truth(b)).map(|(a, b)| Outcome::Truth(a && b)),
            (Op::Binary(Binary::Or), [a, b]) => truth(a).zip(truth(b)).map(|(a, b)| Outcome::Truth(a || b)),
            _ => None,
        };
        self.interior.outcomes.extend(follows.map(|outcome| (value, outcome)));
        let (op, &[a, b]) = self.function.def(value) else { return };
        if self.function.ty(a).scalar != Scalar::I64
            || !matches!(op, Op::Compare(_) | Op::Binary(Binary::Min | Binary::Max | Binary::Mod))
            || *op == Op::Binary(Binary::Mod) && self.function.integer(b).is_some_and(|n| n < USUAL_LANES.into())
        {
            return;
        }
        let (first, gap) = (self.form(a), self.form(b).minus(&self.form(a)));
        let (slope, is_first_moving) = (gap.coefficient(self.it.index()), first.coefficient(self.it.index()) != 0);
        let opposite = Linear::default().minus(&gap);
        // An edge that is measured from the loop's end lies near that end, and any other near its start.
        let end = Linear::wrapping(self.function, self.it.end);
        let is_near_the_end = end.terms.iter().any(|&(atom, _)| gap.coefficient(atom) != 0)
            || end.as_constant().is_some_and(|end| 2 * gap.constant.abs() > end);
        let is_below = (slope < 0) == is_near_the_end;
        let (outcome, bounds) = match op {
            &Op::Binary(op @ (Binary::Min | Binary::Max)) => {
                let is_first_least = is_first_moving == (op == Binary::Min);
                (
                    Outcome::Operand(if is_first_moving { a } else { b }),
                    vec![if is_first_least { gap } else { opposite }],
                )
            }
            Op::Binary(_) => (Outcome::Operand(a), vec![first, gap.offset(-1)]),
            Op::Compare(Compare::Within) => (Outcome::Truth(true), vec![first, gap.offset(-1)]),
            Op::Compare(Compare::Lt) if is_below => (Outcome::Truth(true), vec![gap.offset(-1)]),
            Op::Compare(Compare::Lt) => (Outcome::Truth(false), vec![opposite]),
            Op::Compare(Compare::Le) if is_below => (Outcome::Truth(true), vec![gap]),
            Op::Compare(Compare::Le) => (Outcome::Truth(false), vec![opposite.offset(-1)]),
            _ => (
                Outcome::Truth(*op == Op::Compare(Compare::Ne)),
                vec![if is_below { gap } else { opposite }.offset(-1)],
            ),
        };
        // Each operand must be exact too, which a small form of small values is.
        let is_exact = [a, b].iter().all(|&operand| self.worst(self.form(operand)).is_some());
        let bounds: Option<Vec<Linear>> = bounds.into_iter().map(|bound| self.worst(bound)).collect();
        let moves = |bounds: &Vec<Linear>| bounds.iter().all(|bound| bound.coefficient(self.it.index()).abs() == 1);
        if let Some(bounds) = bounds.filter(|bounds| is_exact && moves(bounds)) {
            let atoms = [a, b].into_iter().flat_map(|operand| self.form(operand).terms).map(|term| term.0);
            let ranges =
                Vec::from_iter(atoms.flat_map(|atom| self.inner.get(&atom).map_or([atom; 2], |it| [it.start, it.end])));
            self.interior.atoms.extend(ranges.into_iter().filter(|&atom| atom != self.it.index()));
            self.interior.bounds.extend(bounds);
            self.interior.outcomes.insert(value, outcome);
        }
    }

    /// The least that a form can be for any indices of the loops inside, if it is small and depends on nothing else there.
    fn worst(&self, mut form: Linear) -> Option<Linear> {
        for (atom, coefficient) in form.terms.clone() {
            if let Some(inner) = self.inner.get(&atom) {
                let least = if coefficient > 0 {
                    Linear::wrapping(self.function, inner.start)
                } else {
                    Linear::wrapping(self.function, inner.end).offset(-1)
                };
                (!self.own.contains(&inner.start) && !self.own.contains(&inner.end)).then_some(())?;
                form = form.substitute(atom, &least);
            }
        }
        let is_plain = |&(atom, factor): &(Value, i128)| {
            (atom == self.it.index() || !self.own.contains(&atom)) && factor.abs() <= LARGEST_FACTOR
        };
        (form.terms.iter().all(is_plain) && form.constant.abs() < SMALL.into()).then_some(form)
    }
}

struct Splitter<'a> {
    r: Rewriter<'a>,
    /// By the loop's index.
    interiors: &'a FxHashMap<Value, Interior>,
    /// Those that are being built.
    decided: Vec<&'a Interior>,
}

builds!(Splitter<'_>);

impl<'a> Rewrite<'a> for Splitter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Let(value) if let Some(&outcome) = self.decided.iter().find_map(|it| it.outcomes.get(value)) => {
                let new = match outcome {
                    Outcome::Operand(operand) => self.r.get(operand),
                    Outcome::Truth(truth) => self.r.b.bool(truth),
                };
                self.r.set(*value, new);
            }
            Stmt::For(it) if let Some(interior) = self.interiors.get(&it.index()) => self.parts(it, interior),
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Splitter<'a> {
    fn parts(&mut self, it: &'a For, interior: &'a Interior) {
        let (start, end) = (self.r.get(it.start), self.r.get(it.end));
        let (mut first, mut last, mut atoms) = (start, end, vec![it.start, it.end]);
        for bound in &interior.bounds {
            let slope = bound.coefficient(it.index());
            let rest = bound.clone().plus(-slope, &Linear::atom(it.index()));
            let edge = if slope > 0 { Linear::default().minus(&rest) } else { rest.offset(1) };
            atoms.extend(edge.terms.iter().map(|term| term.0));
            let terms = edge.terms.iter().map(|&(atom, factor)| (self.r.get(atom), factor)).collect();
            let edge = Linear { terms, ..edge }.build(&mut self.r.b);
            if slope > 0 { first = self.r.b.binary(Binary::Max, first, edge) } else { last = self.r.b.min(last, edge) }
        }
        let (atoms, b) = (self.r.get_all(&[&atoms[..], &interior.atoms].concat()), &mut self.r.b);
        let is_small = |atom| {
            let shifted = b.with_constant(Binary::Add, atom, SMALL);
            b.compare_to(Compare::Within, shifted, 2 * SMALL)
        };
        let mut conditions = Values::from_iter(atoms.into_iter().map(is_small));
        conditions.push(b.compare(Compare::Lt, first, last));
        let exists = b.all_of(conditions);
        let [first, last] = [first, last].map(|edge| b.select(exists, edge, end));
        b.remark(it.kind.span, Decision::Interior);
        let body = |this: &mut Self, index, _: &[Value]| this.iteration(it, index, &[]);
        self.decided.push(interior);
        self.when(exists, &[], |this| this.for_nonempty((first, last, 1), it.kind.clone(), &[], body));
        self.decided.pop();
        // One copy of the body serves both borders.
        let sides = (self.r.b.int(0), self.r.b.int(2));
        self.each(sides, LoopKind::pieces(it.kind.span), |this, side| {
            let is_first = this.r.b.compare_to(Compare::Eq, side, 0);
            let [from, to] = [(start, last), (first, end)].map(|(early, late)| this.r.b.select(is_first, early, late));
            this.for_each((from, to, 1), LoopKind { version: Version::Leftover, ..it.kind.clone() }, &[], body);
        });
    }
}
