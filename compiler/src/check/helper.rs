//! Calls of helpers, and uses of constants, which are helpers without parameters.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::flow::{Binding, RESULT};
use super::join::Joining;
use super::term::{Operand, Origin, Term};
use super::tree::{self, Lambda, Local, StmtKind};
use super::{Body, Checked, Checker, Failure, scan};
use crate::diagnostic::{Diagnostic, Severity};
use crate::limits::TERMS;
use crate::program::Item;
use crate::syntax::ast::{Name, Stmt};

/// A helper checked for one list of argument types.
pub(super) struct Instance {
    /// With what it returns. None if it has an error.
    checked: Option<(Rc<Lambda>, Term)>,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Checker<'a> {
    /// Calls the prelude's helper of this name.
    pub(super) fn call_prelude(&mut self, name: &str, args: &[Term]) -> Checked<Term> {
        let item = self.program.prelude(name).ok_or_else(|| self.error(format!("the prelude has no `{name}`")))?;
        self.call_item(item, args)
    }

    pub(super) fn call_item(&mut self, item: Item<'a>, args: &[Term]) -> Checked<Term> {
        let (name, parameters) = match item {
            Item::Helper(helper) => (&helper.name, helper.parameters.len()),
            Item::Constant(constant) => (&constant.name, 0),
        };
        if args.len() != parameters {
            let message = format!("`{}` takes {}, but is given {}", name.text, arguments(parameters), args.len());
            return Err(self.error(message).label(name.span, "defined here").into());
        }
        let args = Term::Tuple(args.to_vec());
        let instance = self.instance(item, name, args.coarse().erased())?;
        for diagnostic in &instance.diagnostics {
            let is_first_call = diagnostic.labels.iter().all(|(_, label)| label != IN_CALL);
            let explains = parameters > 0 && is_first_call && diagnostic.severity == Severity::Error;
            let diagnostic = if explains { diagnostic.clone().label(self.span, IN_CALL) } else { diagnostic.clone() };
            if !self.body.diagnostics.iter().any(|old| old.span == diagnostic.span && old.message == diagnostic.message)
            {
                self.body.diagnostics.push(diagnostic);
            }
        }
        let (callee, returned) = instance.checked.clone().ok_or(Failure::Reported)?;
        let mut origins: BTreeMap<Origin, BTreeSet<Origin>> = (callee.params.iter().zip(args.operands()))
            .map(|(&param, arg)| (Origin::Parameter(param), arg.origins.clone()))
            .collect();
        let result = returned.map(&mut |inner| {
            let local = self.fresh(inner.number, inner.rank).local;
            let mut outer = Operand { local, origins: BTreeSet::new(), ..*inner };
            for &origin in &inner.origins {
                let made = || [if origin.is_made() { self.new_origin() } else { origin }].into();
                outer.origins.extend(origins.entry(origin).or_insert_with(made).iter());
            }
            outer
        });
        if !matches!((item, &result), (Item::Constant(_), Term::Const(_))) {
            self.push(StmtKind::Call { callee, args: args.locals(), results: result.locals() });
        }
        Ok(result)
    }

    fn instance(&mut self, item: Item<'a>, name: &'a Name, types: Term) -> Checked<Rc<Instance>> {
        let key = (name.span, types);
        if let Some(instance) = self.instances.get(&key) {
            return Ok(instance.clone());
        }
        // The prelude goes through tuples by recursion, which their lengths end.
        if self.calls.contains(&name.span) && !name.span.file.is_prelude() {
            return match item {
                Item::Helper(_) => self.refuse(format!("`{}` calls itself", name.text), "use a `while` or `for` loop"),
                Item::Constant(_) => Err(self.error(format!("`{}` is defined in terms of itself", name.text)).into()),
            };
        }
        if self.calls.len() > TERMS {
            return Err(self.error(format!("helpers and constants nest past the limit of {TERMS}")).into());
        }
        self.calls.push(name.span);
        let caller = std::mem::take(&mut self.body);
        let checked = self.at(name.span, |this| this.item_body(item, &key.1));
        let Body { diagnostics, .. } = std::mem::replace(&mut self.body, caller);
        self.calls.pop();
        let failed = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        let checked = checked.filter(|_| !failed).map(|(lambda, term)| (Rc::new(lambda), term));
        let instance = Rc::new(Instance { checked, diagnostics });
        self.instances.insert(key, instance.clone());
        Ok(instance)
    }

    fn item_body(&mut self, item: Item<'a>, types: &Term) -> Option<(Lambda, Term)> {
        match item {
            Item::Helper(helper) => {
                let params = types.map(&mut |like| {
                    let param = self.fresh(like.number, like.rank);
                    let origins = param.origins.iter().map(|_| Origin::Parameter(param.local)).collect();
                    Operand { local: param.local, origins, ..*like }
                });
                let Term::Tuple(terms) = &params else { unreachable!("arguments are a tuple") };
                for (name, term) in helper.parameters.iter().zip(terms) {
                    let kept = self.keep(term, Some(&name.text));
                    self.body.names.insert(&name.text, Binding::new(kept));
                }
                self.function(&helper.name, params.locals(), &helper.body)
            }
            Item::Constant(constant) => {
                let value = self.value(&constant.value);
                let term = self.recover(value)?.map(&mut |operand| Operand {
                    origins: operand.origins.iter().map(|_| Origin::Constant).collect(),
                    ..operand.clone()
                });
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
        self.statements(body);
        if self.body.end.is_none() {
            let result = match self.body.kernel.as_ref().is_some_and(|kernel| kernel.results.is_empty()) {
                true => self.return_statement(None),
                false => Err(Diagnostic::error(name.span, format!("`{}` can end without a `return`", name.text))
                    .label(body.last().map_or(name.span, |last| last.span), "a path goes on past this statement")
                    .into()),
            };
            self.recover(result)?;
        }
        let returns = std::mem::take(&mut self.body.returns);
        if returns.is_empty() {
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
        Lambda { name, params, captures: vec![], cost: tree::cost(&body), body, results: result.locals(), joined }
    }
}

const IN_CALL: &str = "in this call";

pub(super) fn arguments(count: usize) -> String {
    format!("{count} argument{}", if count == 1 { "" } else { "s" })
}
