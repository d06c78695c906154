//! Statements and control flow.

use std::collections::BTreeSet;

use kernelrt::spec::FaultKind;

use super::constant::Const;
use super::flow::{Binding, End, Meeting, Names, RESULT, changes};
use super::join::Joining;
use super::number::Number;
use super::term::Term;
use super::tree::{Block, Exit, Header, Loop, StmtKind as Typed};
use super::{Checked, Checker, Failure, LoopPaths, scan};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Expr, Name, Stmt, StmtKind};

impl<'a> Checker<'a> {
    pub(super) fn statements(&mut self, body: &'a [Stmt]) {
        for stmt in body {
            if self.body.end.is_some() {
                break;
            }
            self.body.waiting = 0;
            let result = self.at(stmt.span, |this| this.statement(stmt));
            if self.recover(result).is_none() {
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
    fn path(&mut self, names: Names<'a>, check: impl FnOnce(&mut Self)) -> (Block, Result<Names<'a>, End>) {
        self.body.names = names;
        self.body.depth += 1;
        let (block, ()) = self.nested(check);
        self.body.depth -= 1;
        (block, self.body.end.take().map_or_else(|| Ok(self.body.names.clone()), Err))
    }

    fn for_statement(
        &mut self,
        target: &'a Expr,
        iterable: &'a Expr,
        body: &'a [Stmt],
        otherwise: &'a [Stmt],
    ) -> Checked<()> {
        if let Some(items) = self.unlike_items(iterable, body)? {
            let each = items.iter().try_for_each(|item| {
                if self.body.end.is_none() {
                    self.assign(target, item, Some(iterable))?;
                    self.statements(body);
                }
                Ok(())
            });
            return each.map(|()| self.statements(otherwise));
        }
        let (sequence, writes) = (self.sequence(iterable)?, self.body.written.len());
        let (length, index) = (self.convert(&sequence.limit, Number::INT)?.local, self.index());
        self.share_with_loop(iterable, body);
        self.body.iterated.push(sequence.origins());
        let mut changing = self.rebound(body);
        changing.extend(scan::bound(target));
        let header = |this: &mut Self| {
            let (start, item) = this.nested(|this| {
                let item = this.item(&sequence, &index)?;
                this.assign(target, &item, None)
            });
            item.map(|()| (Header::Count { index: index.local, length }, start, true))
        };
        let checked = self.repeat(changing, sequence.is_short(), header, |this| this.statements(body), otherwise);
        self.body.iterated.pop();
        checked?;
        if self.body.written[writes..].iter().any(|written| sequence.has_bounds_on(written)) {
            let help = "go through `range(len(x))`, and index the array";
            return self.refuse("this loop writes to the array that it goes through, under another name", help);
        }
        self.refuse_writes_under(iterable, target, body)?;
        if !sequence.is_fixed {
            self.warn_of_running_sums(body, None);
        }
        Ok(())
    }

    fn while_statement(&mut self, condition: &'a Expr, body: &'a [Stmt], otherwise: &'a [Stmt]) -> Checked<()> {
        let header = |this: &mut Self| {
            let (test, result) = this.nested(|this| {
                let condition = this.test(condition)?;
                let can_end = !matches!(&condition, Term::Const(constant) if constant.is_true());
                Ok::<_, Failure>((this.operand(&condition)?.local, can_end))
            });
            result.map(|(condition, can_end)| (Header::While { test, condition }, Block::new(), can_end))
        };
        self.repeat(self.rebound(body), false, header, |this| this.statements(body), otherwise)?;
        self.warn_of_running_sums(body, Some(condition));
        Ok(())
    }

    /// The names that a loop's body gives new values. An array that it updates keeps its place.
    fn rebound(&self, body: &'a [Stmt]) -> BTreeSet<&'a str> {
        let is_array = |name: &&str| self.body.names.get(name).and_then(Binding::term).is_some_and(|it| it.rank() > 0);
        let mut names = scan::assigned(body, false);
        names.extend(scan::grown(body).into_iter().filter(|name| self.grows(name)));
        names.extend(scan::assigned(body, true).into_iter().filter(|name| !is_array(name)));
        names
    }

    /// Checks a loop until the types at its head settle. `header` also gives the statements that start each iteration,
    /// and whether the loop can end without a `break`.
    pub(super) fn repeat(
        &mut self,
        mut changing: BTreeSet<&'a str>,
        is_short: bool,
        mut header: impl FnMut(&mut Self) -> Checked<(Header, Block, bool)>,
        body: impl Fn(&mut Self),
        otherwise: &'a [Stmt],
    ) -> Checked<()> {
        if scan::jumps(otherwise) {
            let help = "set a flag there, and test it after the loop";
            return self.refuse("the `else` of a loop cannot `break` or `continue`", help);
        }
        let before = self.body.names.clone();
        let earlier = self.body.loop_heads.remove(&self.span).unwrap_or_default();
        let mut guess = before.clone();
        let is_number = |binding: &&Binding| binding.term().is_some_and(|term| term.origins().is_empty());
        guess.extend(changing.iter().filter_map(|&name| Some((name, earlier.get(name).filter(is_number)?.clone()))));
        let mut head = self.meet(&[&guess, &before], &changing, Joining::Head);
        let (diagnostics, returns) = (self.body.diagnostics.len(), self.body.returns.len());
        loop {
            self.body.names = head.names.clone();
            let (header, mut block, can_end) = header(self)?;
            self.body.loops.push(LoopPaths::default());
            let (rest, end) = self.path(self.body.names.clone(), &body);
            let paths = self.body.loops.pop().unwrap_or_default();
            block.extend(rest);
            let again = paths.continues.iter().map(|path| &path.names).chain(&end);
            let next = self.meet(&Vec::from_iter([&head.names].into_iter().chain(again)), &changing, Joining::Head);
            let has_failed = changes(&head.names, &next.names).any(|name| next.names[name] == Binding::Failed);
            if has_failed || next.is_like(&head) {
                if !has_failed {
                    block.extend(end.iter().flat_map(|end| self.moves(end, &head)));
                    self.fill(&paths.continues, &head);
                }
                let entry = self.moves(&before, &head);
                let it = Loop { carried: head.locals(), entry, header, body: block, joined: vec![], exhausted: vec![] };
                self.body.loop_heads.insert(self.span, head.names.clone());
                if !is_short {
                    self.doubt_sums(&it, &head.names);
                }
                head.take_wraps(&next);
                self.finish_loop(it, if has_failed { next } else { head }, &paths, can_end.then_some(otherwise));
                return Ok(());
            }
            changing.extend(&next.joined);
            head = next;
            self.body.diagnostics.truncate(diagnostics);
            self.body.returns.truncate(returns);
        }
    }

    /// A loop that can end without a `break` has the statements that it then runs.
    fn finish_loop(&mut self, mut it: Loop, head: Meeting<'a>, paths: &LoopPaths<'a>, otherwise: Option<&'a [Stmt]>) {
        if paths.breaks.is_empty() {
            self.body.end = otherwise.is_none().then_some(End::Halts);
            self.body.names = head.names;
            self.push(Typed::Loop(Box::new(it)));
            return self.statements(otherwise.unwrap_or_default());
        }
        let (block, exhausted) = self.path(head.names.clone(), |this| this.statements(otherwise.unwrap_or_default()));
        let exhausted = exhausted.ok().filter(|_| otherwise.is_some());
        let exits: Vec<&Names<'a>> = paths.breaks.iter().map(|path| &path.names).chain(&exhausted).collect();
        // A name that every `break` agrees on may still be defined inside the loop, so it too must be moved out.
        let is_inner = |name: &&str| exits[0].get(name).map(Binding::term) != head.names.get(name).map(Binding::term);
        let after = self.meet(&exits, &changes(exits[0], &head.names).filter(is_inner).collect(), Joining::Always);
        self.fill(&paths.breaks, &after);
        it.exhausted = block;
        it.exhausted.extend(exhausted.iter().flat_map(|names| self.moves(names, &after)));
        it.joined = after.locals();
        self.body.names = after.names;
        self.push(Typed::Loop(Box::new(it)));
    }
}
