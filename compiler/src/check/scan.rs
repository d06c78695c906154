//! Questions that the syntax tree answers alone.

use std::collections::BTreeSet;

use crate::syntax::ast::{Expr, ExprKind, Helper, Stmt, StmtKind, UnaryOp};

/// Visits every statement, each before those inside it.
pub(crate) fn statements<'a>(body: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in body {
        visit(stmt);
        match &stmt.kind {
            StmtKind::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(|b| statements(b, visit)),
            StmtKind::For { body, otherwise, .. } | StmtKind::While { body, otherwise, .. } => {
                [body, otherwise].into_iter().for_each(|block| statements(block, visit))
            }
            _ => {}
        }
    }
}

/// The expressions directly in a statement.
pub(crate) fn expressions(stmt: &Stmt) -> Vec<&Expr> {
    match &stmt.kind {
        StmtKind::Assign { targets, value } => targets.iter().chain([value]).collect(),
        StmtKind::Augment { target, value, .. } | StmtKind::For { target, iterable: value, .. } => vec![target, value],
        StmtKind::If { condition, .. } | StmtKind::While { condition, .. } | StmtKind::Assert { condition, .. } => {
            vec![condition]
        }
        StmtKind::Return(value) | StmtKind::Raise { message: value, .. } => value.iter().collect(),
        StmtKind::Expr(value) => vec![value],
        StmtKind::Break | StmtKind::Continue | StmtKind::Pass => vec![],
    }
}

/// Every mention of a name in some statements.
pub(super) fn names(body: &[Stmt]) -> Vec<&str> {
    let mut names = Vec::new();
    statements(body, &mut |stmt| names.extend(expressions(stmt).into_iter().flat_map(mentions)));
    names
}

/// The names that a function's body takes from around it.
pub(super) fn free(helper: &Helper) -> BTreeSet<&str> {
    let mut own = assigned(&helper.body, true);
    own.extend(helper.parameters.iter().map(|parameter| parameter.name.text.as_str()));
    names(&helper.body).into_iter().filter(|name| !own.contains(name)).collect()
}

/// Every mention in an expression of a name that it does not bind.
pub(super) fn mentions(expr: &Expr) -> Vec<&str> {
    let (mut pending, mut names) = (vec![expr], Vec::new());
    while let Some(expr) = pending.pop() {
        match &expr.kind {
            ExprKind::Name(name) => names.push(name.as_str()),
            ExprKind::Unary(_, a) | ExprKind::Attribute(a, _) | ExprKind::Starred(a) => pending.push(a),
            ExprKind::Function(helper) => {
                names.extend(free(helper));
                pending.extend(helper.parameters.iter().flat_map(|parameter| &parameter.default));
            }
            ExprKind::Binary(_, a, b) | ExprKind::Logical(_, a, b) => pending.extend([&**a, b]),
            ExprKind::Compare(first, rest) => pending.extend(rest.iter().map(|(_, next)| next).chain([&**first])),
            ExprKind::Conditional { condition, then, otherwise } => pending.extend([&**condition, then, otherwise]),
            ExprKind::Call { callee, arguments, keywords } => {
                pending.extend(arguments.iter().chain(keywords.iter().map(|(_, value)| value)).chain([&**callee]));
            }
            ExprKind::Subscript(array, indices) => pending.extend(indices.iter().chain([&**array])),
            ExprKind::Slice { start, stop, step } => {
                pending.extend([start, stop, step].into_iter().flatten().map(|e| &**e))
            }
            ExprKind::Tuple(items) | ExprKind::List(items) => pending.extend(items),
            ExprKind::Comprehension(item, clauses) | ExprKind::Generator(item, clauses) => {
                let own = Vec::from_iter(clauses.iter().flat_map(|clause| bound(&clause.target)));
                let inner = clauses.iter().flat_map(|c| [&c.iterable].into_iter().chain(&c.conditions)).skip(1);
                names.extend(inner.chain([&**item]).flat_map(mentions).filter(|name| !own.contains(name)));
                pending.push(&clauses[0].iterable);
            }
            _ => {}
        }
    }
    names
}

/// The names that an assignment's target binds.
pub(super) fn bound(target: &Expr) -> Vec<&str> {
    match &target.kind {
        ExprKind::Name(name) => vec![name],
        ExprKind::Starred(rest) => bound(rest),
        ExprKind::Tuple(items) | ExprKind::List(items) => items.iter().flat_map(bound).collect(),
        _ => vec![],
    }
}

/// The names that statements bind. With `updates`, also those that they update, as by `+=`.
pub(super) fn assigned(body: &[Stmt], updates: bool) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    statements(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { targets, .. } => names.extend(targets.iter().flat_map(bound)),
        StmtKind::For { target, .. } => names.extend(bound(target)),
        StmtKind::Augment { target, .. } if updates => names.extend(bound(target)),
        _ => {}
    });
    names
}

/// `name.append(...)` or `name.pop(...)`, in its three parts.
pub(super) fn list_call(expr: &Expr) -> Option<(&str, &str, &[Expr])> {
    let ExprKind::Call { callee, arguments, keywords } = &expr.kind else { return None };
    let ExprKind::Attribute(owner, method) = &callee.kind else { return None };
    let ExprKind::Name(name) = &owner.kind else { return None };
    (["append", "pop"].contains(&&*method.text) && keywords.is_empty()).then_some((name, &method.text, arguments))
}

/// The names that statements make such calls on.
pub(super) fn grown(body: &[Stmt]) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    statements(body, &mut |stmt| {
        let (StmtKind::Expr(value) | StmtKind::Assign { value, .. }) = &stmt.kind else { return };
        let calls = std::iter::successors(list_call(value), |(.., arguments)| list_call(arguments.first()?));
        names.extend(calls.map(|(name, ..)| name));
    });
    names
}

/// Whether statements may `break` or `continue` the loop around them.
pub(super) fn jumps(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => jumps(then) || jumps(otherwise),
        kind => matches!(kind, StmtKind::Break | StmtKind::Continue),
    })
}

/// The names through which statements may write an array.
pub(super) fn stored(body: &[Stmt]) -> BTreeSet<&str> {
    fn through(target: &Expr) -> Vec<&str> {
        match &target.kind {
            ExprKind::Tuple(items) | ExprKind::List(items) => items.iter().flat_map(through).collect(),
            ExprKind::Name(_) | ExprKind::Starred(_) => vec![],
            _ => root(target).into_iter().collect(),
        }
    }
    let mut names = BTreeSet::new();
    statements(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { targets, .. } => names.extend(targets.iter().flat_map(through)),
        StmtKind::For { target, .. } => names.extend(through(target)),
        StmtKind::Augment { target, .. } => names.extend(root(target)),
        _ => {}
    });
    // So are the arrays that those are rows or slices of.
    statements(body, &mut |stmt| match &stmt.kind {
        StmtKind::For { target, iterable, .. } if bound(target).iter().any(|name| names.contains(name)) => {
            names.extend(super::alias::views(iterable));
        }
        StmtKind::Assign { targets, value } if targets.iter().flat_map(bound).any(|name| names.contains(name)) => {
            names.extend(root(value));
        }
        _ => {}
    });
    names
}

/// The name that an expression is a view of.
pub(super) fn root(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name),
        ExprKind::Subscript(array, _) | ExprKind::Attribute(array, _) => root(array),
        _ => None,
    }
}

pub(super) fn has_leading_minus(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(op, _) => *op == UnaryOp::Minus,
        ExprKind::Binary(_, left, _) => has_leading_minus(left),
        _ => false,
    }
}
