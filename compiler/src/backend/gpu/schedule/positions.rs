//! Deals the outer positions out to the teams, and finds each argument at a position.

use kernelrt::spec::Shader;

use super::team::Axis;
use super::{Place, Product, Scheduler, Team, divide};
use crate::ir::*;

/// A body that costs no more than this waits on memory, so an invocation loads for several positions at once.
const LIGHT_BODY: u32 = 40;
const LOADS_IN_FLIGHT: u32 = 4;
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
            this.go_to(position);
            let zero = this.r.b.int(0);
            this.iteration(it, zero, &[])
        };
        if self.team == Team::Grid {
            self.stop_if_failed();
            visit(self, worker, &[]);
        } else {
            let b = &mut self.r.b;
            let has_room = if with_room == workers { b.bool(true) } else { b.compare(Compare::Lt, worker, with_room) };
            self.when(has_room, &[], |this| match this.team {
                Team::Invocation => {
                    let (mut first, mut run) = (worker, 1);
                    if this.is_light(it) {
                        first = this.stream(it, (first, count, with_room), has_one_axis);
                        this.batch = LOADS_IN_FLIGHT;
                    } else if this.interface.signature.dimensions.iter().all(|dimension| dimension.size.is_some()) {
                        run = this.survey.run_length(it);
                        this.batch = run;
                    }
                    this.deal_runs(it, (first, count, with_room), run, visit)
                }
                _ => this.deal(it, (worker, count, with_room), visit),
            });
        }
        self.origins.clear();
    }

    fn positions_in_tiles(&mut self, it: &'a For, count: Value) {
        let nest = self.survey.nest(it);
        let product = Product::of(self.survey, &nest).expect("only a product has such a team");
        let axes = [Axis { index: it.index(), start: self.r.b.int(0), length: count }, self.axes(&nest[1..]).0[0]];
        self.tiles(&nest, &product, &axes, (self.place.group, self.place.groups));
        self.origins.clear();
    }

    /// The number of positions, and whether they lie along one axis.
    fn outer_shape(&mut self) -> (Value, Value) {
        let b = &mut self.r.b;
        let count = self.parameters[1..Shader::OUTER_RANK].iter().fold(self.parameters[0], |all, &n| b.mul(all, n));
        (count, b.compare(Compare::Eq, count, self.parameters[LAST_AXIS]))
    }

    /// Makes a position the one that accesses are at.
    pub(super) fn go_to(&mut self, position: Value) {
        let (_, has_one_axis) = self.outer_shape();
        self.origins = self.origins_at(position, has_one_axis);
    }

    fn is_light(&self, it: &For) -> bool {
        let is_obstacle = |stmt: &Stmt| stmt.is_loop() || matches!(stmt, Stmt::Scratch { .. });
        self.r.old.static_cost(&it.body) <= LIGHT_BODY
            && !it.body.contains(&is_obstacle)
            && self.survey.run_length(it) == 1
    }

    /// The fast path for one outer axis. It gives the first position that it left.
    fn stream(&mut self, it: &'a For, (first, count, stride): (Value, Value, Value), has_one_axis: Value) -> Value {
        let nth = |b: &mut Builder, position, n: u32| {
            let distance = b.with_constant(Binary::Mul, stride, n);
            b.add(position, distance)
        };
        let test = |this: &mut Self, position: &[Value]| {
            let last = nth(&mut this.r.b, position[0], LOADS_IN_FLIGHT - 1);
            let is_inside = this.r.b.compare(Compare::Lt, last, count);
            this.r.b.and(has_one_axis, is_inside)
        };
        let only_reads = |stmt: &&Stmt| matches!(stmt, Stmt::Let(_) | Stmt::Load(_, Access { frozen: true, .. }));
        let reads = it.body.stmts.iter().take_while(only_reads).count();
        self.while_loop(it.kind.span, &[first], test, |this, position| {
            // The second time, the builder finds those loads already made.
            for stmts in [&it.body.stmts[..reads], &it.body.stmts] {
                for n in 0..LOADS_IN_FLIGHT {
                    let (position, yes) = (nth(&mut this.r.b, position[0], n), this.r.b.bool(true));
                    this.origins = this.origins_at(position, yes);
                    let zero = this.r.b.int(0);
                    this.r.set(it.index(), zero);
                    stmts.iter().for_each(|stmt| this.stmt(stmt));
                }
            }
            [nth(&mut this.r.b, position[0], LOADS_IN_FLIGHT)][..].into()
        })[0]
    }

    fn origins_at(&mut self, position: Value, has_one_axis: Value) -> Values {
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
