//! Appends to a naga function, and keeps its ranges of emitted expressions in order.

use naga::{
    BinaryOperator, Block, Expression, Function, FunctionArgument, Handle, Literal, LocalVariable, Range, Span,
    Statement, Type,
};

pub(super) type Expr = Handle<Expression>;

#[derive(Default)]
pub(super) struct Code {
    /// Its body is the innermost open block.
    pub function: Function,
}

impl Code {
    pub fn named(name: &str) -> Code {
        Code { function: Function { name: Some(name.into()), ..Function::default() } }
    }

    pub fn argument(&mut self, name: &str, ty: Handle<Type>, binding: Option<naga::Binding>) -> Expr {
        self.function.arguments.push(FunctionArgument { name: Some(name.into()), ty, binding });
        self.expression(Expression::FunctionArgument(self.function.arguments.len() as u32 - 1))
    }

    /// A pointer to a new variable.
    pub fn variable(&mut self, name: &str, ty: Handle<Type>) -> Expr {
        let variable = LocalVariable { name: Some(name.into()), ty, init: None };
        let variable = self.function.local_variables.append(variable, Span::UNDEFINED);
        self.expression(Expression::LocalVariable(variable))
    }

    pub fn expression(&mut self, expression: Expression) -> Expr {
        let is_emitted = !expression.needs_pre_emit();
        let handle = self.result(expression);
        if is_emitted {
            self.push(Statement::Emit(Range::new_from_bounds(handle, handle)));
        }
        handle
    }

    /// An expression that a statement gives its value to.
    pub fn result(&mut self, expression: Expression) -> Expr {
        self.function.expressions.append(expression, Span::UNDEFINED)
    }

    pub fn push(&mut self, statement: Statement) {
        self.function.body.push(statement, Span::UNDEFINED);
    }

    /// Starts a block, and gives the one to go back to.
    pub fn open(&mut self) -> Block {
        std::mem::take(&mut self.function.body)
    }

    pub fn close(&mut self, outer: Block) -> Block {
        std::mem::replace(&mut self.function.body, outer)
    }

    pub fn when(&mut self, condition: Expr, then: impl FnOnce(&mut Code)) {
        let outer = self.open();
        then(self);
        let accept = self.close(outer);
        self.push(Statement::If { condition, accept, reject: Block::new() });
    }

    pub fn word(&mut self, word: u32) -> Expr {
        self.expression(Expression::Literal(Literal::U32(word)))
    }

    pub fn binary(&mut self, op: BinaryOperator, left: Expr, right: Expr) -> Expr {
        self.expression(Expression::Binary { op, left, right })
    }

    /// As a balanced tree, since parsers limit how deep an expression nests.
    pub fn all_of(&mut self, conditions: &[Expr]) -> Option<Expr> {
        let (left @ [_, ..], right) = conditions.split_at(conditions.len() / 2) else {
            return conditions.first().copied();
        };
        let (left, right) = (self.all_of(left)?, self.all_of(right)?);
        Some(self.binary(BinaryOperator::And, left, right))
    }

    pub fn member(&mut self, base: Expr, index: u32) -> Expr {
        self.expression(Expression::AccessIndex { base, index })
    }

    pub fn load(&mut self, pointer: Expr) -> Expr {
        self.expression(Expression::Load { pointer })
    }

    pub fn store(&mut self, pointer: Expr, value: Expr) {
        self.push(Statement::Store { pointer, value });
    }

    pub fn call(&mut self, function: Handle<Function>, arguments: &[Expr]) -> Expr {
        let result = self.result(Expression::CallResult(function));
        self.push(Statement::Call { function, arguments: arguments.into(), result: Some(result) });
        result
    }

    pub fn run(&mut self, function: Handle<Function>, arguments: &[Expr]) {
        self.push(Statement::Call { function, arguments: arguments.into(), result: None });
    }
}
