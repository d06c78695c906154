//! Regions and statements. What a region yields goes through variables.

use kernelrt::spec::FaultKind;
use naga::{Block, Expression, Literal, Statement, UnaryOperator};
use rustc_hash::{FxHashMap, FxHashSet};

use super::super::memory::Memory;
use super::super::names::Names;
use super::code::{Code, Expr};
use super::fused::fused_products;
use super::{ARGUMENTS, Emitter, Helper, SUBGROUP_ARGUMENTS};
use crate::ir::*;

pub(super) struct Body<'e, 'a> {
    pub emitter: &'e mut Emitter<'a>,
    pub function: &'e Function,
    pub names: &'e Names,
    pub code: Code,
    /// With how deep each is nested in the text.
    pub values: Vec<Option<(Expr, u32)>>,
    pub uses: Vec<u32>,
    pub fused: FxHashSet<Value>,
    /// The results of [`Intrinsic::HasSubgroups`].
    pub subgroup_tests: Vec<Value>,
    arguments: Vec<Expr>,
    /// By offset.
    private: FxHashMap<Value, Expr>,
    statuses: &'e FxHashMap<FaultId, u32>,
    /// Inside [`Stmt::Parallel`], the variable that says whether a check failed. The invocation then goes to the end
    /// of that statement, since the others will wait for it.
    failed: Option<Expr>,
}

/// Holds a value that a region yields.
struct Variable {
    pointer: Expr,
    /// Of what is read from it.
    name: String,
}

pub(super) fn emit(
    emitter: &mut Emitter<'_>,
    name: &str,
    function: &Function,
    names: &Names,
    statuses: &FxHashMap<FaultId, u32>,
) -> naga::Function {
    let (mut code, word) = (Code::named(name), emitter.ty(Scalar::U32.into()));
    let more = SUBGROUP_ARGUMENTS.iter().map(|argument| &argument.0).filter(|_| emitter.has_subgroups);
    let arguments = ARGUMENTS.iter().chain(more).map(|name| code.argument(name, word, None)).collect();
    let (values, uses) = (vec![None; function.value_count()], function.use_counts());
    let (fused, (subgroup_tests, private, failed)) = (fused_products(function, &uses), Default::default());
    let mut body = Body {
        emitter,
        function,
        names,
        code,
        values,
        uses,
        fused,
        subgroup_tests,
        arguments,
        private,
        statuses,
        failed,
    };
    body.region(&function.body, &[]);
    body.code.push(Statement::Return { value: None });
    body.code.function
}

impl Body<'_, '_> {
    fn region(&mut self, region: &Region, variables: &[Variable]) {
        // A run of checks has one exit. Drivers nest what follows each, and lavapipe ignores branches beyond 80 deep.
        let mut unsettled = Vec::new();
        for stmt in &region.stmts {
            if !matches!(stmt, Stmt::Let(_) | Stmt::Check(_)) {
                self.leave_unless(std::mem::take(&mut unsettled));
            }
            if let Stmt::Check(check) = stmt {
                unsettled.push(check.ok);
            }
            self.stmt(stmt);
        }
        self.leave_unless(unsettled);
        self.assign(variables, &region.yields);
    }

    fn block(&mut self, build: impl FnOnce(&mut Self)) -> Block {
        let outer = self.code.open();
        build(self);
        self.code.close(outer)
    }

    fn variables(&mut self, prefix: &str, values: &[Value]) -> Vec<Variable> {
        let variable = |&value: &Value| {
            let (name, ty) = (self.names.get(value).unwrap_or("value"), self.emitter.ty(self.function.ty(value)));
            Variable { pointer: self.code.variable(&format!("{prefix}_{name}"), ty), name: name.into() }
        };
        values.iter().map(variable).collect()
    }

    fn assign(&mut self, variables: &[Variable], values: &[Value]) {
        for (variable, &value) in variables.iter().zip(values) {
            let value = self.operand(value);
            self.code.store(variable.pointer, value);
        }
    }

    fn read(&mut self, variables: &[Variable], values: &[Value]) {
        for (variable, &value) in variables.iter().zip(values) {
            if self.uses[value.index()] > 0 {
                let loaded = self.code.load(variable.pointer);
                self.name(value, loaded, &variable.name);
            }
        }
    }

    pub fn name(&mut self, value: Value, expression: Expr, name: &str) {
        self.code.function.named_expressions.insert(expression, name.into());
        self.values[value.index()] = Some((expression, 0));
    }

    fn unless(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        let expr = self.get(condition);
        let condition = self.code.expression(Expression::Unary { op: UnaryOperator::LogicalNot, expr });
        let accept = self.block(build);
        self.code.push(Statement::If { condition, accept, reject: Block::new() });
    }

    fn repeat(&mut self, build: impl FnOnce(&mut Self)) {
        let body = self.block(build);
        self.code.push(Statement::Loop { body, continuing: Block::new(), break_if: None });
    }

    fn stmt(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::Let(value) => self.define(*value),
            Stmt::Load(value, at) => self.load(*value, at),
            Stmt::Store(value, at) => {
                let (value, pointer) = (self.get(*value), self.place(at.base, at.offset));
                self.code.store(pointer, value);
            }
            Stmt::Check(check) => self.unless(check.ok, |this| this.fail(check)),
            Stmt::If(it) if self.subgroup_tests.contains(&it.condition) => {
                let side = if self.emitter.has_subgroups { &it.then } else { &it.otherwise };
                self.region(side, &[]);
                for (&result, &value) in it.results.iter().zip(&side.yields) {
                    self.values[result.index()] = Some((self.get(value), 0));
                }
            }
            Stmt::If(it) => {
                let (condition, variables) = (self.get(it.condition), self.variables("chosen", &it.results));
                let [accept, reject] =
                    [&it.then, &it.otherwise].map(|side| self.block(|this| this.region(side, &variables)));
                self.code.push(Statement::If { condition, accept, reject });
                self.read(&variables, &it.results);
            }
            Stmt::While(it) => {
                let variables = self.variables("next", &it.test.params);
                self.assign(&variables, &it.inits);
                self.repeat(|this| {
                    this.read(&variables, &it.test.params);
                    this.region(&it.test, &[]);
                    this.unless(it.test.yields[0], |this| this.code.push(Statement::Break));
                    this.region(&it.body, &variables);
                });
                let can_fail = || stmt.contains(&|stmt| matches!(stmt, Stmt::Check(_)));
                if let Some(failed) = self.failed.filter(|_| can_fail()) {
                    let failed = self.code.load(failed);
                    self.code.when(failed, |code| code.push(Statement::Break));
                }
                self.read(&variables, &it.results);
            }
            Stmt::Parallel(it) => {
                self.failed = Some(self.code.variable("failed", self.emitter.ty(Scalar::Bool.into())));
                self.repeat(|this| {
                    this.region(&it.body, &[]);
                    this.code.push(Statement::Break);
                });
                self.failed = None;
            }
            Stmt::Call { result, callee: Callee::Shader(intrinsic), args } => self.call(*result, *intrinsic, args),
            Stmt::Exit(_) => self.code.push(Statement::Return { value: None }),
            _ => unreachable!("earlier passes leave no others"),
        }
    }

    pub fn place(&mut self, base: Value, offset: Value) -> Expr {
        let memory = Memory::of(self.function, base);
        if memory == Memory::Private {
            let variable = || self.code.variable("held", self.emitter.ty(Scalar::U32.into()));
            return *self.private.entry(offset).or_insert_with(variable);
        }
        let base = self.emitter.words(&mut self.code, memory);
        match self.function.bits(offset) {
            Some(index @ ..0x100) => self.code.member(base, index as u32),
            _ => {
                let index = self.low_word(offset);
                self.code.expression(Expression::Access { base, index })
            }
        }
    }

    fn load(&mut self, value: Value, at: &Access) {
        let index = self.function.bits(at.offset).unwrap_or(0) as usize;
        match Memory::of(self.function, at.base) {
            Memory::Invocation => self.values[value.index()] = Some((self.arguments[index], 0)),
            Memory::Parameters => {
                let parameters = self.emitter.words(&mut self.code, Memory::Parameters);
                let pointer = self.code.member(parameters, index as u32);
                let loaded = self.code.load(pointer);
                self.name(value, loaded, &self.emitter.interface.parameter_names()[index]);
            }
            memory => {
                let place = self.place(at.base, at.offset);
                let loaded = self.code.load(place);
                let name = match memory {
                    Memory::Argument(n) => &format!("{}_word", self.emitter.interface.name(n)),
                    Memory::Status => "claimed",
                    Memory::Shared => "partial",
                    Memory::Panels => "operands",
                    Memory::Constants => "entry",
                    _ => self.names.get(value).unwrap_or("stored"),
                };
                self.name(value, loaded, name);
            }
        }
    }

    /// The detail of a lack of memory is the size of a work buffer that would do.
    fn fail(&mut self, check: &Check) {
        let (details, wanted) = match &check.details[..] {
            &[bytes] if self.function.fault(check.fault).kind == FaultKind::Memory => (&[][..], self.low_word(bytes)),
            details => (details, self.code.word(0)),
        };
        let [first, second] = [0, 1].map(|n| match details.get(n) {
            Some(&detail) => self.get(detail),
            None => self.code.expression(Expression::ZeroValue(self.emitter.ty(Scalar::I64.into()))),
        });
        let fault = self.code.word(self.statuses[&check.fault]);
        self.code.run(self.emitter.helper(Helper::Fail), &[fault, wanted, first, second]);
    }

    fn leave_unless(&mut self, conditions: Vec<Value>) {
        let conditions = Vec::from_iter(conditions.into_iter().map(|ok| self.get(ok)));
        let Some(expr) = self.code.all_of(&conditions) else { return };
        let (has_failed, failed) =
            (self.code.expression(Expression::Unary { op: UnaryOperator::LogicalNot, expr }), self.failed);
        self.code.when(has_failed, |code| match failed {
            None => code.push(Statement::Return { value: None }),
            Some(failed) => {
                let yes = code.expression(Expression::Literal(Literal::Bool(true)));
                code.store(failed, yes);
                code.push(Statement::Break);
            }
        });
    }
}
