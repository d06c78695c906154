//! Integers as a reader would write them, like `N - K + 1`. They are for showing, and prove nothing.

use std::collections::BTreeMap;

use super::tree::Local;
use crate::ir::Binary;

/// A sum of multiples of atoms.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Formula {
    terms: BTreeMap<Atom, i64>,
    constant: i64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Atom {
    /// A number, or the size of an axis, with its name if it has one.
    Variable(Local, usize, Option<String>),
    /// Like `M * N` or `N // 2`.
    Product(String),
    /// Like `min(M, N)`.
    Call(String),
}

/// Anything longer says less than `_` does.
const LONGEST: usize = 60;

impl From<i64> for Formula {
    fn from(constant: i64) -> Formula {
        Formula { terms: BTreeMap::new(), constant }
    }
}

impl From<Atom> for Formula {
    fn from(atom: Atom) -> Formula {
        Formula { terms: [(atom, 1)].into(), constant: 0 }
    }
}

impl Formula {
    pub fn variable(local: Local, axis: usize, name: Option<String>) -> Formula {
        Atom::Variable(local, axis, name).into()
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + scale * other`
    pub fn plus(&self, scale: i64, other: &Formula) -> Option<Formula> {
        let mut sum = self.clone();
        for (atom, coefficient) in &other.terms {
            let own = sum.terms.entry(atom.clone()).or_default();
            *own = own.checked_add(coefficient.checked_mul(scale)?)?;
        }
        sum.terms.retain(|_, coefficient| *coefficient != 0);
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(scale)?)?;
        (sum.terms.len() < LONGEST).then_some(sum)
    }

    /// It takes arrays to be so large that no size is negative, and no slice is empty.
    pub fn binary(&self, op: Binary, other: &Formula) -> Option<Formula> {
        let zero = Formula::default();
        let difference = self.plus(-1, other).and_then(|it| it.as_constant());
        Some(match (op, self.as_constant(), other.as_constant()) {
            (Binary::Add, ..) => self.plus(1, other)?,
            (Binary::Sub, ..) => self.plus(-1, other)?,
            (Binary::Mul, Some(scale), _) => zero.plus(scale, other)?,
            (Binary::Mul, _, Some(scale)) => zero.plus(scale, self)?,
            (Binary::Mul, ..) => Atom::Product(format!("{} * {}", self.operand()?, other.operand()?)).into(),
            (Binary::Div, Some(a), Some(b @ 1..)) => a.div_euclid(b).into(),
            (Binary::Div, _, Some(b @ 1..)) if self.terms.values().all(|coefficient| coefficient % b == 0) => {
                let terms = self.terms.iter().map(|(atom, coefficient)| (atom.clone(), coefficient / b)).collect();
                Formula { terms, constant: self.constant.div_euclid(b) }
            }
            (Binary::Div, ..) => Atom::Product(format!("{} // {}", self.operand()?, other.operand()?)).into(),
            (Binary::Min | Binary::Max, Some(a), Some(b)) => if op == Binary::Min { a.min(b) } else { a.max(b) }.into(),
            (Binary::Min | Binary::Max, ..) if let Some(difference) = difference => {
                if (difference < 0) == (op == Binary::Min) { self } else { other }.clone()
            }
            (Binary::Max, _, Some(0)) => self.clone(),
            (Binary::Max, Some(0), _) => other.clone(),
            (Binary::Min, ..) => Atom::Call(format!("min({}, {})", self.text()?, other.text()?)).into(),
            (Binary::Max, ..) => Atom::Call(format!("max({}, {})", self.text()?, other.text()?)).into(),
            _ => return None,
        })
    }

    /// None if a part of it has no name.
    pub fn text(&self) -> Option<String> {
        let mut terms = Vec::new();
        for (atom, &coefficient) in &self.terms {
            let name = match atom {
                Atom::Variable(.., name) => name.clone()?,
                Atom::Product(text) if coefficient != 1 => format!("({text})"),
                Atom::Product(text) | Atom::Call(text) => text.clone(),
            };
            let size = coefficient.unsigned_abs();
            terms.push((coefficient < 0, if size == 1 { name } else { format!("{size} * {name}") }));
        }
        terms.sort_by_key(|&(is_negative, _)| is_negative);
        if self.constant != 0 || terms.is_empty() {
            let leads = self.constant > 0 && terms.first().is_some_and(|&(is_negative, _)| is_negative);
            terms.insert(
                if leads { 0 } else { terms.len() },
                (self.constant < 0, self.constant.unsigned_abs().to_string()),
            );
        }
        let sign = |n: usize, is_negative: bool| [["", "-"], [" + ", " - "]][n.min(1)][usize::from(is_negative)];
        let text: String = terms.iter().enumerate().flat_map(|(n, term)| [sign(n, term.0), &term.1]).collect();
        (text.len() <= LONGEST).then_some(text)
    }

    /// The text, in parentheses if it has an operator.
    pub fn operand(&self) -> Option<String> {
        let is_call = self.constant == 0 && matches!(Vec::from_iter(&self.terms)[..], [(Atom::Call(_), 1)]);
        self.text().map(|text| if text.contains([' ', '-']) && !is_call { format!("({text})") } else { text })
    }
}
