//! Whether a carried value only gathers terms, as `total += x[i]` does.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// How many operations may lie between a total and its next value.
const DEPTH: u32 = 16;

pub(super) struct Gathering {
    pub op: Binary,
    /// Nothing else in the loop looks at the total's next value.
    pub is_alone: bool,
    /// It takes one term, perhaps under a select.
    pub is_direct: bool,
}

impl Gathering {
    /// Of a loop's `n`th carried value. `uses` has the count for each value.
    pub fn of(function: &Function, it: &For, n: usize, uses: &[u32]) -> Option<Gathering> {
        let (total, next, mut joins) = (it.carried()[n], it.body.yields[n], FxHashMap::default());
        it.body.walk(&mut |stmt| {
            let Stmt::If(it) = stmt else { return };
            let sides = it.then.yields.iter().zip(&it.otherwise.yields);
            joins.extend(it.results.iter().zip(sides).map(|(&result, (&a, &b))| (result, [a, b])));
        });
        let mut path = Path { function, total, joins, sources: FxHashMap::default(), ops: Vec::new() };
        path.reaches(next, DEPTH).then_some(())?;
        // If a partial total has another use, a term may depend on it.
        let mut seen = FxHashMap::from_iter([(next, 1)]);
        let mut waiting = vec![next];
        while let Some(value) = waiting.pop() {
            for &source in path.sources.get(&value).into_iter().flatten().flatten() {
                let count = seen.entry(source).or_default();
                *count += 1;
                waiting.extend((*count == 1).then_some(source));
            }
        }
        let ops = Vec::from_iter(path.ops.iter().filter(|op| seen.contains_key(&op.0)));
        let &&(update, op) = ops.first().filter(|first| ops.iter().all(|op| op.1 == first.1))?;
        let is_direct = ops.len() == 1 && !seen.keys().any(|value| path.joins.contains_key(value));
        let is_private = |value: &Value| uses[value.index()] == seen[value];
        let is_hidden = |value: &Value| is_private(value) || is_direct && [update, next].contains(value);
        seen.keys().all(is_hidden).then(|| Gathering { op, is_alone: seen.keys().all(is_private), is_direct })
    }
}

/// The way from a value back to a total.
struct Path<'a> {
    function: &'a Function,
    total: Value,
    /// What each side of a branch gives for a result.
    joins: FxHashMap<Value, [Value; 2]>,
    /// For each value that was tried, the partial totals that it comes from, if it is one.
    sources: FxHashMap<Value, Option<Values>>,
    ops: Vec<(Value, Binary)>,
}

impl Path<'_> {
    fn reaches(&mut self, value: Value, depth: u32) -> bool {
        if value <= self.total || depth == 0 {
            return value == self.total;
        }
        if !self.sources.contains_key(&value) {
            let sources = self.step(value, depth - 1);
            self.sources.insert(value, sources);
        }
        self.sources[&value].is_some()
    }

    fn step(&mut self, value: Value, depth: u32) -> Option<Values> {
        let (op, candidates) = match self.function.def(value) {
            (Op::Select, &[_, a, b]) => return self.both([a, b], depth),
            (Op::Opaque, _) => return self.both(*self.joins.get(&value)?, depth),
            (Op::Binary(Binary::Sub), args) => (Binary::Add, &args[..1]),
            (Op::MulAdd, args) => (Binary::Add, &args[2..]),
            (&Op::Binary(op), args) if op.is_exact_on(Scalar::I64) => (op, args),
            _ => return None,
        };
        let &source = candidates.iter().find(|&&candidate| self.reaches(candidate, depth))?;
        self.ops.push((value, op));
        Some([source][..].into())
    }

    fn both(&mut self, sides: [Value; 2], depth: u32) -> Option<Values> {
        sides.iter().all(|&side| self.reaches(side, depth)).then(|| sides[..].into())
    }
}
