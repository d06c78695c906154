//! Runs several iterations of a loop at once, one in each lane.
//!
//! Code under a mask runs only if some lane is active, so whatever is uniform there is safe to do once.

use rustc_hash::FxHashMap;

use super::gather::first_lane;
use super::memory::Pending;
use super::transpose::Transposed;
use super::{Stage, Widened, stripes};
use crate::ir::*;

/// Loads are compared in pairs only among this many statements.
const NEIGHBOURS: usize = 2000;

/// A value in all lanes.
#[derive(Clone, Copy)]
pub(super) enum Form {
    Uniform(Value),
    /// `first + lane * stride`, wrapping.
    Affine {
        first: Value,
        stride: Value,
    },
    Varying(Value),
}

pub(super) struct Widener<'w, 'a> {
    pub r: &'w mut Rewriter<'a>,
    pub widened: &'w Widened<'a>,
    pub uses: &'w [u32],
    pub stage: &'w Stage<'w>,
    /// The statements around the current one that run if it does.
    pub neighbours: &'a [Stmt],
    pub lanes: u16,
    forms: FxHashMap<Value, Form>,
    /// The active lanes, unless all are.
    pub mask: Option<Value>,
    pub pending: Vec<Pending>,
    pub transposed: Option<Transposed>,
    /// For some vectors of indices and their masks, each lane as a scalar. The open regions define them.
    pub taken_apart: Vec<((Value, Option<Value>), Values)>,
}

impl Build for Widener<'_, '_> {
    fn b(&mut self) -> &mut Builder {
        &mut self.r.b
    }
}

impl<'w, 'a> Widener<'w, 'a> {
    pub fn new(
        r: &'w mut Rewriter<'a>,
        widened: &'w Widened<'a>,
        uses: &'w [u32],
        stage: &'w Stage<'w>,
        lanes: u16,
    ) -> Self {
        Widener {
            r,
            widened,
            uses,
            stage,
            neighbours: &[],
            lanes,
            forms: FxHashMap::default(),
            mask: None,
            pending: Vec::new(),
            transposed: None,
            taken_apart: Vec::new(),
        }
    }

    /// The iterations from `first` on, or those that a mask has. The carried values are vectors.
    pub fn iteration(&mut self, first: Value, carried: &[Value], mask: Option<Value>) -> Values {
        let it = self.widened.it;
        self.mask = mask;
        let stride = self.r.b.int(1);
        self.forms.insert(it.index(), Form::Affine { first, stride });
        self.bind(it.carried(), carried);
        self.statements(&it.body);
        let next = self.merged(&it.body.yields, it.carried());
        let kept = |(next, &old)| mask.map_or(next, |mask| self.r.b.select(mask, next, old));
        next.into_iter().zip(carried).map(kept).collect()
    }

    pub fn form(&mut self, old: Value) -> Form {
        self.forms.get(&old).copied().unwrap_or_else(|| Form::Uniform(self.outside(old, 8)))
    }

    /// A value from outside the loop, computed again if the known steps simplify it.
    fn outside(&mut self, old: Value, depth: u32) -> Value {
        if let Some(&(_, value)) = self.stage.steps.iter().find(|step| step.0 == old) {
            return self.r.b.int(value);
        }
        let function = self.r.old;
        match function.def(old) {
            (&Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)), &[a, b])
                if depth > 0 && function.ty(old).scalar == Scalar::I64 =>
            {
                let (a, b) = (self.outside(a, depth - 1), self.outside(b, depth - 1));
                self.r.b.binary(op, a, b)
            }
            _ => self.r.get(old),
        }
    }

    pub fn uniform(&mut self, old: Value) -> Value {
        let Form::Uniform(value) = self.form(old) else { unreachable!("the analysis says that this does not vary") };
        value
    }

    pub fn vector(&mut self, old: Value) -> Value {
        let (form, b) = (self.form(old), &mut self.r.b);
        match form {
            Form::Uniform(value) => b.splat(value, self.lanes),
            Form::Varying(vector) => vector,
            Form::Affine { first, stride } => {
                let distances: Values =
                    (0..self.lanes).map(|lane| b.with_constant(Binary::Mul, stride, lane)).collect();
                let (first, distances) = (b.splat(first, self.lanes), b.build(&distances));
                b.add(first, distances)
            }
        }
    }

    pub fn bind(&mut self, old: &[Value], new: &[Value]) {
        for (&old, &new) in old.iter().zip(new) {
            self.forms.insert(old, if self.r.b.ty(new).is_vector() { Form::Varying(new) } else { Form::Uniform(new) });
        }
    }

    /// Values on their way to `targets`: vectors for those that vary, and scalars for the rest.
    pub fn merged(&mut self, sources: &[Value], targets: &[Value]) -> Values {
        let merge = |(&source, &target)| {
            if self.widened.divergence.varies(target) { self.vector(source) } else { self.uniform(source) }
        };
        sources.iter().zip(targets).map(merge).collect()
    }

    /// The active lanes for which `condition` holds.
    pub fn within(&mut self, condition: Value) -> Value {
        self.mask.map_or(condition, |mask| self.r.b.and(mask, condition))
    }

    pub fn under<T>(&mut self, mask: Value, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.mask.replace(mask);
        let result = run(self);
        self.mask = outer;
        result
    }

    pub fn statements(&mut self, region: &'a Region) {
        let (outer, taken_apart) = (std::mem::take(&mut self.pending), self.taken_apart.len());
        let may_fail = |stmt: &Stmt| matches!(stmt, Stmt::Check(_));
        let runs = region
            .stmts
            .split_inclusive(|stmt| may_fail(stmt) || stmt.regions().any(|inner| inner.contains(&may_fail)));
        for (run, stmt) in runs.flat_map(|run| run.iter().map(move |stmt| (run, stmt))) {
            self.neighbours = if run.len() <= NEIGHBOURS { run } else { &[] };
            let is_ordered =
                |stmt: &Stmt| matches!(stmt, Stmt::Store(..) | Stmt::Load(_, Access { frozen: false, .. }));
            if !matches!(stmt, Stmt::Store(..))
                && (is_ordered(stmt) || stmt.regions().any(|inner| inner.contains(&is_ordered)))
            {
                self.flush();
            }
            self.r.b.place = self.r.old.place(stmt);
            self.stmt(stmt);
        }
        self.flush();
        self.pending = outer;
        self.taken_apart.truncate(taken_apart);
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let divergence = &self.widened.divergence;
        let results = match stmt {
            Stmt::Let(value) => {
                let form = self.operation(*value);
                self.forms.insert(*value, form);
                return;
            }
            Stmt::Load(value, at) => [self.load(self.r.old.ty(*value).scalar, at)][..].into(),
            Stmt::Store(value, at) => return self.store(*value, at),
            Stmt::Check(check) => return self.check(check),
            Stmt::Scratch { bytes, fault, .. } => {
                let bytes = self.uniform(*bytes);
                let bytes = self.r.b.with_constant(Binary::Mul, bytes, self.lanes);
                [self.r.b.scratch(bytes, *fault)][..].into()
            }
            Stmt::If(it) => match self.form(it.condition) {
                Form::Uniform(condition) => self.either(condition, it.cold, |this, taken| this.side(it, taken)),
                _ => self.divergent_if(it),
            },
            Stmt::For(it) if divergence.varies(it.start) || divergence.varies(it.end) => self.divergent_for(it),
            Stmt::For(it) if let Some(Order::Stripes(count)) = it.kind.order() => {
                let (start, end, zeros) =
                    (self.uniform(it.start), self.uniform(it.end), self.merged(&it.inits, it.carried()));
                let (kind, is_vector) =
                    (it.kind.copy(self.stage.version), |value: &Value| self.r.b.ty(*value).is_vector());
                // All totals share one piece of memory, so they are vectors if any is.
                let lanes = if zeros.iter().any(is_vector) { self.lanes } else { 1 };
                let widen = move |this: &mut Self, values: &[Value]| -> Values {
                    values
                        .iter()
                        .map(|&it| if this.r.b.ty(it).is_vector() { it } else { this.r.b.splat(it, lanes) })
                        .collect()
                };
                let like = widen(self, &zeros);
                let totals = stripes::one_by_one(self, (start, count), kind.clone(), &like, |this, first| {
                    let totals = this.for_nonempty((first, end, count.into()), kind, &zeros, |this, index, carried| {
                        this.inner_iteration(it, index, carried)
                    });
                    widen(this, &totals)
                });
                let narrow = |(total, &zero)| {
                    if self.r.b.ty(total) == self.r.b.ty(zero) { total } else { self.r.b.extract(total, 0) }
                };
                totals.into_iter().zip(&zeros).map(narrow).collect()
            }
            Stmt::For(it) => {
                let (state, end) =
                    (self.merged(&[&[it.start], &it.inits[..]].concat(), &it.body.params), self.uniform(it.end));
                let kind = it.kind.copy(Version::Main);
                let body = |this: &mut Self, index, carried: &[Value]| this.inner_iteration(it, index, carried);
                match self.in_chunks(it, end, state.clone()) {
                    Some(rest) => self.for_each((rest[0], end, 1), kind, &rest[1..], body),
                    None => self.for_nonempty((state[0], end, it.step), kind, &state[1..], body),
                }
            }
            Stmt::While(it) if divergence.varies(it.test.yields[0]) => self.divergent_while(it),
            Stmt::While(it) => {
                let inits = self.merged(&it.inits, &it.test.params);
                let test = |this: &mut Self, carried: &[Value]| {
                    this.bind(&it.test.params, carried);
                    this.statements(&it.test);
                    this.uniform(it.test.yields[0])
                };
                self.while_loop(it.kind, &inits, test, |this, _| {
                    this.statements(&it.body);
                    this.merged(&it.body.yields, &it.test.params)
                })
            }
            _ => unreachable!("a loop with lanes has no calls, and the rest belong to other stages"),
        };
        self.bind(stmt.results(), &results);
    }

    /// One iteration of a loop inside, which all lanes go through together.
    pub fn inner_iteration(&mut self, it: &'a For, index: Value, carried: &[Value]) -> Values {
        self.bind(&it.body.params, &[&[index], carried].concat());
        self.statements(&it.body);
        self.merged(&it.body.yields, it.carried())
    }

    fn operation(&mut self, value: Value) -> Form {
        let function = self.r.old;
        let (ty, (op, args)) = (function.ty(value), function.def(value));
        let forms: Vec<Form> = args.iter().map(|&arg| self.form(arg)).collect();
        let b = &mut self.r.b;
        let scalars: Option<Values> =
            forms.iter().map(|form| if let Form::Uniform(v) = form { Some(*v) } else { None }).collect();
        if let Some(scalars) = scalars {
            return Form::Uniform(b.op(ty, op.clone(), &scalars));
        }
        let scales = *op == Op::Binary(Binary::Mul) && forms.iter().any(|form| matches!(form, Form::Uniform(_)));
        let is_linear = match op {
            Op::Binary(Binary::Add | Binary::Sub) | Op::Unary(Unary::Neg) => true,
            Op::Convert => ty.scalar.is_integer() && ty.size() <= function.ty(args[0]).size(),
            _ => scales,
        };
        let split = |form: &Form| match *form {
            Form::Uniform(value) => Some((value, if scales { value } else { b.integer_like(value, 0) })),
            Form::Affine { first, stride } => Some((first, stride)),
            Form::Varying(_) => None,
        };
        if is_linear && let Some((firsts, strides)) = forms.iter().map(split).collect::<Option<(Values, Values)>>() {
            let (first, stride) = (b.op(ty, op.clone(), &firsts), b.op(ty, op.clone(), &strides));
            return if b.bits(stride) == Some(0) { Form::Uniform(first) } else { Form::Affine { first, stride } };
        }
        let vectors: Values = args.iter().map(|&arg| self.vector(arg)).collect();
        Form::Varying(self.r.b.op(ty.scalar.by(self.lanes), op.clone(), &vectors))
    }

    fn check(&mut self, check: &Check) {
        let ok = self.vector(check.ok);
        let failed = self.r.b.not(ok);
        let failed = self.within(failed);
        let any = match self.form(check.ok) {
            Form::Uniform(ok) if check.details.iter().all(|&detail| !self.widened.divergence.varies(detail)) => {
                let details: Values = check.details.iter().map(|&detail| self.uniform(detail)).collect();
                return self.r.b.check(ok, check.fault, &details);
            }
            _ => self.r.b.any(failed),
        };
        self.rarely(any, |this| {
            let lane = first_lane(&mut this.r.b, failed);
            let details: Values = check.details.iter().map(|&detail| this.at_lane(detail, lane)).collect();
            let no = this.r.b.bool(false);
            this.r.b.check(no, check.fault, &details);
        });
    }

    pub fn side(&mut self, it: &'a If, taken: bool) -> Values {
        let region = if taken { &it.then } else { &it.otherwise };
        self.statements(region);
        self.merged(&region.yields, &it.results)
    }
}
