//! Lets a caller stop a long call. A function counts its operations against some fuel, and polls its context when that
//! runs out. The count is a generous estimate, which keeps it out of the loops where it would show.

use std::mem::offset_of;

use kernelrt::abi::{Context, INTERRUPTED};

use super::frame::{Framer, read, write};
use crate::ir::*;

/// The operations that a loop may run unpaid. The loop around it pays for that many.
const STRETCH: i64 = 1 << 14;

/// What a `while` of few turns counts as.
const FEW_TURNS: i64 = 64;

/// How a `for` pays for its turns.
#[derive(Clone, Copy)]
enum Pace {
    /// Not at all, as it takes at most this many operations.
    Short(i64),
    /// After every so many, so that a light loop has no more to do in a turn.
    Stretches(i64),
    /// This much for each.
    Turns(i64),
}

fn pace(function: &Function, it: &For) -> Pace {
    // The runtime knows what an outer position then costs, and hands them over in pieces.
    if it.kind.is_outer && !it.body.contains(&|stmt| matches!(stmt, Stmt::For(_))) {
        return Pace::Short(0);
    }
    let turn = unpaid(function, &it.body);
    let length = Linear::wrapping(function, it.end).minus(&Linear::wrapping(function, it.start));
    let most_turns = upper_bound(function, &length)
        .or(it.kind.longest.map(i128::from))
        .map(|length| (length.max(1) - 1) / i128::from(it.step) + 1);
    match most_turns.and_then(|turns| i64::try_from(turns).ok()?.checked_mul(turn)) {
        Some(total @ ..=STRETCH) => Pace::Short(total),
        _ if turn > STRETCH / 16 => Pace::Turns(turn),
        _ => Pace::Stretches(STRETCH / turn),
    }
}

/// Knows a constant, the length of a block, and what is left after whole blocks.
fn upper_bound(function: &Function, length: &Linear) -> Option<i128> {
    let remainder = |&(part, _): &(Value, i128)| {
        let (Op::Binary(Binary::And), &[all, mask]) = function.def(part) else { return None };
        let rest = Linear::wrapping(function, all).minus(&Linear::atom(part));
        function.integer(mask).filter(|&mask| mask < 0 && rest == *length).map(|mask| !mask)
    };
    let limit = match length.terms[..] {
        [] => Some(0),
        [(part, 1)] => match function.def(part) {
            (Op::Binary(Binary::Min | Binary::And), &[_, limit]) => function.integer(limit),
            // A minimum, on a target that has none.
            (Op::Select, &[test, x, limit]) if function.def(test) == (&Op::Compare(Compare::Lt), &[x, limit]) => {
                function.integer(limit)
            }
            _ => None,
        },
        _ => return length.terms.iter().find_map(remainder),
    };
    limit.filter(|&limit| limit >= 0).map(|limit| limit + length.constant)
}

/// The most operations in one run of a region that no loop inside it pays for.
fn unpaid(function: &Function, region: &Region) -> i64 {
    let cost = |stmt: &Stmt| match stmt {
        Stmt::If(it) => 1 + unpaid(function, &it.then).max(unpaid(function, &it.otherwise)),
        Stmt::For(it) => match pace(function, it) {
            Pace::Short(total) => total,
            Pace::Stretches(_) => STRETCH,
            Pace::Turns(_) => 0,
        },
        Stmt::While(it) if it.kind.turns == Turns::Few => {
            FEW_TURNS.saturating_mul(unpaid(function, &it.test) + unpaid(function, &it.body)).min(1 << 32)
        }
        _ => function.cost(stmt).into(),
    };
    1 + region.stmts.iter().map(cost).sum::<i64>()
}

impl<'a> Framer<'a, '_> {
    /// Takes the context's fuel, if a loop in the function will use it. With no context, or one from before there
    /// was fuel, it has more than it could ever burn.
    pub(super) fn take_fuel(&mut self, body: &Region) {
        let pays = |stmt: &Stmt| match stmt {
            Stmt::For(it) => !matches!(pace(self.r.old, it), Pace::Short(_)),
            Stmt::While(it) => it.kind.turns != Turns::Few,
            _ => false,
        };
        if self.target.is_wasm() || !body.contains(&pays) {
            return;
        }
        let (context, b) = (self.context, &mut self.r.b);
        let (exists, endless) = (b.convert(context, Scalar::Bool), [b.int(i64::MAX)]);
        let fuel = b.when(exists, &endless, |b| {
            let (size, before) = (read(b, context, offset_of!(Context, size)), b.int(offset_of!(Context, fuel) as i64));
            let has_fuel = b.compare(Compare::Lt, before, size);
            b.when(has_fuel, &endless, |b| [read(b, context, offset_of!(Context, fuel))][..].into())
        });
        let tank = b.stack(8);
        write(b, tank, 0, fuel[0]);
        self.tank = Some(tank);
    }

    /// Copies a loop, and has it pay for its turns.
    pub(super) fn paying_loop(&mut self, stmt: &'a Stmt, tank: Value) {
        let old = self.r.old;
        match stmt {
            Stmt::While(it) if it.kind.turns == Turns::Few => self.copy(stmt),
            Stmt::While(it) => {
                let turn = unpaid(old, &it.test) + unpaid(old, &it.body);
                self.copy_while(it, |_| {}, |this, _| this.pay(tank, turn));
            }
            Stmt::For(it) => match pace(old, it) {
                Pace::Short(_) => self.copy(stmt),
                Pace::Stretches(turns) => self.in_stretches(it, turns * it.step, tank),
                Pace::Turns(turn) => self.copy_for(it, |this, _| this.pay(tank, turn)),
            },
            _ => unreachable!("it is a loop"),
        }
    }

    fn in_stretches(&mut self, it: &'a For, length: i64, tank: Value) {
        let (start, end, inits) = (self.r.get(it.start), self.r.get(it.end), self.r.get_all(&it.inits));
        let (outer, inner) = (LoopKind::pieces(it.kind.span), self.r.kind(&it.kind));
        let results = self.for_nonempty((start, end, length), outer, &inits, |this, first, carried| {
            let whole = this.r.b.with_constant(Binary::Add, first, length);
            let has_more = this.r.b.compare(Compare::Lt, whole, end);
            let stop = this.r.b.select(has_more, whole, end);
            let next = this.for_nonempty((first, stop, it.step), inner, carried, |this, index, carried| {
                this.iteration(it, index, carried)
            });
            this.rarely(has_more, |this| this.pay(tank, STRETCH));
            next
        });
        self.r.set_all(&it.results, &results);
    }

    fn pay(&mut self, tank: Value, operations: i64) {
        let b = &mut self.r.b;
        let fuel = read(b, tank, 0);
        let left = b.with_constant(Binary::Sub, fuel, operations);
        write(b, tank, 0, left);
        let is_empty = b.compare_to(Compare::Lt, left, 0);
        self.rarely(is_empty, |this| {
            let (context, b) = (this.context, &mut this.r.b);
            let poll = read(b, context, offset_of!(Context, poll));
            b.call(Scalar::I32, Callee::Poll, &[poll, context]);
            let fuel = read(b, context, offset_of!(Context, fuel));
            write(b, tank, 0, fuel);
            let (is_refused, status) =
                (b.compare_to(Compare::Lt, fuel, 0), b.constant(Scalar::I32, (INTERRUPTED as u32).into()));
            this.rarely(is_refused, |this| this.leave(status));
        });
    }
}
