//! Asks for the memory of a later iteration. Hardware does so only along a page, and a block leaves its rows sooner.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// Prefetches for the loads and stores among `stmts` that are `wanted`, with these values for some loops' indices. Any
/// whose position depends on data is left out, so nothing is read and no index need be in range.
///
/// It leaves the statements' values set for that iteration.
pub(super) fn prefetch<'a>(
    r: &mut Rewriter<'a>,
    stmts: impl IntoIterator<Item = &'a Stmt>,
    indices: &[(&For, Value)],
    wanted: impl Fn(&Access) -> bool,
) {
    indices.iter().for_each(|&(it, index)| r.set(it.index(), index));
    let mut unknown = FxHashSet::<Value>::default();
    for stmt in stmts {
        match stmt {
            Stmt::Let(_) if !stmt.operands(r.old).iter().any(|operand| unknown.contains(operand)) => {
                r.copy(stmt);
                continue;
            }
            Stmt::Load(_, at) | Stmt::Store(_, at)
                if wanted(at) && !unknown.contains(&at.base) && !unknown.contains(&at.offset) =>
            {
                let at = r.access(at);
                r.b.prefetch(at);
            }
            _ => {}
        }
        unknown.extend(stmt.results());
    }
}
