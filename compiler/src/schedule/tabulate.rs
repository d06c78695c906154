//! Computes once, before a nest, the costly values that depend on an inner loop's index and on no loop around it, as
//! `cos(angles[k])` does in a loop over pixels.

use rustc_hash::{FxHashMap, FxHashSet};

use super::ahead::WORTHWHILE;
use crate::array::nest::{inside, touches};
use crate::ir::*;
use crate::policy::{Chooser, Optimisation};
use crate::remark::Decision;
use crate::stack::deeper;

/// How many loops and guards lie between a table and its use, so that a deep nest does not cost its square.
const REACH: usize = 8;

struct Table<'a> {
    along: &'a For,
    /// The conditions under which that loop runs.
    guards: Values,
    /// The statements of its body that depend on nothing else in the nest.
    stmts: Vec<&'a Stmt>,
    kept: Values,
}

pub(super) fn tabulate(function: &Function) -> Option<Function> {
    let (mut tables, mut served, chooser) = (FxHashMap::default(), FxHashSet::default(), Chooser::of(function));
    for nest in function.body.for_loops() {
        let is_plain = !nest.kind.is_outer && !nest.kind.is_of_pieces && nest.kind.version == Version::Main;
        if is_plain && nest.body.contains(&Stmt::is_loop) && nest.body.nesting() <= REACH {
            let mut found = Vec::new();
            find(function, &nest.body, &nest.body.definitions(), &[], &mut found);
            found.retain(|table| chooser.wants(Optimisation::Tabulated, true) && served.insert(table.along.index()));
            tables.extend((!found.is_empty()).then_some((nest.index(), found)));
        }
    }
    let (r, arrays) = (Rewriter::new(function), FxHashMap::default());
    (!tables.is_empty()).then(|| Tabulator { r, tables: &tables, arrays }.run())
}

/// `own` is what the nest defines.
fn find<'a>(
    function: &Function,
    region: &'a Region,
    own: &FxHashSet<Value>,
    guards: &[Value],
    found: &mut Vec<Table<'a>>,
) {
    // A later load may be safe only because of a check.
    for stmt in region.stmts.iter().take_while(|stmt| !matches!(stmt, Stmt::Check(_))) {
        let is_steady = || stmt.controls(function).iter().all(|control| !own.contains(control));
        let Some(inner) = inside(stmt).filter(|_| is_steady()) else { continue };
        let mut guards = Values::from(guards);
        match stmt {
            Stmt::If(it) => guards.push(it.condition),
            Stmt::For(it) => found.extend(Table::of(function, it, own, &guards)),
            _ => {}
        }
        deeper(|| find(function, inner, own, &guards, found));
    }
}

impl<'a> Table<'a> {
    fn of(function: &Function, along: &'a For, own: &FxHashSet<Value>, guards: &[Value]) -> Option<Table<'a>> {
        // The slots behind each value that a table can have.
        let (mut costs, mut stmts) = (FxHashMap::from_iter([(along.index(), 0u32)]), Vec::new());
        let (mut used, mut is_guarded) = (along.body.yields.to_vec(), false);
        for stmt in &along.body.stmts {
            let inputs = function.inputs(stmt);
            let can_move =
                matches!(stmt, Stmt::Let(_)) || matches!(stmt, Stmt::Load(_, at) if at.frozen && !is_guarded);
            if can_move && inputs.iter().all(|input| costs.contains_key(input) || !own.contains(input)) {
                let is_data = function.ty(stmt.results()[0]).scalar != Scalar::I64;
                let cost =
                    inputs.iter().filter_map(|input| costs.get(input)).fold(0, |all, &it| it.saturating_add(all));
                costs.insert(stmt.results()[0], cost.saturating_add(function.cost(stmt) * u32::from(is_data)));
                stmts.push(stmt);
            } else {
                is_guarded |= matches!(stmt, Stmt::Check(_));
                used.extend(inputs);
            }
        }
        let is_number = |value: &Value| !matches!(function.def(*value).0, Op::View | Op::Index);
        let mut kept = Values::from_iter(used.into_iter().filter(is_number));
        kept.retain(|value| costs.get(value).is_some_and(|&cost| cost >= WORTHWHILE));
        kept.sort_unstable();
        kept.dedup();
        // A table is then no longer than some array that exists.
        let is_bounded =
            || touches(&along.body.stmts).iter().any(|it| function.indices(it.at).contains(&along.index()));
        (!kept.is_empty() && along.step == 1 && is_bounded()).then(|| Table {
            along,
            guards: guards.into(),
            stmts,
            kept,
        })
    }
}

struct Tabulator<'a> {
    r: Rewriter<'a>,
    /// By the index of the loop that they come before.
    tables: &'a FxHashMap<Value, Vec<Table<'a>>>,
    /// For each kept value, its array and its loop.
    arrays: FxHashMap<Value, (Value, &'a For)>,
}

builds!(Tabulator<'_>);

impl<'a> Rewrite<'a> for Tabulator<'a> {
    fn stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Let(value) | Stmt::Load(value, _) if let Some(&(array, along)) = self.arrays.get(value) => {
                let at = self.position(along);
                let kept = self.r.b.read_frozen(self.r.old.ty(*value).scalar, array, &[at]);
                self.r.set(*value, kept);
            }
            Stmt::For(it) if let Some(tables) = self.tables.get(&it.index()) => {
                tables.iter().for_each(|table| self.fill(table));
                self.copy(stmt);
            }
            _ => self.copy(stmt),
        }
    }
}

impl<'a> Tabulator<'a> {
    fn position(&mut self, along: &For) -> Value {
        let (index, start) = (self.r.get(along.index()), self.r.get(along.start));
        self.r.b.sub(index, start)
    }

    fn fill(&mut self, table: &'a Table<'a>) {
        let (along, function, guards) = (table.along, self.r.old, self.r.get_all(&table.guards));
        let (start, end, b) = (self.r.get(along.start), self.r.get(along.end), &mut self.r.b);
        b.remark(along.kind.span, Decision::Tabulated);
        let (runs, length, zero) = (b.all_of(guards), b.sub(end, start), b.int(0));
        let length = b.select(runs, length, zero);
        let arrays = Values::from_iter(table.kept.iter().map(|&it| b.working_array(function.ty(it).scalar, &[length])));
        self.only_if(runs, |this| {
            this.each((start, end), LoopKind::map(along.kind.span), |this, index| {
                this.r.set(along.index(), index);
                table.stmts.iter().for_each(|stmt| this.statements(std::slice::from_ref(stmt)));
                let (at, values) = (this.position(along), this.r.get_all(&table.kept));
                values.into_iter().zip(&arrays).for_each(|(value, &array)| this.r.b.write(value, array, &[at]));
            })
        });
        self.arrays.extend(table.kept.iter().zip(arrays).map(|(&value, array)| (value, (array, along))));
    }
}
