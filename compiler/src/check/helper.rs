//! Calls of helpers, and uses of constants, which are helpers without parameters.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use kernelrt::spec::Signature;

use super::alias::Storage;
use super::flow::{Binding, RESULT};
use super::join::Joining;
use super::term::{Operand, Origin, Term};
use super::tree::{Lambda, Local, Nesting, StmtKind};
use super::{Body, Checked, Checker, Failure, scan};
use crate::diagnostic::{Diagnostic, Severity};
use crate::limits::{RECURSIONS, TERMS};
use crate::prelude;
use crate::program::Item;
use crate::signature;
use crate::source::Span;
use crate::syntax::ast::{Constant, Decorator, Helper, Name, Stmt};

#[derive(Clone, Copy)]
pub(super) enum Callee<'c, 'a> {
    Constant(&'a Constant),
    /// It takes its parameters, and then what it captured.
    Helper(&'a Helper),
    Kernel(&'c Signature, &'c signature::Instance<'a>),
}

impl<'a> Callee<'_, 'a> {
    fn name(self) -> &'a Name {
        match self {
            Callee::Constant(constant) => &constant.name,
            Callee::Helper(helper) => &helper.name,
            Callee::Kernel(_, instance) => &instance.kernel.name,
        }
    }
}

/// Where a helper is defined, the types of its arguments, whether it is tried on single elements, the derivatives
/// around it, whether its indices wrap around, and whether it may compute in float64.
pub(super) type Key = (Span, Term, bool, Nesting, bool, bool);

/// A helper checked for one list of argument types.
pub(super) struct Instance {
    /// With what it returns. None if it has an error.
    pub checked: Option<(Rc<Lambda>, Term)>,
    /// The positions among the lambda's parameters of the arrays that it writes to.
    writes: Vec<usize>,
    raises: Option<Diagnostic>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    /// Calls the prelude's helper of this name.
    pub(super) fn call_prelude(&mut self, name: &str, args: &[Term]) -> Checked<Term> {
        let item = prelude::item(name).ok_or_else(|| self.error(format!("the prelude has no `{name}`")))?;
        self.call_item(item, args)
    }

    pub(super) fn call_item(&mut self, item: Item<'a>, args: &[Term]) -> Checked<Term> {
        let term = self.item_term(item)?;
        if let Item::Constant(_) = item { Ok(term) } else { self.call_with(&term, args, &[]) }
    }

    /// Calls something with one argument for each of its parameters.
    pub(super) fn inline(&mut self, callee: Callee<'_, 'a>, args: Vec<Term>) -> Checked<Term> {
        let (name, args) = (&callee.name().text, Term::Tuple(args));
        let operands = args.operands();
        let mut instance = self.instance(callee, args.coarse().erased())?;
        if let Some(types) = self.with_overlaps(name, &args, &instance.writes)? {
            instance = self.instance(callee, types)?;
        }
        for diagnostic in &instance.diagnostics {
            let diagnostic = self.at_call(diagnostic.clone(), callee);
            if !self.body.diagnostics.iter().any(|old| old.span == diagnostic.span && old.message == diagnostic.message)
            {
                self.body.diagnostics.push(diagnostic);
            }
        }
        let (lambda, returned) = instance.checked.clone().ok_or(Failure::Reported)?;
        let here = |error: Diagnostic| match error.span.file.is_prelude() {
            true => Diagnostic { span: self.span, ..error },
            false => self.at_call(error, callee),
        };
        match instance.raises.clone().map(here) {
            Some(error) if self.span == self.body.unused_value => self.halt(error),
            Some(error) => return Err(error.into()),
            None => {}
        }
        instance.writes.iter().try_for_each(|&n| self.write_in_call(name, operands[n]))?;
        let mut origins: BTreeMap<Origin, BTreeSet<Origin>> = (lambda.params.iter().zip(&operands))
            .map(|(&param, arg)| (Origin::Parameter(param), arg.origins.clone()))
            .collect();
        let result = returned.map(&mut |inner| {
            let local = self.fresh(inner.number, inner.rank).local;
            let mut outer = Operand { local, origins: BTreeSet::new(), ..*inner };
            for &origin in &inner.origins {
                let made = || [if origin.is_made() { self.new_origin() } else { origin }].into();
                outer.origins.extend(origins.entry(origin).or_insert_with(made).iter());
            }
            let base = self.base(inner.local).filter(|base| self.storage[base] == Storage::Given);
            let storage = match lambda.params.iter().position(|&param| Some(param) == base) {
                Some(n) => (!self.is_computed(operands[n])).then_some(Storage::Of(operands[n].local)),
                // It may be any of the arguments, and so is a copy if one of them is.
                None => base.filter(|_| !operands.iter().any(|arg| self.is_computed(arg))).map(|_| Storage::Given),
            };
            self.storage.extend(storage.filter(|_| inner.rank > 0).map(|storage| (local, storage)));
            outer
        });
        if !matches!((callee, &result), (Callee::Constant(_), Term::Const(_))) {
            self.push(StmtKind::Call { callee: lambda, args: args.locals(), results: result.locals() });
        }
        Ok(result)
    }

    /// The types of arguments of which a written one overlaps another. Those have the position of the first as their origin.
    fn with_overlaps(&self, function: &str, args: &Term, writes: &[usize]) -> Checked<Option<Term>> {
        let (operands, mut firsts) = (args.operands(), BTreeMap::new());
        for &written in writes {
            let (array, base) = (operands[written], self.base(operands[written].local));
            let group =
                Vec::from_iter((0..operands.len()).filter(|&n| !operands[n].origins.is_disjoint(&array.origins)));
            if group.len() > 1 {
                if base.is_none() || group.iter().any(|&n| self.base(operands[n].local) != base) {
                    let message = format!("`{function}` writes to an argument that may share elements with another");
                    return self.refuse(message, "pass a `copy` for the one that it only reads");
                }
                firsts.extend(group.iter().map(|&n| (n, group[0])));
            }
        }
        let mut origins = (0..).map(|n| firsts.get(&n).map(|&first| Origin::Input(first)).into_iter().collect());
        let mut mark = |like: &Operand| Operand { origins: origins.next().unwrap_or_default(), ..*like };
        Ok((!firsts.is_empty()).then(|| args.coarse().erased().map(&mut mark)))
    }

    /// An error inside a helper, with the innermost call that the user wrote.
    fn at_call(&self, diagnostic: Diagnostic, callee: Callee<'_, 'a>) -> Diagnostic {
        const IN_CALL: &str = "in this call";
        let is_first_call = diagnostic.labels.iter().all(|(_, label)| label != IN_CALL);
        let is_call = !matches!(callee, Callee::Constant(_)) && !self.in_prelude() && diagnostic.span != self.span;
        let explains = is_call && is_first_call && diagnostic.severity == Severity::Error;
        if explains { diagnostic.label(self.span, IN_CALL) } else { diagnostic }
    }

    fn instance(&mut self, callee: Callee<'_, 'a>, types: Term) -> Checked<Rc<Instance>> {
        let name = callee.name();
        let wraps_around =
            if let Callee::Kernel(_, it) = callee { it.kernel.has(Decorator::Wraparound) } else { self.wraps_around };
        let allows_float64 = self.allows_float64 || matches!(callee, Callee::Constant(_));
        let key = (name.span, types, self.is_bare, self.nesting, wraps_around, allows_float64);
        if let Some(instance) = self.instances.get(&key) {
            return Ok(instance.clone());
        }
        // A helper that calls itself with other constants or types may come to an end at compile time.
        let is_recursive = !name.span.file.is_prelude() && self.calls.iter().any(|call| call.0 == name.span);
        self.recursions += usize::from(is_recursive);
        if is_recursive && (self.calls.contains(&key) || self.recursions > RECURSIONS || key.1.size() > TERMS) {
            return match callee {
                Callee::Constant(_) => Err(self.error(format!("`{}` is defined in terms of itself", name.text)).into()),
                _ => self.refuse(format!("`{}` calls itself", name.text), "use a `while` or `for` loop"),
            };
        }
        if self.calls.len() > TERMS {
            return Err(self.error(format!("helpers and constants nest past the limit of {TERMS}")).into());
        }
        self.calls.push(key.clone());
        let caller = std::mem::take(&mut self.body);
        let outside = (self.wraps_around, self.allows_float64);
        (self.wraps_around, self.allows_float64) = (wraps_around, allows_float64);
        let checked = self.at(name.span, |this| this.callee_body(callee, &key.1));
        (self.wraps_around, self.allows_float64) = outside;
        let Body { diagnostics, written, raises, .. } = std::mem::replace(&mut self.body, caller);
        self.calls.pop();
        let failed = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        let checked = checked.filter(|_| !failed).map(|(lambda, term)| (Rc::new(lambda), term));
        let params = checked.iter().flat_map(|(lambda, _)| &lambda.params).enumerate();
        let writes = params.filter(|&(_, &param)| written.iter().any(|it| it.contains(&Origin::Parameter(param))));
        let instance = Rc::new(Instance { writes: writes.map(|(n, _)| n).collect(), checked, raises, diagnostics });
        self.instances.insert(key, instance.clone());
        Ok(instance)
    }

    fn callee_body(&mut self, callee: Callee<'_, 'a>, types: &Term) -> Option<(Lambda, Term)> {
        let mut locals = Vec::new();
        let params = types.map(&mut |like| {
            let local = self.fresh(like.number, like.rank).local;
            locals.push(local);
            let first = if let Some(&Origin::Input(first)) = like.origins.first() { locals[first] } else { local };
            self.storage.insert(local, if first == local { Storage::Given } else { Storage::Of(first) });
            Operand {
                local,
                origins: (like.rank > 0).then_some(Origin::Parameter(first)).into_iter().collect(),
                ..*like
            }
        });
        let params = params.parts().expect("arguments are a tuple");
        match callee {
            Callee::Helper(helper) => {
                helper.parameters.iter().zip(params).for_each(|(it, term)| self.observe(it.name.span, term));
                let own = helper.parameters.iter().map(|parameter| parameter.name.text.as_str());
                for (name, term) in own.chain(self.functions[&helper.name.span].captures.clone()).zip(params) {
                    let kept = self.keep(term, Some(name));
                    self.body.names.insert(name, Binding::new(kept));
                }
                let (lambda, returned) = self.function(&helper.name, locals, &helper.body)?;
                // Only on an array would `a += 1` be of any use to the caller.
                let (updated, bound) = (scan::assigned(&helper.body, true), scan::assigned(&helper.body, false));
                for (parameter, term) in helper.parameters.iter().zip(params).filter(|_| returned == Term::None) {
                    if updated.contains(&*parameter.name.text) && !bound.contains(&*parameter.name.text) {
                        let refusal = self.refuse_number_for_array("an update in place", term);
                        self.recover(refusal);
                    }
                }
                Some((lambda, returned))
            }
            Callee::Kernel(signature, instance) => {
                let entered = self.enter_kernel(signature, instance, params);
                self.recover(entered)?;
                self.function(&instance.kernel.name, locals, &instance.kernel.body)
            }
            Callee::Constant(constant) => {
                let value = self.object(&constant.value);
                let value = self.refuse_prints(&self.body.block, "a constant").and(value);
                let term = self.recover(value)?.read_only();
                Some((self.finish(constant.name.text.clone(), vec![], &term, vec![]), term))
            }
        }
    }

    /// Checks the body of a kernel or a helper, whose parameters are declared, and gives what it returns.
    pub(super) fn function(&mut self, name: &Name, params: Vec<Local>, body: &'a [Stmt]) -> Option<(Lambda, Term)> {
        for name in scan::assigned(body, true) {
            self.body.names.entry(name).or_insert(Binding::Unassigned);
        }
        self.body.stored = scan::stored(body);
        for name in &self.body.stored {
            if let Some(Binding::Bound { term, .. }) = self.body.names.get_mut(name) {
                *term = term.without_array_ranges();
            }
        }
        self.whole_body(body);
        if self.body.end.is_none() {
            let gives_nothing = self.body.returns.iter().all(|path| path.names[RESULT].term() == Some(&Term::None));
            let result = match self.body.kernel.as_ref().map_or(gives_nothing, |kernel| kernel.results.is_empty()) {
                true => self.return_statement(None),
                false => Err(Diagnostic::error(name.span, format!("`{}` can end without a `return`", name.text))
                    .label(body.last().map_or(name.span, |last| last.span), "a path goes on past this statement")
                    .into()),
            };
            self.recover(result)?;
        }
        let returns = std::mem::take(&mut self.body.returns);
        if returns.is_empty() {
            if let Some(error) = self.body.raises.clone() {
                if !self.calls.is_empty() {
                    return Some((self.finish(name.text.clone(), params, &Term::None, vec![]), Term::None));
                }
                self.body.diagnostics.push(error);
            }
            if !self.body.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
                self.body.diagnostics.push(self.error(format!("`{}` never returns", name.text)));
            }
            return None;
        }
        if let ([only], Some(StmtKind::Leave(..))) = (&returns[..], self.body.block.last().map(|last| &last.kind)) {
            self.body.block.pop();
            let term = only.names[RESULT].term()?.clone();
            return Some((self.finish(name.text.clone(), params, &term, vec![]), term));
        }
        let meeting =
            self.meet(&returns.iter().map(|path| &path.names).collect::<Vec<_>>(), &[RESULT].into(), Joining::Always);
        if let Binding::Conflict(reason) = &meeting.names[RESULT] {
            self.body.diagnostics.push(self.error(format!("`{}` returns {reason}", name.text)));
        }
        let term = meeting.names[RESULT].term()?.clone();
        self.fill(&returns, &meeting);
        Some((self.finish(name.text.clone(), params, &term, term.locals()), term))
    }

    pub(super) fn finish(&mut self, name: String, params: Vec<Local>, result: &Term, joined: Vec<Local>) -> Lambda {
        let body = std::mem::take(&mut self.body.block);
        Lambda { name, params, captures: vec![], body, results: result.locals(), joined, nesting: self.nesting }
    }
}

pub(super) fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}
