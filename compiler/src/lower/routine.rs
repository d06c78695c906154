//! Inlines the prelude's functions that the array stage kept as single nodes.

use super::{Lowerer, Stages};
use crate::ir::*;
use crate::stack::deeper;

pub(super) fn apply(b: &mut Builder, routine: &Routine, args: &[Value]) -> Value {
    inline(b, routine, Arguments::Numbers(args)).expect("a maths function stores its result")
}

pub(super) fn sort(b: &mut Builder, routine: &Routine, address: Value, length: Value) {
    inline(b, routine, Arguments::Row { address, length });
}

#[derive(Clone, Copy)]
enum Arguments<'v> {
    Numbers(&'v [Value]),
    Row { address: Value, length: Value },
}

fn inline(b: &mut Builder, routine: &Routine, arguments: Arguments<'_>) -> Option<Value> {
    let lowerer =
        Lowerer { r: Rewriter::into(&routine.function, std::mem::replace(b, Builder::new())), stages: Stages::Shared };
    let mut inliner = Inliner { lowerer, arguments, result: None };
    inliner.region(&routine.function.body, &[]);
    *b = inliner.lowerer.r.b;
    inliner.result
}

struct Inliner<'a, 'v> {
    lowerer: Lowerer<'a>,
    arguments: Arguments<'v>,
    result: Option<Value>,
}

impl Build for Inliner<'_, '_> {
    fn b(&mut self) -> &mut Builder {
        self.lowerer.b()
    }
}

impl<'a> Pass<'a> for Inliner<'a, '_> {
    fn rewriter(&mut self) -> &mut Rewriter<'a> {
        &mut self.lowerer.r
    }
}

impl<'a> Rewrite<'a> for Inliner<'a, '_> {
    /// Everything has the place of the call.
    fn statements(&mut self, stmts: &'a [Stmt]) {
        deeper(|| stmts.iter().for_each(|stmt| self.stmt(stmt)));
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        let r = &mut self.lowerer.r;
        let function = r.old;
        let argument = |at: &Access| match function.def(function.owner(at.base)?).0 {
            &Op::Argument(n) => Some(usize::from(n)),
            _ => None,
        };
        match (stmt, self.arguments) {
            (&Stmt::Let(value), arguments) if let op @ (Op::Argument(_) | Op::Dimension(_)) = function.def(value).0 => {
                if let Arguments::Row { address, length } = arguments {
                    r.set(value, if let Op::Argument(_) = op { address } else { length });
                }
            }
            (Stmt::Load(value, at), Arguments::Numbers(args)) if let Some(n) = argument(at) => r.set(*value, args[n]),
            (Stmt::Store(value, _), Arguments::Numbers(_)) => self.result = Some(r.get(*value)),
            (Stmt::Local(array), _) => self.lowerer.allocate(*array),
            _ if stmt.regions().next().is_some() => self.copy(stmt),
            _ => self.lowerer.stmt(stmt),
        }
    }
}
