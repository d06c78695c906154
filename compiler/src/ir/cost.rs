//! What operations cost. Every estimate in the compiler starts from here, and from the facts in `target.rs`.
//!
//! The unit is a *slot*: the time in which a core starts one simple operation, on a scalar or on a register of lanes.

use super::*;

/// What a loop's length counts as, where nothing says.
pub(crate) const TYPICAL_LENGTH: u32 = 32;

impl Op {
    pub fn slots(&self) -> u32 {
        match self {
            Op::Bitcast | Op::Stride(_) | Op::Fits(_) | Op::Index | Op::View => 0,
            Op::Unary(Unary::Sqrt) | Op::Binary(Binary::Div | Binary::Mod | Binary::Quotient) => 5,
            Op::Apply(routine) => routine.cost,
            Op::Mark(mark) => u32::from(*mark == Mark::Product),
            _ => 1,
        }
    }

    /// The cycles until its result is ready.
    pub fn latency(&self, scalar: Scalar) -> u32 {
        match self {
            Op::Binary(Binary::Mul) if scalar.is_integer() => 3,
            _ if scalar.is_float() => FLOAT_LATENCY * self.slots(),
            _ => self.slots(),
        }
    }
}

/// The cycles of a float addition, product or multiply-add.
pub(crate) const FLOAT_LATENCY: u32 = 4;

impl Function {
    /// The slots of a statement, without those of its regions.
    pub(crate) fn cost(&self, stmt: &Stmt) -> u32 {
        match stmt {
            // Before AVX-512, no lanes convert between floats and 64-bit integers.
            &Stmt::Let(value)
                if let (Op::Convert, &[from]) = self.def(value)
                    && let [from, to] = [from, value].map(|it| self.ty(it).scalar)
                    && from.is_float() != to.is_float()
                    && [from, to].iter().any(|it| it.is_integer() && it.size() == 8) =>
            {
                5
            }
            Stmt::Let(value) => self.def(*value).0.slots(),
            _ => 1,
        }
    }

    /// The slots of every statement of a region, each counted once. It stands for the size of its code.
    pub(crate) fn static_cost(&self, region: &Region) -> u32 {
        let mut total = 0u32;
        region.walk(&mut |stmt| total = total.saturating_add(self.cost(stmt)));
        total
    }

    /// How many iterations a loop has, if that is a constant.
    pub(crate) fn trips(&self, it: &For) -> Option<i128> {
        let length = self.integer(it.end)? - self.integer(it.start)?;
        Some((length.max(1) - 1) / i128::from(it.step) + 1)
    }

    /// The slots of one run of a region, given what each statement takes and how often each loop turns.
    pub(crate) fn work(&self, region: &Region, slots: &impl Fn(&Stmt) -> u32, turns: &impl Fn(&Stmt) -> f64) -> f64 {
        let work = |stmt: &Stmt| {
            let inner: f64 = stmt.regions().map(|inner| self.work(inner, slots, turns)).sum();
            f64::from(slots(stmt)) + inner * if stmt.is_loop() { turns(stmt) } else { 1.0 }
        };
        region.stmts.iter().filter(|stmt| !stmt.is_slow_path()).map(work).sum()
    }

    pub(crate) fn typical_turns(&self, stmt: &Stmt) -> f64 {
        let trips = if let Stmt::For(it) = stmt { self.trips(it) } else { None };
        trips.map_or(TYPICAL_LENGTH.into(), |trips| trips as f64)
    }

    pub(crate) fn typical_work(&self, region: &Region) -> f64 {
        self.work(region, &|stmt| self.cost(stmt), &|stmt| self.typical_turns(stmt))
    }

    /// The cycles from a loop's carried values to their next ones, which no number of idle units can shorten.
    pub(crate) fn recurrence(&self, it: &For) -> u32 {
        let mut ready: rustc_hash::FxHashMap<Value, u32> = it.carried().iter().map(|&value| (value, 0)).collect();
        for stmt in &it.body.stmts {
            let Some(start) = stmt.operands(self).iter().filter_map(|operand| ready.get(operand)).copied().max() else {
                continue;
            };
            let cycles = match stmt {
                Stmt::Let(value) => self.def(*value).0.latency(self.ty(*value).scalar),
                _ => FLOAT_LATENCY,
            };
            ready.extend(stmt.results().iter().map(|&result| (result, start.saturating_add(cycles))));
        }
        it.body.yields.iter().filter_map(|next| ready.get(next)).copied().max().unwrap_or(0)
    }
}

impl Stmt {
    /// A branch in which the prelude iterates for rare arguments, as `sin` does for a huge angle.
    pub fn is_slow_path(&self) -> bool {
        let Stmt::If(If { then, otherwise, .. }) = self else { return false };
        let is_brief = |stmt: &Stmt| matches!(stmt, Stmt::While(it) if it.kind.turns == Turns::Few);
        otherwise.stmts.is_empty()
            && then.contains(&is_brief)
            && !then.contains(&|stmt| stmt.has_effect() || (stmt.is_loop() && !is_brief(stmt)))
    }
}
