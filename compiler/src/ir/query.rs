//! Questions about functions, regions and statements.

use std::slice::from_ref;

use rustc_hash::FxHashSet;

use super::*;
use crate::stack::deeper;

impl Function {
    pub(crate) fn value_count(&self) -> usize {
        self.values.len()
    }

    /// The values in the order that they were made, but for the first `skipped`.
    pub(crate) fn values_from(&self, skipped: usize) -> impl Iterator<Item = Value> + use<> {
        (skipped as u32..self.values.len() as u32).map(Value)
    }

    pub(crate) fn ty(&self, value: Value) -> Type {
        self.values[value.index()].ty
    }

    /// The operation that gives a value, and its operands.
    pub(crate) fn def(&self, value: Value) -> (&Op, &[Value]) {
        let data = &self.values[value.index()];
        (&data.op, &data.args)
    }

    /// The bits in every lane of a constant.
    pub(crate) fn bits(&self, value: Value) -> Option<u64> {
        match self.def(value).0 {
            Op::Const(bits) => Some(*bits),
            _ => None,
        }
    }

    /// The value of an integer constant.
    pub(crate) fn integer(&self, value: Value) -> Option<i128> {
        let scalar = self.ty(value).scalar;
        self.bits(value).filter(|_| scalar.is_integer()).map(|bits| scalar.integer(bits))
    }

    pub(crate) fn fault(&self, id: FaultId) -> &Fault {
        &self.faults[id.0 as usize]
    }

    /// Where in the user's source a statement comes from. It is never in the prelude.
    pub(crate) fn place(&self, stmt: &Stmt) -> Span {
        match stmt {
            Stmt::Let(result) | Stmt::Load(result, _) | Stmt::Scratch { result, .. } | Stmt::Call { result, .. } => {
                self.places[result.index()]
            }
            Stmt::Local(array) | Stmt::Sort(array, _) => self.places[array.index()],
            Stmt::Store(_, Access { span, .. }) | Stmt::If(If { span, .. }) | Stmt::Parallel(Parallel { span, .. }) => {
                *span
            }
            Stmt::Prefetch(at) => at.span,
            Stmt::Check(check) => self.fault(check.fault).span,
            Stmt::For(it) => it.kind.span,
            Stmt::While(it) => it.kind.span,
            Stmt::Exit(_) => self.span,
        }
    }

    pub fn prints(&self) -> bool {
        self.body.contains(&|stmt| matches!(stmt, Stmt::Call { callee: Callee::Print, .. }))
    }

    /// How often each value is an operand or is yielded.
    pub(crate) fn use_counts(&self) -> Vec<u32> {
        self.use_counts_in(&self.body)
    }

    pub(crate) fn use_counts_in(&self, region: &Region) -> Vec<u32> {
        let mut uses = vec![0; self.value_count()];
        region.yields.iter().for_each(|value| uses[value.index()] += 1);
        region.walk(&mut |stmt| {
            let yields = stmt.regions().flat_map(|region| region.yields.iter().copied());
            stmt.operands(self).into_iter().chain(yields).for_each(|value| uses[value.index()] += 1);
        });
        uses
    }

    /// The values that a region uses and does not define, constants aside, in order of first use.
    pub(crate) fn captures(&self, region: &Region) -> Vec<Value> {
        let mut known: FxHashSet<Value> = region.params.iter().copied().collect();
        let mut used = Vec::new();
        region.walk(&mut |stmt| {
            known.extend(stmt.results());
            used.extend(stmt.operands(self));
            for inner in stmt.regions() {
                known.extend(&inner.params);
                used.extend(&inner.yields);
            }
        });
        used.extend(&region.yields);
        used.retain(|&value| self.bits(value).is_none() && known.insert(value));
        used
    }

    /// What a statement and its regions use and do not define.
    pub(crate) fn inputs(&self, stmt: &Stmt) -> Vec<Value> {
        let own: &[Value] = if let Stmt::While(it) = stmt { &it.test.params } else { &[] };
        let mut inputs = Vec::from_iter(stmt.operands(self).into_iter().filter(|&value| self.bits(value).is_none()));
        let mut inner = FxHashSet::from_iter(own.iter().copied());
        for region in stmt.regions() {
            inputs.extend(self.captures(region).into_iter().filter(|value| !inner.contains(value)));
            // The body of a `while` sees the values of its test.
            inner.extend(region.stmts.iter().flat_map(Stmt::results).filter(|_| stmt.is_loop()));
        }
        inputs
    }
}

impl Region {
    /// Every value that it or a region in it defines.
    pub fn definitions(&self) -> FxHashSet<Value> {
        let mut defined: FxHashSet<Value> = self.params.iter().copied().collect();
        self.walk(&mut |stmt| {
            defined.extend(stmt.results());
            stmt.regions().for_each(|inner| defined.extend(&inner.params));
        });
        defined
    }

    /// Visits every statement, each before those in its regions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        self.stmts.iter().for_each(|stmt| stmt.walk(visit));
    }

    /// The `for` loops at any depth, each before those inside it.
    pub fn for_loops(&self) -> Vec<&For> {
        let mut loops = Vec::new();
        self.walk(&mut |stmt| loops.extend(if let Stmt::For(it) = stmt { Some(it) } else { None }));
        loops
    }

    /// How many regions enclose its deepest statement.
    pub fn nesting(&self) -> usize {
        self.stmts.iter().flat_map(Stmt::regions).map(|inner| 1 + inner.nesting()).max().unwrap_or(0)
    }

    /// Whether a statement at any depth passes a test.
    pub fn contains(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        self.stmts.iter().any(|stmt| stmt.contains(test))
    }
}

impl For {
    /// A copy that takes the first side of each branch whose other side goes by blocks, and the conditions of those, none
    /// of which changes in the loop. Lanes suit only such calls, which have small arrays.
    pub fn without_blocks(&self) -> Option<(For, Values)> {
        fn strip(region: &mut Region, own: &FxHashSet<Value>, conditions: &mut Values) {
            for mut stmt in std::mem::take(&mut region.stmts) {
                stmt.regions_mut().for_each(|inner| deeper(|| strip(inner, own, conditions)));
                match stmt {
                    Stmt::If(it) if chooses_blocks(&it) && !own.contains(&it.condition) => {
                        conditions.push(it.condition);
                        region.stmts.extend(it.then.stmts);
                    }
                    _ => region.stmts.push(stmt),
                }
            }
        }
        fn chooses_blocks(it: &If) -> bool {
            let is_blocks = |stmt: &Stmt| matches!(stmt, Stmt::For(it) if it.kind.is_of_pieces && it.kind.is_map());
            it.results.is_empty() && it.otherwise.contains(&is_blocks)
        }
        self.body.contains(&|stmt| matches!(stmt, Stmt::If(it) if chooses_blocks(it))).then_some(())?;
        let (mut plain, mut conditions) = (self.clone(), Values::new());
        strip(&mut plain.body, &self.body.definitions(), &mut conditions);
        Some((plain, conditions))
    }
}

impl Stmt {
    pub fn results(&self) -> &[Value] {
        match self {
            Stmt::Let(result) | Stmt::Load(result, _) | Stmt::Scratch { result, .. } | Stmt::Call { result, .. } => {
                from_ref(result)
            }
            Stmt::Local(array) => from_ref(array),
            Stmt::If(If { results, .. }) | Stmt::For(For { results, .. }) | Stmt::While(While { results, .. }) => {
                results
            }
            Stmt::Store(..)
            | Stmt::Prefetch(_)
            | Stmt::Check(_)
            | Stmt::Sort(..)
            | Stmt::Parallel(_)
            | Stmt::Exit(_) => &[],
        }
    }

    /// What it reads, apart from what its regions do.
    pub fn operands(&self, function: &Function) -> Values {
        let mut operands = self.controls(function);
        if let Stmt::For(For { inits, .. }) | Stmt::While(While { inits, .. }) = self {
            operands.extend_from_slice(inits);
        }
        operands
    }

    /// Its operands but for the initial values of a loop.
    pub fn controls(&self, function: &Function) -> Values {
        match self {
            Stmt::Let(value) | Stmt::Local(value) => Values::from_slice(function.def(*value).1),
            Stmt::Sort(array, _) => from_ref(array).into(),
            Stmt::Load(_, access) | Stmt::Prefetch(access) => access.operands().collect(),
            Stmt::Store(value, access) => access.operands().chain([*value]).collect(),
            Stmt::Check(check) => check.details.iter().copied().chain([check.ok]).collect(),
            Stmt::Scratch { bytes: value, .. } | Stmt::If(If { condition: value, .. }) | Stmt::Exit(value) => {
                from_ref(value).into()
            }
            Stmt::For(it) => [it.start, it.end].into_iter().chain(it.kind.conditions()).collect(),
            Stmt::While(_) => Values::new(),
            Stmt::Parallel(it) => [it.count, it.cost][..].into(),
            Stmt::Call { args, .. } => args.clone(),
        }
    }

    pub fn regions(&self) -> impl DoubleEndedIterator<Item = &Region> {
        let regions = match self {
            Stmt::If(it) => [Some(&it.then), Some(&it.otherwise)],
            Stmt::While(it) => [Some(&it.test), Some(&it.body)],
            Stmt::For(For { body, .. }) | Stmt::Parallel(Parallel { body, .. }) => [Some(body), None],
            _ => [None, None],
        };
        regions.into_iter().flatten()
    }

    pub fn regions_mut(&mut self) -> impl Iterator<Item = &mut Region> {
        let regions = match self {
            Stmt::If(it) => [Some(&mut it.then), Some(&mut it.otherwise)],
            Stmt::While(it) => [Some(&mut it.test), Some(&mut it.body)],
            Stmt::For(For { body, .. }) | Stmt::Parallel(Parallel { body, .. }) => [Some(body), None],
            _ => [None, None],
        };
        regions.into_iter().flatten()
    }

    /// Whether it matters even when nothing uses its results, whatever its regions hold.
    pub fn has_effect(&self) -> bool {
        match self {
            Stmt::While(it) => it.kind.turns == Turns::Unknown,
            _ => self.writes() || matches!(self, Stmt::Prefetch(_) | Stmt::Check(_) | Stmt::Exit(_)),
        }
    }

    /// Visits it, and every statement in its regions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Stmt)) {
        visit(self);
        self.regions().for_each(|region| region.walk(visit));
    }

    /// Whether it or a statement in its regions passes a test.
    pub fn contains(&self, test: &impl Fn(&Stmt) -> bool) -> bool {
        test(self) || self.regions().any(|region| region.contains(test))
    }

    /// Whether it changes memory or the world outside, whatever its regions hold.
    pub fn writes(&self) -> bool {
        matches!(self, Stmt::Store(..) | Stmt::Sort(..) | Stmt::Call { .. })
    }

    /// Whether it is one step whose outcome its operands alone decide, so that it may be repeated or pass a store.
    pub fn is_stateless(&self) -> bool {
        matches!(self, Stmt::Let(_) | Stmt::Check(_) | Stmt::Load(_, Access { frozen: true, .. }))
    }

    pub fn is_loop(&self) -> bool {
        matches!(self, Stmt::For(_) | Stmt::While(_))
    }
}
