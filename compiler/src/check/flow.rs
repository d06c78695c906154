//! What names stand for, and what becomes of that where paths meet.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use imbl::OrdMap;
use imbl::ordmap::DiffItem;

use super::join::Joining;
use super::term::{Operand, Origin, Term};
use super::tree::{Block, Exit, Local, StmtKind};
use super::{Checked, Checker, Failure};
use crate::source::Span;

/// Each path has its own. They share what they have not changed, so a branch costs no more for the names around it.
pub(super) type Names<'a> = OrdMap<&'a str, Binding>;

/// The name under which a result travels to where paths meet. No program can spell it.
pub(super) const RESULT: &str = "<result>";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Binding {
    /// `stale` is a store, through another name, into an array that this one views.
    Bound {
        term: Term,
        stale: Option<Span>,
    },
    /// A scalar `inout`, as an array of one element.
    Cell(Operand),
    Unassigned,
    /// Paths left it with values that have no common type.
    Conflict(String),
    /// Its assignment had an error.
    Failed,
}

/// Why a path goes no further.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    /// Its last statement is a `break`, a `continue` or a `return`, or a branch whose sides end so.
    Leaves,
    /// It fails, or never comes out of a loop.
    Halts,
}

/// A path that leaves by `break`, `continue` or `return`.
pub(super) struct Path<'a> {
    pub names: Names<'a>,
    pub moves: Rc<OnceCell<Block>>,
}

/// The names where paths meet.
pub(super) struct Meeting<'a> {
    pub names: Names<'a>,
    /// Those that each path must move a value into.
    pub joined: Vec<&'a str>,
}

impl Binding {
    pub fn new(term: impl Into<Term>) -> Binding {
        Binding::Bound { term: term.into(), stale: None }
    }

    pub fn term(&self) -> Option<&Term> {
        if let Binding::Bound { term, .. } = self { Some(term) } else { None }
    }

    /// Its term, which is `None` until it is assigned.
    fn or_none(&self) -> Option<&Term> {
        if *self == Binding::Unassigned { Some(&Term::None) } else { self.term() }
    }

    pub fn stale(&self) -> Option<Span> {
        if let Binding::Bound { stale, .. } = self { *stale } else { None }
    }
}

impl Meeting<'_> {
    pub fn locals(&self) -> Vec<Local> {
        self.joined.iter().filter_map(|name| self.names[name].term()).flat_map(Term::locals).collect()
    }

    /// Notes the arithmetic that may have wrapped by the end of an iteration, which `is_like` does not look at.
    pub fn take_wraps(&mut self, next: &Self) {
        for name in &self.joined {
            if let (Some(Binding::Bound { term, .. }), Some(later)) =
                (self.names.get_mut(name), next.names[name].term())
            {
                let mut wraps = later.operands().into_iter().map(|operand| operand.wrap);
                *term = term.map(&mut |own| Operand { wrap: wraps.next().unwrap_or(own.wrap), ..own.clone() });
            }
        }
    }

    /// Whether a loop checked for one of these needs no second look for the other.
    pub fn is_like(&self, other: &Self) -> bool {
        let changed = Vec::from_iter(changes(&self.names, &other.names));
        let summary = |meeting: &Self| {
            let own = Vec::from_iter(changed.iter().filter_map(|name| meeting.names.get(name)));
            // An array that changes may come to share memory with any other.
            let has_arrays = own.iter().filter_map(|binding| binding.term()).any(|term| !term.origins().is_empty());
            let terms = Vec::from_iter(meeting.names.values().take_while(|_| has_arrays).filter_map(Binding::term));
            let arrays: Vec<&Operand> = terms.iter().flat_map(|t| t.operands()).filter(|o| o.rank > 0).collect();
            let mut shared = BTreeSet::new();
            for (n, array) in arrays.iter().enumerate() {
                shared.extend((0..n).filter(|&k| !arrays[k].origins.is_disjoint(&array.origins)).map(|k| (k, n)));
            }
            let outside = |array: &&Operand| array.origins.iter().copied().filter(|origin| !origin.is_made()).collect();
            let types = own.iter().map(|b| (b.term().map(Term::erased), b.stale().is_some()));
            (types.collect::<Vec<_>>(), shared, arrays.iter().map(outside).collect::<Vec<Vec<_>>>())
        };
        summary(self) == summary(other)
    }
}

/// The names that mean something else in one than in the other.
pub(super) fn changes<'n, 'a>(a: &'n Names<'a>, b: &'n Names<'a>) -> impl Iterator<Item = &'a str> + 'n {
    a.diff(b)
        .map(|(DiffItem::Add(name, _) | DiffItem::Update { old: (name, _), .. } | DiffItem::Remove(name, _))| *name)
}

impl Origin {
    pub fn is_made(self) -> bool {
        matches!(self, Origin::Made(_) | Origin::Arrived(_))
    }
}

impl<'a> Checker<'a> {
    /// Ends the current path with a statement whose moves come later.
    pub(super) fn leave(&mut self, exit: Exit, names: Names<'a>) -> Path<'a> {
        let moves = Rc::new(OnceCell::new());
        self.push(StmtKind::Leave(exit, moves.clone()));
        self.body.end = Some(End::Leaves);
        Path { names, moves }
    }

    /// Joins the names that differ between paths. Those that are `changing` are joined in that way even if they do not.
    pub(super) fn meet(&mut self, paths: &[&Names<'a>], changing: &BTreeSet<&'a str>, joining: Joining) -> Meeting<'a> {
        let mut meeting = Meeting { names: paths[0].clone(), joined: Vec::new() };
        let mut differing = Vec::new();
        let changed = paths.windows(2).flat_map(|pair| changes(pair[0], pair[1]));
        for name in BTreeSet::from_iter(changed.chain(changing.iter().copied())) {
            let Some(first) = meeting.names.remove(name) else { continue };
            let bindings: Vec<&Binding> =
                paths.iter().map(|path| path.get(name).unwrap_or(&Binding::Unassigned)).collect();
            let stale = bindings.iter().find_map(|binding| binding.stale());
            let terms: Option<Vec<&Term>> = bindings.iter().map(|binding| binding.term()).collect();
            let is_optional = self.body.read_early.contains(name)
                && bindings.iter().any(|binding| binding.term().is_some_and(Term::is_data));
            let terms = if is_optional { bindings.iter().map(|binding| binding.or_none()).collect() } else { terms };
            let binding = match terms {
                Some(terms) if !changing.contains(name) && terms.iter().all(|term| *term == terms[0]) => {
                    Binding::Bound { term: terms[0].clone(), stale }
                }
                // An array that one path has written stays where it is.
                Some(terms)
                    if !changing.contains(name)
                        && let term = terms[0].without_array_ranges()
                        && terms.iter().all(|other| other.without_array_ranges() == term) =>
                {
                    Binding::Bound { term, stale }
                }
                Some(terms) => {
                    differing.push((name, terms, stale));
                    continue;
                }
                None if bindings.contains(&&Binding::Failed) => Binding::Failed,
                None => bindings.into_iter().find(|binding| binding.term().is_none()).unwrap_or(&first).clone(),
            };
            meeting.names.insert(name, binding);
        }
        // Arrays that swap names share memory on no single path, so each path's origins are told apart.
        let has_arrays = differing.iter().flat_map(|it| &it.1).any(|term| !term.origins().is_empty());
        let named = meeting.names.values().take_while(|_| has_arrays).filter_map(Binding::term).flat_map(Term::origins);
        let shared: BTreeSet<Origin> = named.chain(self.body.iterated.concat()).collect();
        let mut arrived = BTreeMap::new();
        for (name, terms, stale) in differing {
            let mut rename =
                |this: &mut Self, path: usize, origin: Origin| match origin.is_made() && !shared.contains(&origin) {
                    true => *arrived.entry((path, origin)).or_insert_with(|| this.new_origin()),
                    false => origin,
                };
            let binding = match self.join(name, &terms, joining, &mut rename) {
                Ok(term) => Binding::Bound { term, stale },
                Err(reason) => Binding::Conflict(reason),
            };
            meeting.joined.push(name);
            meeting.names.insert(name, binding);
        }
        meeting
    }

    pub(super) fn new_origin(&mut self) -> Origin {
        self.arrivals += 1;
        Origin::Arrived(self.arrivals)
    }

    /// The statements that take one path's values to a meeting.
    pub(super) fn moves(&mut self, path: &Names<'a>, meeting: &Meeting<'a>) -> Block {
        let (block, result) = self.nested(|this| {
            let mut moves = Vec::new();
            for name in &meeting.joined {
                if let (Some(target), Some(source)) = (meeting.names[name].term(), path[name].or_none()) {
                    this.pair(target, source, &mut moves)?;
                }
            }
            if !moves.is_empty() {
                this.push(StmtKind::Move(moves));
            }
            Ok(())
        });
        self.recover(result);
        block
    }

    pub(super) fn fill(&mut self, paths: &[Path<'a>], meeting: &Meeting<'a>) {
        for path in paths {
            let moves = self.moves(&path.names, meeting);
            path.moves.get_or_init(|| moves);
        }
    }

    /// One of two values. Only the chosen one is computed.
    pub(super) fn choose(
        &mut self,
        condition: &Term,
        mut side: impl FnMut(&mut Self, bool) -> Checked<Term>,
    ) -> Checked<Term> {
        let condition = match self.condition(condition)? {
            Term::Const(constant) => return side(self, constant.is_true()),
            condition => self.operand(&condition)?.local,
        };
        let [(mut then, a), (mut otherwise, b)] = [true, false].map(|taken| self.nested(|this| side(this, taken)));
        let (Some(a), Some(b)) = (self.recover(a), self.recover(b)) else { return Err(Failure::Reported) };
        let mut keep = |_: &mut Self, _, origin| origin;
        let result = self.join(RESULT, &[&a, &b], Joining::Values, &mut keep);
        let result = result.map_err(|reason| self.error(format!("this is {reason}")))?;
        let meeting = Meeting { names: Names::unit(RESULT, Binding::new(result.clone())), joined: vec![RESULT] };
        then.extend(self.moves(&Names::unit(RESULT, Binding::new(a)), &meeting));
        otherwise.extend(self.moves(&Names::unit(RESULT, Binding::new(b)), &meeting));
        self.push(StmtKind::If { condition, then, otherwise, joined: result.locals() });
        Ok(result)
    }
}
