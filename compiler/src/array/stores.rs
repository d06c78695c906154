//! Within straight code, gives a load the value that was just stored or loaded there, and drops a store that the next
//! one covers. Joined maps leave many of both.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nest::{is_same, may_meet};
use crate::ir::*;

/// How many elements are remembered, so that a long body does not cost its square.
const MEMORY: usize = 32;

pub(super) fn shortcut(function: &Function) -> Option<Function> {
    let mut found = Shortcuts::default();
    function.body.walk(&mut |stmt| stmt.regions().for_each(|region| found.survey(function, region)));
    (!found.loads.is_empty() || !found.covered.is_empty()).then(|| Cutter { r: Rewriter::new(function), found }.run())
}

#[derive(Default)]
struct Shortcuts {
    /// The value that each of these loads would find.
    loads: FxHashMap<Value, Value>,
    covered: FxHashSet<*const Stmt>,
}

/// An element whose value is known.
struct Recent<'a> {
    at: &'a Access,
    value: Value,
    /// The store that put it there, unless something may have read it since.
    unread: Option<&'a Stmt>,
}

impl Shortcuts {
    fn survey(&mut self, function: &Function, region: &Region) {
        let mut recent = Vec::<Recent<'_>>::new();
        for stmt in &region.stmts {
            recent.drain(..recent.len().saturating_sub(MEMORY));
            match stmt {
                Stmt::Store(value, at) => {
                    let covered = recent.iter().find(|it| is_same(it.at, at)).and_then(|it| it.unread);
                    self.covered.extend(covered.map(std::ptr::from_ref));
                    recent.retain(|it| !may_meet(function, it.at, at));
                    recent.push(Recent { at, value: *value, unread: Some(stmt) });
                }
                Stmt::Load(value, at) => match recent.iter().find(|it| is_same(it.at, at)) {
                    Some(it) => _ = self.loads.insert(*value, it.value),
                    None => {
                        recent
                            .iter_mut()
                            .for_each(|it| it.unread = it.unread.filter(|_| !may_meet(function, it.at, at)));
                        recent.extend((!at.frozen).then_some(Recent { at, value: *value, unread: None }));
                    }
                },
                _ if stmt.contains(&|stmt| stmt.writes() || matches!(stmt, Stmt::Load(..))) => recent.clear(),
                _ => {}
            }
        }
    }
}

struct Cutter<'a> {
    r: Rewriter<'a>,
    found: Shortcuts,
}

builds!(Cutter<'_>);

impl<'a> Rewrite<'a> for Cutter<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Load(value, _) if let Some(&stored) = self.found.loads.get(value) => {
                let stored = self.r.get(stored);
                self.r.set(*value, stored);
            }
            _ if self.found.covered.contains(&std::ptr::from_ref(stmt)) => {}
            _ => self.copy(stmt),
        }
    }
}
