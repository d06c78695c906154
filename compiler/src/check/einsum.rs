//! Sums of products in Einstein's notation.

use std::collections::BTreeMap;

use super::term::{Operand, Term};
use super::tree::StmtKind;
use super::{Checked, Checker};
use crate::syntax::ast::BinaryOp;

/// They are in the order of a result whose axes are not written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// An axis under `...`, which has this many after it there.
    Unnamed(std::cmp::Reverse<usize>),
    Letter(char),
}

impl Checker<'_> {
    /// `einsum(subscripts, operands, dtype)`
    pub(super) fn einsum(&mut self, args: &[Term]) -> Checked<Term> {
        let [Term::Text(subscripts), Term::Tuple(operands), dtype, ..] = args else {
            return self.refuse("`einsum` takes a constant string first", "write one like \"ij,jk->ik\"");
        };
        let mut arrays = Vec::new();
        for operand in operands {
            self.refuse_number_for_array("`einsum`", operand)?;
            let array = self.as_one_array(operand).and_then(|array| self.as_ndarray(&array, dtype, &Term::None))?;
            let kept = self.keep(&array, None);
            arrays.push(self.operand(&kept)?);
        }
        let ranks = Vec::from_iter(arrays.iter().map(|array| array.rank));
        let (inputs, output) = parse(subscripts, &ranks).map_err(|message| self.error(message))?;

        let mut sizes = BTreeMap::<Label, Operand>::new();
        for (array, labels) in arrays.iter().zip(&inputs) {
            for (size, label) in self.shape(array).into_iter().zip(labels) {
                let first = sizes.entry(*label).or_insert(size.clone()).local;
                self.push(StmtKind::SameSize(first, size.local));
            }
        }
        // As in `@`, the sums come before the last axis of the result if an operand's rows run along that.
        let has_columns = inputs.iter().any(|labels| labels.last().is_some_and(|last| Some(last) == output.last()));
        let (rows, columns) = output.split_at(output.len() - usize::from(has_columns));
        let order = Vec::from_iter(rows.iter().chain(sizes.keys().filter(|it| !output.contains(it))).chain(columns));
        let shape = Vec::from_iter(order.iter().map(|label| sizes[label].clone()));
        let products = self.generate(&shape, false, |this, at| {
            let index = |label: &Label| at[order.iter().position(|it| *it == label).expect("it has a size")].clone();
            let mut factors = arrays.iter().zip(&inputs).map(|(array, labels)| match array.rank {
                0 => array.clone(),
                _ => this.element(array, &Vec::from_iter(labels.iter().map(index))),
            });
            let (first, rest) = (factors.next().expect("the subscripts name one"), Vec::from_iter(factors));
            let first = this.convert(&first.clone().into(), first.number.loaded())?.into();
            rest.into_iter().try_fold(first, |all, factor| this.binary(BinaryOp::Multiply, &all, &factor.into()))
        })?;
        let summed = Vec::from_iter((rows.len()..order.len() - columns.len()).map(|axis| Term::int(axis as i64)));
        match &arrays[..] {
            _ if !summed.is_empty() => self.builtin("folded", &[products, Term::Tuple(summed)]),
            [only] => Ok(self.as_view(&products, &only.clone().into())),
            _ => Ok(products),
        }
    }
}

/// The labels of each operand's axes, and of the result's.
fn parse(subscripts: &str, ranks: &[usize]) -> Result<(Vec<Vec<Label>>, Vec<Label>), String> {
    let text = subscripts.replace(' ', "");
    let (left, right) = text.split_once("->").map_or((&text[..], None), |(left, right)| (left, Some(right)));
    let terms = Vec::from_iter(left.split(','));
    if terms.len() != ranks.len() {
        return Err(format!("the subscripts are for {} arrays, but there are {}", terms.len(), ranks.len()));
    }
    let mut inputs = Vec::new();
    for (term, &rank) in terms.iter().zip(ranks) {
        let named = labels(term, 0)?.len();
        let all = labels(term, rank.saturating_sub(named))?;
        if all.len() != rank {
            return Err(format!("`{term}` names {named} axes of an array that has {rank}"));
        }
        inputs.push(all);
    }
    let mut counts = BTreeMap::<Label, usize>::new();
    inputs.iter().flatten().for_each(|label| *counts.entry(*label).or_default() += 1);
    let is_unnamed = |label: &Label| matches!(label, Label::Unnamed(_));
    let Some(right) = right else {
        let kept = counts.into_iter().filter(|(label, count)| is_unnamed(label) || *count == 1);
        return Ok((inputs, kept.map(|(label, _)| label).collect()));
    };
    let output = labels(right, counts.keys().filter(|label| is_unnamed(label)).count())?;
    if !output.iter().all(|label| counts.remove(label).is_some()) {
        return Err(format!("each letter of `{right}` must be there once, and on the left too"));
    }
    if counts.keys().any(is_unnamed) {
        return Err("the axes under `...` cannot be summed; write `...` after `->` too".into());
    }
    Ok((inputs, output))
}

/// With this many in the place of any `...`.
fn labels(term: &str, unnamed: usize) -> Result<Vec<Label>, String> {
    let (before, after) = term.split_once("...").map_or((term, None), |(before, after)| (before, Some(after)));
    if let Some(other) = before.chars().chain(after.unwrap_or("").chars()).find(|c| !c.is_ascii_alphabetic()) {
        return Err(format!("subscripts are letters and one `...`, but `{term}` has `{other}`"));
    }
    let middle = (0..after.map_or(0, |_| unnamed)).rev().map(|later| Label::Unnamed(std::cmp::Reverse(later)));
    let letters = |text: &'_ str| Vec::from_iter(text.chars().map(Label::Letter));
    Ok(letters(before).into_iter().chain(middle).chain(letters(after.unwrap_or(""))).collect())
}
