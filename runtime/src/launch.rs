//! The rules for launching a shader, as data that every host reads alike. `docs/shaders.md` defines them.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::ops;

/// One way to run a shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// Dispatched in this order, in each pass.
    pub entry_points: Vec<String>,
    pub workgroup_size: u32,
    pub rules: Rules<Formula>,
    /// The core dimensions along which its arguments may be bound in parts.
    pub cuts: Vec<usize>,
}

/// Formulas, or their values for one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rules<T> {
    /// A call takes the first launch for which this is positive.
    pub when: T,
    /// A call with more is made in halves.
    pub max_positions: T,
    /// If it is positive, one invocation would run for so long that the call is refused.
    pub too_long: T,
    pub work_bytes: T,
    pub passes: T,
    pub workgroups: T,
    /// The most of those in one dispatch.
    pub at_once: T,
}

impl<T> Rules<T> {
    pub const NAMES: [&'static str; 7] =
        ["when", "max_positions", "too_long", "work_bytes", "passes", "workgroups", "at_once"];

    /// In the order of [`Self::NAMES`].
    pub fn all(&self) -> [&T; 7] {
        let Rules { when, max_positions, too_long, work_bytes, passes, workgroups, at_once } = self;
        [when, max_positions, too_long, work_bytes, passes, workgroups, at_once]
    }

    pub fn of([when, max_positions, too_long, work_bytes, passes, workgroups, at_once]: [T; 7]) -> Rules<T> {
        Rules { when, max_positions, too_long, work_bytes, passes, workgroups, at_once }
    }
}

impl Rules<Formula> {
    /// Their values, of which none is below 0. None if a formula is damaged.
    pub fn at(&self, positions: u32, sizes: &[usize]) -> Option<Rules<u64>> {
        let values = self.all().map(|formula| formula.evaluate(positions, sizes));
        values.iter().all(Option::is_some).then(|| Rules::of(values.map(|value| value.unwrap_or(0).max(0) as u64)))
    }
}

/// An integer that follows from the sizes of a call, in postfix notation: `positions 255 + 256 /`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Formula(pub String);

impl Formula {
    pub fn positions() -> Formula {
        Formula("positions".into())
    }

    /// The size of a core dimension.
    pub fn dimension(index: usize) -> Formula {
        Formula(format!("d{index}"))
    }

    pub fn constant(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    pub fn at_most(self, other: impl Into<Formula>) -> Formula {
        self.then("min", other.into())
    }

    pub fn at_least(self, other: impl Into<Formula>) -> Formula {
        self.then("max", other.into())
    }

    /// How many pieces of a size cover it.
    pub fn pieces(self, size: u32) -> Formula {
        (self + (i64::from(size) - 1)) / i64::from(size)
    }

    /// How often 1 must be multiplied by a base to reach it.
    pub fn log(self, base: i64) -> Formula {
        self.then("log", base.into())
    }

    /// None if it is damaged. Arithmetic saturates.
    pub fn evaluate(&self, positions: u32, sizes: &[usize]) -> Option<i64> {
        let mut stack = Vec::new();
        for word in self.0.split(' ') {
            let value = match (word.parse(), word.strip_prefix('d')) {
                (Ok(number), _) => number,
                (_, Some(index)) => *sizes.get(index.parse::<usize>().ok()?)? as i64,
                _ if word == "positions" => positions.into(),
                _ => stack.pop().zip(stack.pop()).and_then(|(right, left)| apply(word, left, right))?,
            };
            stack.push(value);
        }
        stack.pop().filter(|_| stack.is_empty())
    }

    fn then(self, operator: &str, right: Formula) -> Formula {
        match (self.constant(), operator, right.constant()) {
            (Some(left), _, Some(right)) => apply(operator, left, right).expect("the operator exists").into(),
            (_, "+" | "-", Some(0)) | (_, "*" | "/", Some(1)) => self,
            (Some(0), "+", _) | (Some(1), "*", _) => right,
            (_, "min" | "max", _) if self == right => self,
            _ => Formula(format!("{} {} {operator}", self.0, right.0)),
        }
    }
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "+" => left.saturating_add(right),
        "-" => left.saturating_sub(right),
        "*" => left.saturating_mul(right),
        "/" => left.div_euclid(right.max(1)),
        "min" => left.min(right),
        "max" => left.max(right),
        "log" => left.saturating_sub(1).checked_ilog(right).map_or(0, |below| i64::from(below) + 1),
        _ => return None,
    })
}

impl From<i64> for Formula {
    fn from(number: i64) -> Formula {
        Formula(number.to_string())
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $word:literal),*) => {$(
        impl<T: Into<Formula>> ops::$name<T> for Formula {
            type Output = Formula;

            fn $method(self, right: T) -> Formula {
                self.then($word, right.into())
            }
        }
    )*};
}

operators!(Add add "+", Sub sub "-", Mul mul "*", Div div "/");
