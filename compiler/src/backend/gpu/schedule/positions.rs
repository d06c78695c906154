//! Deals the outer positions out to the teams, and finds each argument at a position.

use kernelrt::spec::Shader;

use super::super::memory::Dispatch;
use super::team::Axis;
use super::{Place, Product, Scheduler, Team, divide};
use crate::ir::*;

const LAST_AXIS: usize = Shader::OUTER_RANK - 1;

impl<'a> Scheduler<'a, '_, '_> {
    pub(super) fn positions(&mut self, it: &'a For) {
        let (Place { lane, lanes, group, groups, .. }, (count, has_one_axis)) = (self.place, self.outer_shape());
        let b = &mut self.r.b;
        let (worker, workers) = match self.team {
            Team::Invocation => {
                let first = b.mul(group, lanes);
                (b.add(first, lane), b.mul(groups, lanes))
            }
            Team::Workgroup => (group, groups),
            Team::Tiles => return self.positions_in_tiles(it, count),
            Team::Rows => return self.positions_by_rows(it, count),
            Team::Grid => {
                self.place.ranks = b.binary(Binary::Quotient, groups, count);
                let position;
                (position, self.place.rank) = divide(b, group, self.place.ranks);
                (position, count)
            }
        };
        let with_room = self.reserve_scratch(worker, workers, count, it.kind.span);
        for (value, name) in [
            (count, "positions"),
            (has_one_axis, "has_one_axis"),
            (worker, "worker"),
            (workers, "workers"),
            (with_room, "workers_with_room"),
            (self.place.rank, "rank"),
            (self.place.ranks, "ranks"),
        ] {
            self.name(value, name);
        }
        let visit = |this: &mut Self, position: Value, _: &[Value]| {
            let origins = this.origins_at(position);
            this.visit_position(it, &origins)
        };
        if self.team == Team::Grid {
            let is_later = self.r.b.compare_to(Compare::Ne, self.dispatch(Dispatch::Pass), 0);
            self.only_if(is_later, Self::stop_if_failed);
            visit(self, worker, &[]);
        } else {
            let b = &mut self.r.b;
            let has_room = if with_room == workers { b.bool(true) } else { b.compare(Compare::Lt, worker, with_room) };
            let items = (worker, count, with_room);
            let has_fixed_cores = self.interface.signature.dimensions.iter().all(|dimension| dimension.size.is_some());
            self.when(has_room, &[], |this| match this.team {
                Team::Invocation if has_fixed_cores || !it.body.contains(&Stmt::is_loop) => {
                    this.batch = this.survey.runs_in_batch(&[it]) * this.survey.run_length(it);
                    this.deal_alone(&[it], items, Self::origins_at, |this, origins, _| this.visit_position(it, origins))
                }
                Team::Invocation => this.deal_runs(it, items, 1, visit),
                _ => this.deal(it, items, visit),
            });
        }
        self.origins.clear();
    }

    fn positions_in_tiles(&mut self, it: &'a For, count: Value) {
        let nest = self.survey.nest(it);
        let product = Product::of(self.survey, &nest, true).expect("only a product has such a team");
        let axes = [Axis { index: it.index(), start: self.r.b.int(0), length: count }, self.axes(&nest[1..]).0[0]];
        self.tiles(&nest, &product, &axes, (self.place.group, self.place.groups));
        self.origins.clear();
    }

    fn positions_by_rows(&mut self, it: &'a For, count: Value) {
        let rows = self.survey.rows().expect("only rows have such a team");
        let (Place { group, groups, .. }, (axes, each)) = (self.place, self.axes(&rows.nest));
        let items = (group, self.r.b.mul(count, each), groups);
        self.with_team(Team::Workgroup, |this| {
            this.deal(it, items, |this, item, _| {
                let (position, row) = divide(&mut this.r.b, item, each);
                let origins = this.origins_at(position);
                this.pin(&axes, row);
                this.visit_position(it, &origins)
            })
        });
        self.origins.clear();
    }

    fn visit_position(&mut self, it: &'a For, origins: &[Value]) -> Values {
        self.origins = origins.into();
        let zero = self.r.b.int(0);
        self.iteration(it, zero, &[])
    }

    /// The number of positions, and whether they lie along one axis.
    fn outer_shape(&mut self) -> (Value, Value) {
        let b = &mut self.r.b;
        let count = self.parameters[1..Shader::OUTER_RANK].iter().fold(self.parameters[0], |all, &n| b.mul(all, n));
        (count, b.compare(Compare::Eq, count, self.parameters[LAST_AXIS]))
    }

    /// Makes a position the one that accesses are at.
    pub(super) fn go_to(&mut self, position: Value) {
        self.origins = self.origins_at(position);
    }

    fn origins_at(&mut self, position: Value) -> Values {
        let (_, has_one_axis) = self.outer_shape();
        let (interface, parameters) = (&*self.interface, &self.parameters);
        let origins = self.r.b.either(has_one_axis, false, |b, has_one_axis| {
            let (mut indices, mut rest) = (Vec::new(), position);
            for axis in (1..=LAST_AXIS).rev().filter(|_| !has_one_axis) {
                let index;
                (rest, index) = divide(b, rest, parameters[axis]);
                indices.push((axis, index));
            }
            indices.push((if has_one_axis { LAST_AXIS } else { 0 }, rest));
            let origin = |n: usize| {
                let words = &parameters[interface.offset(n)..];
                let moving = indices.iter().filter(|_| interface.signature.arguments[n].outer);
                moving.fold(words[0], |origin, &(axis, index)| {
                    let distance = b.mul(index, words[1 + axis]);
                    b.add(origin, distance)
                })
            };
            (0..interface.dtypes.len()).map(origin).collect()
        });
        self.name(position, "position");
        for (n, &origin) in origins.iter().enumerate() {
            self.name(origin, &format!("{}_origin", self.interface.name(n)));
        }
        origins
    }
}
