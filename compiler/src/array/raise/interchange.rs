//! Moves a sequential loop inside the map that it repeats, if it keeps to the same elements: `for k: for j: c[j] += ...`
//! is a sum for each `j`. The schedule may well go along the rows again.

use super::rebuild;
use crate::array::nest::{Step, Written, sole_nested, touches};
use crate::ir::*;
use crate::optimise::Divergence;

pub(super) fn interchange(function: &Function) -> Option<Function> {
    rebuild(
        function,
        |it| repeated_map(function, it),
        |this, outer, &(before, map)| {
            let [outer_range, map_range] = [outer, map].map(|it| (this.r.get(it.start), this.r.get(it.end)));
            this.each(map_range, map.kind.clone(), |this, index| {
                this.each(outer_range, outer.kind.clone(), |this, turn| {
                    this.r.set(outer.index(), turn);
                    this.statements(before);
                    this.iteration(map, index, &[]);
                })
            });
        },
    )
}

/// The map, and the statements before it.
fn repeated_map<'a>(function: &Function, it: &'a For) -> Option<(&'a [Stmt], &'a For)> {
    let step = Step { region: &it.body, position: sole_nested(&it.body)? };
    let map = step.as_loop().filter(|map| map.kind.is_map() && it.kind.construct == Construct::Sequential)?;
    if !it.inits.is_empty() || step.after().iter().any(Stmt::has_effect) {
        return None;
    }
    let (written, own) = (Written::by(function, &it.body.stmts), it.body.definitions());
    let can_repeat = |stmt: &Stmt| match stmt {
        Stmt::Load(_, at) => !written.reaches(function, at),
        _ => matches!(stmt, Stmt::Let(_) | Stmt::Check(_)),
    };
    if !step.before().iter().all(can_repeat) || own.contains(&map.start) || own.contains(&map.end) {
        return None;
    }
    let divergence = Divergence::of(function, it);
    let shared = touches(&map.body.stmts).into_iter().filter(|touch| !divergence.is_private(touch.at.base));
    let places = Vec::from_iter(shared.filter(|touch| written.reaches(function, touch.at)).map(|touch| touch.at));
    let stays = |at: &&Access| !divergence.varies(at.base) && !divergence.varies(at.offset);
    (!places.is_empty() && places.iter().all(stays)).then_some((step.before(), map))
}
