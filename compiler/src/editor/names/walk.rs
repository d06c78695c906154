//! Finds the scopes and the mentions in a syntax tree.

use std::collections::BTreeMap;

use super::{Meaning, Mention, Names, Scope};
use crate::check::scan;
use crate::editor::{Role, outline};
use crate::program::Program;
use crate::signature;
use crate::source::Span;
use crate::syntax::Token;
use crate::syntax::ast::{Clause, Expr, ExprKind, Helper, Import, Kernel, Module, Name, Stmt, StmtKind};

pub fn module<'a>(names: &mut Names, program: &'a Program, module: &'a Module, tokens: &[Token]) {
    let mut walk = Walk { names, program, tokens, open: vec![], inner_helpers: BTreeMap::new() };
    module.imports.iter().for_each(|import| walk.import(import));
    for constant in &module.constants {
        walk.mention(constant.name.span, Meaning::Defined(constant.name.span, Role::Constant));
        walk.expression(&constant.value);
    }
    for helper in &module.helpers {
        walk.mention(helper.name.span, Meaning::Defined(helper.name.span, Role::Helper));
        walk.helper(helper, outline::reach(tokens, helper.name.span));
    }
    module.kernels.iter().for_each(|kernel| walk.kernel(kernel));
}

struct Walk<'w, 'a> {
    names: &'w mut Names,
    program: &'a Program,
    tokens: &'w [Token<'w>],
    /// The scopes around here, by their indices.
    open: Vec<usize>,
    /// Those that are defined in functions, by their names.
    inner_helpers: BTreeMap<Span, &'a Helper>,
}

type Variable<'a> = (&'a str, Span, Role);

impl<'a> Walk<'_, 'a> {
    fn mention(&mut self, span: Span, meaning: Meaning) -> Meaning {
        self.names.mentions.push(Mention { span, meaning: meaning.clone() });
        meaning
    }

    fn name(&mut self, text: &str, span: Span) -> Meaning {
        let meaning = match self.open.iter().rev().find_map(|&scope| self.names.scopes[scope].names.get(text)) {
            Some(&(definition, role)) => Meaning::Defined(definition, role),
            None => Meaning::global(self.program, span.file, text),
        };
        self.mention(span, meaning)
    }

    /// A name's first place among the variables defines it.
    fn scope(&mut self, span: Span, variables: Vec<Variable>, inside: impl FnOnce(&mut Self)) {
        let names = variables.iter().rev().map(|&(name, span, role)| (name.to_string(), (span, role)));
        self.open.push(self.names.scopes.len());
        self.names.scopes.push(Scope { span, names: names.collect() });
        variables.iter().for_each(|&(name, span, _)| drop(self.name(name, span)));
        inside(self);
        self.open.pop();
    }

    fn import(&mut self, Import { module, names }: &Import) {
        self.mention(module.span, self.program.imported_file(module.span).map_or(Meaning::Unknown, Meaning::File));
        for imported in names {
            let meaning = self.name(&imported.alias.text, imported.alias.span);
            imported.name.iter().for_each(|name| drop(self.mention(name.span, meaning.clone())));
        }
    }

    fn kernel(&mut self, kernel: &'a Kernel) {
        let Name { text, span } = &kernel.name;
        let first = self.program.overloads(span.file, text).next().map_or(*span, |first| first.name.span);
        self.mention(*span, Meaning::Defined(first, Role::Kernel));
        let shapes = || kernel.parameters.iter().map(|parameter| &parameter.shape).chain(&kernel.results);
        let mut variables = Vec::from_iter(kernel.parameters.iter().map(|it| variable(&it.name, Role::Parameter)));
        variables.extend(kernel.variables.iter().map(|it| variable(&it.name, Role::DType)));
        for size in shapes().flat_map(|shape| &shape.core) {
            let ExprKind::Name(name) = &size.kind else { continue };
            if name != "var" && (self.program.lookup(span.file, name).is_none() || self.has_dimension(kernel, name)) {
                variables.push((name, size.span, Role::Dimension));
            }
        }
        variables.extend(assigned(&kernel.body));
        self.scope(outline::reach(self.tokens, *span), variables, |this| {
            for name in kernel.variables.iter().flat_map(|it| &it.choices).chain(shapes().map(|shape| &shape.dtype)) {
                let own = kernel.variables.iter().find(|it| it.name.text == name.text);
                this.mention(name.span, own.map_or(Meaning::DTypes, |it| Meaning::Defined(it.name.span, Role::DType)));
            }
            shapes().flat_map(|shape| &shape.core).for_each(|size| drop(this.expression(size)));
            this.statements(&kernel.body);
        });
    }

    /// Whether the name of a constant is that of a dimension in this header, which then hides the constant.
    fn has_dimension(&self, kernel: &Kernel, name: &str) -> bool {
        let exports = signature::resolve_these(self.program, [kernel], &mut Vec::new());
        exports.iter().flat_map(|export| &export.instances[0].dimensions).any(|(own, _)| own == name)
    }

    fn helper(&mut self, helper: &'a Helper, span: Span) {
        helper.parameters.iter().flat_map(|it| &it.default).for_each(|default| drop(self.expression(default)));
        let mut variables =
            Vec::from_iter(helper.parameters.iter().map(|it| variable(&it.name, parameter_role(helper))));
        variables.extend(assigned(&helper.body));
        self.scope(span, variables, |this| this.statements(&helper.body));
    }

    fn statements(&mut self, body: &'a [Stmt]) {
        scan::statements(body, &mut |stmt| {
            scan::expressions(stmt).into_iter().for_each(|it| drop(self.expression(it)))
        });
    }

    /// It gives what the expression means, if that is a name with any attributes.
    fn expression(&mut self, expr: &'a Expr) -> Meaning {
        let parts: Vec<&Expr> = match &expr.kind {
            ExprKind::Name(name) => return self.name(name, expr.span),
            ExprKind::Attribute(owner, name) => {
                let meaning = self.expression(owner).attribute(self.program, &name.text);
                return self.mention(name.span, meaning);
            }
            ExprKind::Call { callee, arguments, keywords } => {
                let callee = self.expression(callee);
                for (name, _) in keywords {
                    self.mention(name.span, self.parameter(&callee, &name.text).unwrap_or(Meaning::Unknown));
                }
                arguments.iter().chain(keywords.iter().map(|(_, value)| value)).collect()
            }
            ExprKind::Function(helper) => {
                let is_lambda = expr.span != helper.name.span;
                self.inner_helpers.insert(helper.name.span, helper);
                self.helper(helper, if is_lambda { expr.span } else { outline::reach(self.tokens, expr.span) });
                vec![]
            }
            ExprKind::Comprehension(item, clauses) | ExprKind::Generator(item, clauses) => {
                self.comprehension(expr.span, item, clauses);
                vec![]
            }
            ExprKind::Unary(_, a) | ExprKind::Starred(a) => vec![a],
            ExprKind::Binary(_, a, b) | ExprKind::Logical(_, a, b) => vec![a, b],
            ExprKind::Compare(first, rest) => rest.iter().map(|(_, next)| next).chain([&**first]).collect(),
            ExprKind::Conditional { condition, then, otherwise } => vec![condition, then, otherwise],
            ExprKind::Subscript(array, indices) => indices.iter().chain([&**array]).collect(),
            ExprKind::Slice { start, stop, step } => {
                [start, stop, step].into_iter().flatten().map(|it| &**it).collect()
            }
            ExprKind::Tuple(items) | ExprKind::List(items) => items.iter().collect(),
            ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Imaginary(_) => vec![],
            ExprKind::String(_) | ExprKind::None | ExprKind::Ellipsis | ExprKind::Record(_) => vec![],
        };
        parts.into_iter().for_each(|part| drop(self.expression(part)));
        Meaning::Unknown
    }

    /// As in Python, the first iterable is outside the scope.
    fn comprehension(&mut self, span: Span, item: &'a Expr, clauses: &'a [Clause]) {
        self.expression(&clauses[0].iterable);
        self.scope(span, clauses.iter().flat_map(|clause| bound(&clause.target)).collect(), |this| {
            let parts = clauses.iter().flat_map(|it| [&it.iterable, &it.target].into_iter().chain(&it.conditions));
            parts.skip(1).chain([item]).for_each(|part| drop(this.expression(part)));
        });
    }

    /// What a keyword means in a call.
    fn parameter(&self, callee: &Meaning, keyword: &str) -> Option<Meaning> {
        let &Meaning::Defined(name, _) = callee else { return None };
        let (_, module) = self.program.modules().find(|(file, _)| *file == name.file)?;
        let helper = module.helpers.iter().find(|it| it.name.span == name).or(self.inner_helpers.get(&name).copied());
        let kernel = module.kernels.iter().filter(|it| it.name.span == name);
        let of_helper =
            helper.into_iter().flat_map(|helper| helper.parameters.iter().map(|it| (&it.name, parameter_role(helper))));
        let of_kernel = kernel.flat_map(|it| &it.parameters).map(|it| (&it.name, Role::Parameter));
        let (parameter, role) = of_helper.chain(of_kernel).find(|(name, _)| name.text == keyword)?;
        Some(Meaning::Defined(parameter.span, role))
    }
}

fn variable(name: &Name, role: Role) -> Variable<'_> {
    (&name.text, name.span, role)
}

fn parameter_role(helper: &Helper) -> Role {
    match &helper.body[..] {
        [Stmt { kind: StmtKind::Return(Some(Expr { kind: ExprKind::Record(_), .. })), .. }] => Role::Field,
        _ => Role::Parameter,
    }
}

fn assigned(body: &[Stmt]) -> Vec<Variable<'_>> {
    let mut variables = Vec::new();
    scan::statements(body, &mut |stmt| match &stmt.kind {
        StmtKind::Assign { targets, .. } => variables.extend(targets.iter().flat_map(bound)),
        StmtKind::For { target, .. } | StmtKind::Augment { target, .. } => variables.extend(bound(target)),
        _ => {}
    });
    variables
}

fn bound(target: &Expr) -> Vec<Variable<'_>> {
    match &target.kind {
        ExprKind::Name(name) => vec![(name, target.span, Role::Variable)],
        ExprKind::Tuple(items) | ExprKind::List(items) => items.iter().flat_map(bound).collect(),
        ExprKind::Starred(rest) => bound(rest),
        _ => vec![],
    }
}
