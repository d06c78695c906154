//! Which values of a loop's body differ from one iteration to the next, and how its addresses move.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// Of a record that is moved as whole vectors. With more, the shuffles cost as much as moving each lane by itself.
pub(crate) fn most_fields(field_bytes: u32) -> u32 {
    if field_bytes < 4 { 8 } else { 4 }
}

pub(crate) struct Divergence<'a> {
    function: &'a Function,
    index: Value,
    varying: FxHashSet<Value>,
    /// The addresses of memory of which each iteration has its own. What it holds varies.
    private: FxHashSet<Value>,
    /// The values that take one of several others, with each of those that is no constant.
    flows: FxHashSet<(Value, Value)>,
}

/// How an address moves from one iteration to the next, on data in C order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pattern {
    Same,
    Adjacent,
    /// It is one of so many fields of adjacent records, which are moved as whole vectors and shuffled.
    Record(u32),
    Strided,
    Scattered,
}

impl<'a> Divergence<'a> {
    pub fn of(function: &'a Function, it: &For) -> Self {
        let varying = it.body.params.iter().copied().collect();
        let (private, flows) = Default::default();
        let mut divergence = Divergence { function, index: it.index(), varying, private, flows };
        loop {
            let before = divergence.varying.len() + divergence.private.len();
            divergence.region(&it.body);
            if divergence.varying.len() + divergence.private.len() > before {
                continue;
            }
            // Memory that is private on only some paths has no one layout.
            let Divergence { varying, private, flows, .. } = &mut divergence;
            varying.extend(
                flows
                    .iter()
                    .filter(|(source, target)| private.contains(target) && !private.contains(source))
                    .map(|it| it.1),
            );
            if varying.len() + private.len() == before {
                return divergence;
            }
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        self.varying.contains(&value)
    }

    pub fn is_private(&self, base: Value) -> bool {
        self.private.contains(&base)
    }

    fn region(&mut self, region: &Region) {
        for stmt in &region.stmts {
            // The step of a shared parameter is 0 wherever vector code runs.
            let is_shared = |&value: &Value| matches!(self.function.def(value).0, Op::Step { dense: Some(0), .. });
            let controls = stmt.controls(self.function);
            let is_zero = matches!(stmt, Stmt::Let(v) if *self.function.def(*v).0 == Op::Binary(Binary::Mul))
                && controls.iter().any(is_shared);
            let mut diverges = !is_zero && controls.iter().any(|&value| self.varies(value));
            match stmt {
                Stmt::Scratch { result, .. } | Stmt::Local(result) => {
                    self.private.insert(*result);
                }
                Stmt::Load(_, at) => diverges |= self.is_private(at.base),
                &Stmt::Let(value) => match self.function.def(value) {
                    (Op::Select, &[_, a, b]) => self.flow(&[a, b], &[value; 2]),
                    (Op::View, &[address, ..]) => self.flow(&[address], &[value]),
                    _ => {}
                },
                Stmt::If(it) => {
                    for side in [&it.then, &it.otherwise] {
                        self.region(side);
                        self.flow(&side.yields, &it.results);
                    }
                }
                Stmt::For(it) => {
                    self.flow(&[it.start], &[it.index()]);
                    self.flow(&it.inits, it.carried());
                    self.region(&it.body);
                    self.flow(&it.body.yields, it.carried());
                    self.flow(it.carried(), &it.results);
                }
                Stmt::While(it) => {
                    self.flow(&it.inits, &it.test.params);
                    self.region(&it.test);
                    self.region(&it.body);
                    self.flow(&it.body.yields, &it.test.params);
                    self.flow(&it.test.params, &it.results);
                    diverges = self.varies(it.test.yields[0]);
                }
                _ => {}
            }
            // Even a value that is uniform inside a loop varies after it, if iterations leave it at different times.
            if diverges {
                self.varying.extend(stmt.results());
            }
        }
    }

    fn flow(&mut self, sources: &[Value], targets: &[Value]) {
        for (&source, &target) in sources.iter().zip(targets) {
            if self.varies(source) {
                self.varying.insert(target);
            }
            if self.is_private(source) {
                self.private.insert(target);
            }
            if self.function.ty(source).scalar == Scalar::I64 && self.function.bits(source).is_none() {
                self.flows.insert((source, target));
            }
        }
    }

    /// For a product of something that varies and something that does not, those two.
    pub fn factors(&self, value: Value) -> Option<(Value, Value)> {
        let (Op::Binary(Binary::Mul), &[a, b]) = self.function.def(value) else { return None };
        [(a, b), (b, a)].into_iter().find(|&(a, b)| self.varies(a) && !self.varies(b))
    }

    /// Whether an integer varies other than by equal steps.
    pub fn is_irregular(&self, value: Value) -> bool {
        self.stride(value) == Err(Pattern::Scattered)
    }

    pub fn pattern(&self, access: &Access, data: Type) -> Pattern {
        match self.stride(access.offset) {
            Err(pattern) => pattern,
            Ok(0) => Pattern::Same,
            Ok(stride) if stride.abs() == data.size().into() => Pattern::Adjacent,
            Ok(stride) => {
                match (2..=most_fields(data.size())).find(|&fields| stride == (fields * data.size()).into()) {
                    Some(fields) => Pattern::Record(fields),
                    None => Pattern::Strided,
                }
            }
        }
    }

    /// How much a value grows with each iteration, if that is a constant.
    fn stride(&self, value: Value) -> Result<i128, Pattern> {
        let mut total = Ok(0);
        for (atom, coefficient) in Linear::wrapping(self.function, value).terms {
            let stride = match self.factors(atom) {
                _ if atom == self.index => Ok(1),
                _ if !self.varies(atom) => Ok(0),
                None => return Err(Pattern::Scattered),
                Some((position, step)) => match (self.stride(position), self.dense(step)) {
                    (Err(Pattern::Scattered), _) => return Err(Pattern::Scattered),
                    (Ok(stride), Some(step)) => {
                        stride.checked_mul(step).filter(|n| n.abs() < 1 << 64).ok_or(Pattern::Strided)
                    }
                    _ => Err(Pattern::Strided),
                },
            };
            total = total.and_then(|total| Ok(total + coefficient * stride?));
        }
        total
    }

    /// A multiple of a step, on data in C order.
    fn dense(&self, step: Value) -> Option<i128> {
        let form = Linear::wrapping(self.function, step);
        let add = |total, &(atom, factor): &(Value, i128)| Some(total + factor * i128::from(self.dense_step(atom)?));
        form.terms.iter().try_fold(form.constant, add)
    }

    /// The value of a step on data in C order, if that is a constant and can be tested before the loop.
    pub fn dense_step(&self, step: Value) -> Option<i64> {
        match *self.function.def(step).0 {
            Op::Step { dense, .. } => dense,
            Op::Stride(dense) if step < self.index => Some(dense),
            _ => None,
        }
    }
}
