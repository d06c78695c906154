//! Statements and branches.

use std::collections::BTreeSet;

use kernelrt::spec::FaultKind;

use super::constant::Const;
use super::flow::{Binding, End, Names, RESULT};
use super::join::Joining;
use super::number::Number;
use super::term::Term;
use super::tree::{Block, Exit, StmtKind as Typed};
use super::{Checked, Checker, scan};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Expr, Name, Stmt, StmtKind};

impl<'a> Checker<'a> {
    /// Checks a function's body until the types of its lists have settled, and the names that it reads early.
    pub(super) fn whole_body(&mut self, body: &'a [Stmt]) {
        let (names, statements) = (self.body.names.clone(), self.body.block.len());
        let (diagnostics, writes) = (self.body.diagnostics.len(), self.body.written.len());
        self.body.growth.names = scan::grown(body).into_iter().filter(|name| names.contains_key(name)).collect();
        loop {
            let found = |this: &Self| (this.body.read_early.len(), this.body.blended.len());
            let before = found(self);
            self.statements(body);
            if !self.body.growth.learn() && found(self) == before {
                return;
            }
            (self.body.names, self.body.end, self.body.raises) = (names.clone(), None, None);
            self.body.block.truncate(statements);
            self.body.diagnostics.truncate(diagnostics);
            self.body.written.truncate(writes);
            self.body.returns.clear();
            self.body.loop_heads.clear();
            self.body.tried_in_vain.clear();
        }
    }

    pub(super) fn statements(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            if self.body.end.is_some() {
                break;
            }
            self.body.waiting = 0;
            let result = self.at(stmt.span, |this| this.statement(stmt));
            if result.is_err() && self.body.trials > 0 {
                self.body.end = Some(End::Halts);
            } else if self.recover(result).is_none() {
                for name in scan::assigned(std::slice::from_ref(stmt), true) {
                    self.body.names.insert(name, Binding::Failed);
                }
                // What a failed statement would have done is unknown, so a missing `return` is not reported.
                scan::statements(std::slice::from_ref(stmt), &mut |inner| {
                    self.body.end =
                        self.body
                            .end
                            .or(matches!(inner.kind, StmtKind::Return(_) | StmtKind::Raise { .. })
                                .then_some(End::Leaves));
                });
            }
        }
    }

    fn statement(&mut self, stmt: &'a Stmt) -> Checked<()> {
        match &stmt.kind {
            StmtKind::Assign { targets, value } => self.assignment(targets, value),
            StmtKind::Augment { target, op, value } => self.update(target, *op, value),
            StmtKind::If { condition, then, otherwise } => self.if_statement(condition, then, otherwise),
            StmtKind::For { target, iterable, body, otherwise } => {
                self.for_statement(target, iterable, body, otherwise)
            }
            StmtKind::While { condition, body, otherwise } => self.while_statement(condition, body, otherwise),
            StmtKind::Assert { condition, message } => {
                let ok = self.test(condition)?;
                if self.in_prelude() && ok == Const::Bool(false).into() {
                    self.body.end = Some(End::Halts);
                    return Err(self.error(message.clone().unwrap_or_default()).into());
                }
                let kind = if self.in_prelude() { FaultKind::Value } else { FaultKind::Assertion };
                // Where nothing else could return, what follows must still say what the function gives.
                let has_another_way = self.body.depth > 0 || !self.body.returns.is_empty();
                if has_another_way && matches!(&ok, Term::Const(ok) if !ok.is_true()) {
                    self.body.end = Some(End::Halts);
                }
                self.require(&ok, kind, message.as_deref().unwrap_or("an assertion failed"), &[])
            }
            StmtKind::Raise { exception, message } => self.raise(exception, message.as_ref()),
            StmtKind::Return(value) => self.return_statement(value.as_ref()),
            StmtKind::Break | StmtKind::Continue => {
                let is_break = matches!(stmt.kind, StmtKind::Break);
                let Some(mut paths) = self.body.loops.pop() else {
                    let keyword = if is_break { "break" } else { "continue" };
                    return Err(self.error(format!("`{keyword}` is outside a loop")).into());
                };
                match is_break {
                    true => paths.breaks.push(self.leave(Exit::Break, self.body.names.clone())),
                    false => paths.continues.push(self.leave(Exit::Continue, self.body.names.clone())),
                }
                self.body.loops.push(paths);
                Ok(())
            }
            StmtKind::Pass => Ok(()),
            StmtKind::Expr(value) => {
                let writes = self.body.written.len();
                self.body.unused_value = value.span;
                let is_pop = scan::list_call(value).is_some_and(|(name, ..)| self.grows(name));
                if self.changing_lists(value)? == Term::None || is_pop || self.body.written.len() > writes {
                    return Ok(());
                }
                self.refuse("this value is not used", "assign it to a name or return it: this changes no array")
            }
        }
    }

    fn raise(&mut self, exception: &Name, message: Option<&'a Expr>) -> Checked<()> {
        let text = match message.map(|message| self.value(message)).transpose()? {
            None => format!("{} was raised", exception.text),
            Some(Term::Text(text)) => text.to_string(),
            Some(other) => return self.refuse(format!("the message is {other}"), "write a constant string"),
        };
        let (kind, shown) = match exception.text.as_str() {
            "AssertionError" => (FaultKind::Assertion, text.clone()),
            "IndexError" => (FaultKind::Index, text.clone()),
            "ValueError" => (FaultKind::Value, text.clone()),
            "OverflowError" => (FaultKind::Overflow, text.clone()),
            "MemoryError" => (FaultKind::Memory, text.clone()),
            other => (FaultKind::Value, if message.is_some() { format!("{other}: {text}") } else { text.clone() }),
        };
        // The runtime would put a number in the place of `{0}`, and a word joiner does not show.
        let shown = shown.replace("{0}", "{\u{2060}0}").replace("{1}", "{\u{2060}1}").replace("{u}", "{\u{2060}u}");
        self.require(&Const::Bool(false).into(), kind, &shown, &[])?;
        self.halt(if self.in_prelude() {
            self.error(text)
        } else {
            self.error(format!("this always raises: {shown}"))
        });
        Ok(())
    }

    /// Ends a path that has failed. `error` is for whatever needs a value of the body, if it has no other path.
    pub(super) fn halt(&mut self, error: Diagnostic) {
        self.body.end = Some(End::Halts);
        if self.body.depth == 0 && self.body.returns.is_empty() {
            self.body.raises = Some(error);
        }
    }

    /// Ends the call with a fault unless `ok`.
    pub(super) fn require(&mut self, ok: &Term, kind: FaultKind, message: &str, details: &[&Term]) -> Checked<()> {
        let ok = self.operand(ok)?.local;
        let details =
            details.iter().map(|detail| Ok(self.convert(detail, Number::INT)?.local)).collect::<Checked<_>>()?;
        self.push(Typed::Assert { ok, kind, message: message.into(), details });
        Ok(())
    }

    pub(super) fn return_statement(&mut self, value: Option<&'a Expr>) -> Checked<()> {
        let term = match (value, self.body.kernel.is_some()) {
            (_, true) => self.kernel_results(value)?,
            // A kernel whose results are being inferred.
            (Some(value), false) if self.calls.is_empty() => self.object(value).and_then(|it| self.all_present(it))?,
            (Some(value), false) => self.object(value)?,
            (None, false) => Term::None,
        };
        let path = self.leave(Exit::Return, Names::unit(RESULT, Binding::new(term)));
        self.body.returns.push(path);
        Ok(())
    }

    fn if_statement(&mut self, condition: &'a Expr, then: &'a [Stmt], otherwise: &'a [Stmt]) -> Checked<()> {
        let condition = self.test(condition);
        let condition = match self.recover(condition) {
            Some(Term::Const(constant)) => {
                self.statements(if constant.is_true() { then } else { otherwise });
                return Ok(());
            }
            Some(condition) => self.operand(&condition)?.local,
            None => self.fresh(Number::BOOL, 0).local,
        };
        let before = self.body.names.clone();
        let [(mut then, after_then), (mut otherwise, after_otherwise)] =
            [then, otherwise].map(|body| self.path(before.clone(), |this| this.statements(body)));
        let (mut joined, mut rest) = (Vec::new(), Block::new());
        match (after_then, after_otherwise) {
            (Ok(a), Ok(b)) => {
                let meeting = self.meet(&[&a, &b], &BTreeSet::new(), Joining::Values);
                then.extend(self.moves(&a, &meeting));
                otherwise.extend(self.moves(&b, &meeting));
                joined = meeting.locals();
                self.body.names = meeting.names;
            }
            (Ok(names), Err(End::Leaves)) | (Err(End::Leaves), Ok(names)) => self.body.names = names,
            // Whatever gets past a side that halts has taken the other, which so needs no condition.
            (Ok(names), Err(End::Halts)) => (self.body.names, rest) = (names, std::mem::take(&mut then)),
            (Err(End::Halts), Ok(names)) => (self.body.names, rest) = (names, std::mem::take(&mut otherwise)),
            (Err(a), Err(b)) => self.body.end = Some(if a == b { a } else { End::Halts }),
        }
        self.push(Typed::If { condition, then, otherwise, joined });
        self.body.block.extend(rest);
        Ok(())
    }

    /// Checks a block from some names, and gives the names at its end, or why it never gets there.
    pub(super) fn path(&mut self, names: Names<'a>, check: impl FnOnce(&mut Self)) -> (Block, Result<Names<'a>, End>) {
        self.body.names = names;
        self.body.depth += 1;
        let (block, ()) = self.nested(check);
        self.body.depth -= 1;
        (block, self.body.end.take().map_or_else(|| Ok(self.body.names.clone()), Err))
    }
}
