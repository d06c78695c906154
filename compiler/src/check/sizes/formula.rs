//! Sizes as formulas of a kernel's dimensions and integer parameters, kept as plain as can be proven right.

use std::collections::BTreeMap;

/// A formula with more atoms is given up, since proofs cost two to the power of that.
const MOST_ATOMS: usize = 10;

/// A constant plus multiples of atoms.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Formula {
    terms: BTreeMap<Atom, i64>,
    constant: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Atom {
    Dimension(usize),
    /// Or any other integer that has a name.
    Parameter(usize),
    Product(Formula, Formula),
    /// It floors.
    Quotient(Formula, Formula),
    Min(Formula, Formula),
    Max(Formula, Formula),
}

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

impl Atom {
    fn operands(&self) -> Option<[&Formula; 2]> {
        match self {
            Atom::Dimension(_) | Atom::Parameter(_) => None,
            Atom::Product(a, b) | Atom::Quotient(a, b) | Atom::Min(a, b) | Atom::Max(a, b) => Some([a, b]),
        }
    }
}

impl Formula {
    pub fn constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn atom(&self) -> Option<&Atom> {
        self.terms.keys().next().filter(|&atom| *self == atom.clone().into())
    }

    fn atoms(&self) -> usize {
        self.terms.keys().map(|atom| 1 + atom.operands().into_iter().flatten().map(Formula::atoms).sum::<usize>()).sum()
    }

    fn bounded(self) -> Option<Formula> {
        (self.atoms() <= MOST_ATOMS).then_some(self)
    }

    /// `self + factor * other`
    fn plus_times(&self, factor: i64, other: &Formula) -> Option<Formula> {
        let mut sum = self.clone();
        sum.constant = sum.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for (atom, multiple) in &other.terms {
            let own = sum.terms.entry(atom.clone()).or_default();
            *own = own.checked_add(multiple.checked_mul(factor)?)?;
        }
        sum.terms.retain(|_, multiple| *multiple != 0);
        Some(sum)
    }

    pub fn plus(&self, other: &Formula) -> Option<Formula> {
        self.plus_times(1, other)?.bounded()
    }

    pub fn minus(&self, other: &Formula) -> Option<Formula> {
        self.plus_times(-1, other)?.bounded()
    }

    pub fn times(&self, other: &Formula) -> Option<Formula> {
        match (self.constant(), other.constant()) {
            (Some(factor), _) => Formula::default().plus_times(factor, other),
            (_, Some(factor)) => Formula::default().plus_times(factor, self),
            _ => Formula::from(Atom::Product(self.min(other).clone(), self.max(other).clone())).bounded(),
        }
    }

    pub fn over(&self, other: &Formula) -> Option<Formula> {
        match other.constant() {
            Some(divisor @ 1..) if self.terms.values().all(|multiple| multiple % divisor == 0) => {
                let terms = self.terms.iter().map(|(atom, multiple)| (atom.clone(), multiple / divisor)).collect();
                Some(Formula { terms, constant: self.constant.div_euclid(divisor) })
            }
            Some(..=0) => None,
            _ => Formula::from(Atom::Quotient(self.clone(), other.clone())).bounded(),
        }
    }

    pub fn least(&self, other: &Formula) -> Option<Formula> {
        self.extreme(other, false)
    }

    pub fn greatest(&self, other: &Formula) -> Option<Formula> {
        self.extreme(other, true)
    }

    fn extreme(&self, other: &Formula, is_max: bool) -> Option<Formula> {
        let loses = |a: &Formula, b: &Formula| if is_max { a.is_at_most(b) } else { b.is_at_most(a) };
        for (a, b) in [(self, other), (other, self)] {
            if loses(a, b) {
                return Some(b.clone());
            }
        }
        // The outer bound may make an inner one needless, as in `max(max(N - 1, 0) - 1, 0)`.
        for (a, b) in [(self, other), (other, self)] {
            if let Some((is_greatest, [first, second])) = a.cases()
                && is_greatest == is_max
                && (loses(&first, b) || loses(&second, b))
            {
                return if loses(&first, b) { second } else { first }.extreme(b, is_max);
            }
        }
        let (a, b) = (self.max(other).clone(), self.min(other).clone());
        Formula::from(if is_max { Atom::Max(a, b) } else { Atom::Min(a, b) }).bounded()
    }

    /// Two plainer formulas that it is the greater of, or else the lesser.
    fn cases(&self) -> Option<(bool, [Formula; 2])> {
        let (atom, &multiple) = self.terms.iter().find(|(atom, _)| matches!(atom, Atom::Min(..) | Atom::Max(..)))?;
        let (rest, [a, b]) = (self.plus_times(-multiple, &atom.clone().into())?, atom.operands()?);
        Some((
            matches!(atom, Atom::Max(..)) == (multiple > 0),
            [rest.plus_times(multiple, a)?, rest.plus_times(multiple, b)?],
        ))
    }

    /// Whether that can be proven.
    pub fn is_at_most(&self, other: &Formula) -> bool {
        self.terms == other.terms && self.constant <= other.constant
            || other.plus_times(-1, self).is_some_and(|difference| difference.is_natural())
    }

    fn is_natural(&self) -> bool {
        let is_natural = |atom: &Atom| match atom.operands() {
            Some(operands) => operands.into_iter().all(Formula::is_natural),
            None => matches!(atom, Atom::Dimension(_)),
        };
        match self.cases() {
            Some((true, cases)) => cases.iter().any(Formula::is_natural),
            Some((false, cases)) => cases.iter().all(Formula::is_natural),
            None => self.constant >= 0 && self.terms.iter().all(|(atom, &multiple)| multiple > 0 && is_natural(atom)),
        }
    }

    /// As a signature writes it, so that `*` may follow. `name` gives those of dimensions and parameters.
    pub fn spelled(&self, name: &dyn Fn(&Atom) -> String) -> String {
        let is_tight = |atom: &Atom| !matches!(atom, Atom::Product(..) | Atom::Quotient(..));
        match self.constant().is_some_and(|constant| constant >= 0) || self.atom().is_some_and(is_tight) {
            true => self.sum(name),
            false => format!("({})", self.sum(name)),
        }
    }

    fn sum(&self, name: &dyn Fn(&Atom) -> String) -> String {
        let term = |(atom, &multiple): (&Atom, &i64)| {
            let text = match atom {
                _ if multiple.unsigned_abs() > 1 => {
                    format!("{} * {}", multiple.unsigned_abs(), Formula::from(atom.clone()).spelled(name))
                }
                Atom::Dimension(_) | Atom::Parameter(_) => name(atom),
                Atom::Product(a, b) => format!("{} * {}", a.spelled(name), b.spelled(name)),
                Atom::Quotient(a, b) => format!("{} // {}", a.spelled(name), b.spelled(name)),
                Atom::Min(a, b) => format!("min({}, {})", a.sum(name), b.sum(name)),
                Atom::Max(a, b) => format!("max({}, {})", a.sum(name), b.sum(name)),
            };
            (multiple < 0, text)
        };
        let mut terms = Vec::from_iter(self.terms.iter().map(term));
        terms.sort_by_key(|&(is_negative, _)| is_negative);
        if self.constant != 0 {
            let leads = self.constant > 0 && terms.first().is_some_and(|&(is_negative, _)| is_negative);
            let constant = (self.constant < 0, self.constant.unsigned_abs().to_string());
            terms.insert(if leads { 0 } else { terms.len() }, constant);
        }
        // A leading minus would bind more tightly than `//`.
        let first = if terms.first().is_some_and(|term| !term.0) { terms.remove(0).1 } else { "0".into() };
        terms
            .iter()
            .fold(first, |sum, (is_negative, text)| format!("{sum} {} {text}", if *is_negative { '-' } else { '+' }))
    }
}
