//! `for` and `while`, and the types that a loop carries.

use std::collections::BTreeSet;

use super::flow::{Binding, End, Meeting, Names, changes};
use super::join::Joining;
use super::number::Number;
use super::term::Term;
use super::tree::{Block, Header, Loop, StmtKind as Typed};
use super::{Checked, Checker, Failure, LoopPaths, scan};
use crate::syntax::ast::{Expr, Stmt};

impl<'a> Checker<'a> {
    pub(super) fn for_statement(
        &mut self,
        target: &'a Expr,
        iterable: &'a Expr,
        body: &'a [Stmt],
        otherwise: &'a [Stmt],
    ) -> Checked<()> {
        if let Some(items) = self.unlike_items(iterable, body)? {
            let writes = self.body.written.len();
            let each = items.iter().try_for_each(|item| {
                if self.body.end.is_none() {
                    self.refuse_missed_writes(&[item], writes)?;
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
        self.refuse_missed_writes(&sequence.arrays(), writes)?;
        self.refuse_writes_under(iterable, target, body)?;
        if !sequence.is_fixed {
            self.warn_of_running_sums(body, None);
        }
        Ok(())
    }

    pub(super) fn while_statement(
        &mut self,
        condition: &'a Expr,
        body: &'a [Stmt],
        otherwise: &'a [Stmt],
    ) -> Checked<()> {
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
        let mut is_trial = false;
        loop {
            self.body.names = head.names.clone();
            let (header, mut block, can_end) = header(self)?;
            self.body.loops.push(LoopPaths::default());
            self.body.trials += usize::from(is_trial);
            let (rest, end) = self.path(self.body.names.clone(), &body);
            self.body.trials -= usize::from(is_trial);
            let paths = self.body.loops.pop().unwrap_or_default();
            block.extend(rest);
            let again = paths.continues.iter().map(|path| &path.names).chain(&end);
            let next = self.meet(&Vec::from_iter([&head.names].into_iter().chain(again)), &changing, Joining::Head);
            let has_failed = changes(&head.names, &next.names).any(|name| next.names[name] == Binding::Failed);
            let is_settled = has_failed || next.is_like(&head);
            let was_trial = is_trial;
            self.body.tried_in_vain.extend((was_trial && is_settled).then_some(self.span));
            is_trial = has_failed && self.deserves_trial(&head.names, &changing);
            if is_settled && !is_trial && !was_trial {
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
            if !is_settled {
                changing.extend(&next.joined);
                head = next;
            }
            self.body.diagnostics.truncate(diagnostics);
            self.body.returns.truncate(returns);
        }
    }

    /// What fails on a name with no value may be meant only for later turns. A trial finds what the other paths bring.
    fn deserves_trial(&self, head: &Names<'a>, changing: &BTreeSet<&'a str>) -> bool {
        let lacks_value = |name: &&str| match head.get(name) {
            Some(Binding::Unassigned) => self.body.read_early.contains(name),
            binding => binding.and_then(Binding::term) == Some(&Term::None),
        };
        !self.body.tried_in_vain.contains(&self.span) && changing.iter().any(lacks_value)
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
