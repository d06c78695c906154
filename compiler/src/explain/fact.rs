//! What an explanation can find, with its words and what to write instead.

use kernelrt::spec::FaultKind;

use crate::ir::{Binary, Construct, Fault, For, Function, Op, Scalar, Value};
use crate::remark::{Decision, Obstacle};

#[derive(Clone, PartialEq)]
pub(super) enum Fact {
    /// If `is_outer`, each lane has a whole core.
    Lanes {
        count: u32,
        scalar: Scalar,
        is_outer: bool,
    },
    /// A loop that no vector runs. Each iteration waits so many cycles for the one before.
    Scalar {
        chain: Chain,
        cycles: u32,
    },
    /// The same, inside a loop that has the lanes.
    InEachLane {
        chain: Chain,
        cycles: u32,
    },
    Gather {
        array: String,
        is_store: bool,
    },
    Strided {
        array: String,
        is_store: bool,
    },
    Columns {
        array: String,
        is_store: bool,
    },
    Masked {
        array: String,
        is_store: bool,
    },
    BothSides,
    /// A loop that lanes leave at different times.
    Slowest,
    Check(Fault),
    Division,
    Wide(Scalar),
    Power,
    /// If it `is_sampled`, only a few of the sorted elements are used.
    Sort {
        is_sampled: bool,
    },
    Prefix,
    /// A reduction picks the elements that equal something of the loop around it.
    ByValue,
    /// A loop copies all of an array in each iteration.
    Copy,
    Decided(Decision),
}

/// What a loop carries from one iteration to the next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chain {
    Nothing,
    Sum,
    RunningSum,
    Extreme,
    /// It may leave early.
    Search,
    /// Only what it stores at positions that the data gives.
    Scatter,
    Other,
}

impl Chain {
    pub fn of(function: &Function, it: &For) -> Chain {
        let uses = function.use_counts_in(&it.body);
        let of_one = |(&old, &new): (&Value, &Value)| {
            let (update, own_uses) = match function.def(new) {
                (Op::Select, &[_, update, kept] | &[_, kept, update]) if kept == old => (update, 2),
                _ => (new, 1),
            };
            let is_private = uses[old.index()] == own_uses && uses[new.index()] == 1;
            match function.def(update) {
                (Op::Binary(Binary::Add), &[a, b]) if a == old || b == old => {
                    if is_private {
                        Chain::Sum
                    } else {
                        Chain::RunningSum
                    }
                }
                (Op::Binary(Binary::Sub), &[total, _]) | (Op::Fma | Op::MulAdd, &[_, _, total])
                    if total == old && is_private =>
                {
                    Chain::Sum
                }
                _ if update != new && !function.def(update).1.contains(&old) => Chain::Extreme,
                _ => Chain::Other,
            }
        };
        let mut chains = it.carried().iter().zip(&it.body.yields).map(of_one);
        match chains.next() {
            None => Chain::Nothing,
            Some(Chain::RunningSum) if it.kind.construct != Construct::Scan => Chain::Other,
            Some(first) if chains.all(|other| other == first) => first,
            Some(_) => Chain::Other,
        }
    }

    fn help(self) -> Option<&'static str> {
        Some(match self {
            Chain::Sum => "write `sum(...)`, whose order suits the lanes, or put `@reassociate` above the kernel",
            Chain::Extreme => "write `min`, `max`, `argmin` or `argmax` of an array or a generator",
            Chain::Search => "if it seldom ends early, write `any`, `all` or `argmax` of an array of bools",
            _ => return None,
        })
    }
}

/// The words about one fact.
pub(super) struct Words {
    pub kind: &'static str,
    pub message: String,
    pub help: Option<&'static str>,
}

const ALONG_ROWS: &str = "let the innermost loop go along the last axis: swap the loops, or use whole rows";
const MORE_ROWS: &str = "put `...` in the signature and pass many rows in one call, so that each lane takes a row";

impl Fact {
    /// `subject` names the code at its place, and `decisions` are what the passes did there.
    pub fn words(&self, subject: &str, is_statement: bool, decisions: &[&Decision]) -> Option<Words> {
        let verb = |is_store: bool| if is_store { "written" } else { "read" };
        let wait = |cycles: u32| {
            if cycles > 1 { format!(", with about {cycles} cycles for each step") } else { String::new() }
        };
        let (kind, message, help) = match *self {
            Fact::Lanes { count, scalar, is_outer: true } => {
                let needs = format!("so a call needs {count} or more");
                ("lanes", format!("each of {count} lanes of {} takes an outer position, {needs}", dtype(scalar)), None)
            }
            Fact::Lanes { count, scalar, .. } => {
                let threads = if decisions.contains(&&Decision::Threads) { ", and on threads when large" } else { "" };
                ("lanes", format!("{subject} runs on {count} lanes of {}{threads}", dtype(scalar)), None)
            }
            Fact::Scalar { chain, cycles } => {
                let said = decisions.iter().find_map(|it| if let Decision::Scalar(it) = it { Some(*it) } else { None });
                let obstacle = match (chain, said) {
                    (Chain::Scatter, _) => Obstacle::Scatter,
                    (_, Some(obstacle)) => obstacle,
                    (Chain::Nothing, None) => Obstacle::SharedElement,
                    (_, None) => Obstacle::Recurrence,
                };
                let (kind, wait) =
                    if obstacle == Obstacle::Recurrence { ("serial", wait(cycles)) } else { ("scalar", String::new()) };
                let help =
                    chain.help().filter(|_| is_statement && obstacle == Obstacle::Recurrence).or(help_for(obstacle));
                (kind, format!("{subject} is not vectorised, because {obstacle}{wait}"), help)
            }
            Fact::InEachLane { chain, .. } if !is_statement && chain == Chain::Sum => return None,
            Fact::InEachLane { chain, cycles } => {
                let message = format!("each lane runs {subject} in order{}", wait(cycles));
                ("serial", message, chain.help().filter(|_| is_statement))
            }
            Fact::Gather { ref array, is_store } => (
                if is_store { "scatter" } else { "gather" },
                format!("{array} is {} at irregular positions, one lane at a time", verb(is_store)),
                Some("use slices where the positions have a pattern, and do the ends of a row apart from its middle"),
            ),
            Fact::Strided { ref array, is_store } => (
                "strided",
                format!("{array} is {} with a large step, one element at a time", verb(is_store)),
                Some(ALONG_ROWS),
            ),
            Fact::Columns { ref array, is_store } => (
                "strided",
                format!("{array} is {} down its columns, a few at a time", verb(is_store)),
                Some(ALONG_ROWS),
            ),
            Fact::Masked { ref array, is_store } => (
                "masked",
                format!("{array} is {} under a mask, since only some lanes get here", verb(is_store)),
                is_store.then_some("store on every path, as in `y[i] = a if condition else b`"),
            ),
            Fact::BothSides => (
                "branch",
                "where lanes disagree here, both sides run".into(),
                Some("compute what the sides share before the branch, or group the data by its side"),
            ),
            Fact::Slowest => ("branch", format!("{subject} runs until its last lane is done"), None),
            Fact::Check(ref fault) => {
                let (what, help) = match fault.kind {
                    FaultKind::Assertion => ("the assertion", "assert before the loop, on sizes or with `all(...)`"),
                    FaultKind::Index => {
                        ("the index", "loop over the array's own length, or `assert` the bound before the loop")
                    }
                    FaultKind::Overflow => {
                        ("overflow", "cast Python's integer to a dtype that wraps, as in `int64(n)`")
                    }
                    _ => ("a condition", "`assert` it before the loop"),
                };
                let failure =
                    fault.message.split(';').next().unwrap_or_default().replace("{0}", "_").replace("{1}", "_");
                ("check", format!("{what} is checked in each iteration (\"{failure}\")"), Some(help))
            }
            Fact::Division => (
                "division",
                format!("{subject} divides integers by a variable"),
                Some("divide by a constant, or wrap an index around with slices or a comparison"),
            ),
            Fact::Wide(scalar) => (
                "wide",
                format!("{subject} is {}, which none of the arrays is, so fewer lanes fit from here on", dtype(scalar)),
                Some(match scalar.is_float() {
                    true => "cast integers with `float32(...)`, and give `zeros`, `arange` and tables a dtype",
                    false => "cast with `int32(...)`, and give `sum`, `zeros` and `arange` a dtype",
                }),
            ),
            Fact::Power => (
                "power",
                format!("{subject} takes a logarithm and an exponential"),
                Some(
                    "only a small whole constant exponent is multiplied out: in a loop keep a running product, and for 1.5 use `sqrt`",
                ),
            ),
            Fact::Sort { is_sampled: false } => ("sort", format!("{subject} sorts"), None),
            Fact::Sort { is_sampled: true } => (
                "sort",
                format!("{subject} sorts all elements, of which only a few are used"),
                Some("write `min`, `max`, `median` or `quantile`"),
            ),
            Fact::ByValue => (
                "repeated",
                format!("{subject} goes through the same elements again for each value that it looks for"),
                Some("go through them once, as in `counts[v] += 1`, or write `bincount`"),
            ),
            Fact::Prefix => (
                "repeated",
                format!("{subject} starts over in each iteration of the loop around it"),
                Some("keep a running result, or write `cumsum`"),
            ),
            Fact::Copy => (
                "repeated",
                format!("{subject} copies a whole array in each iteration of the loop around it"),
                Some("update one array in place, and keep aside only the old elements that are needed"),
            ),
            Fact::Decided(ref decision) => match decision {
                // The estimate says these of the loops that its call runs.
                Decision::Lanes { .. } | Decision::Scalar(_) => return None,
                Decision::Threads => ("threads", format!("{subject} runs on threads when large"), None),
                Decision::Stored { .. } => ("array", decision.to_string(), None),
                _ => ("schedule", decision.to_string(), None),
            },
        };
        Some(Words { kind, message, help })
    }
}

fn help_for(obstacle: Obstacle) -> Option<&'static str> {
    Some(match obstacle {
        Obstacle::Recurrence | Obstacle::NoOuterDimensions => MORE_ROWS,
        Obstacle::SharedElement => "read from one array and write to another, each iteration to an element of its own",
        Obstacle::Scatter => {
            "compute the positions and the values as whole arrays first, so that only the stores are left"
        }
        Obstacle::UnevenLocal | Obstacle::UnevenSum => {
            "give it one length for all iterations, and pad or mask the rest"
        }
        Obstacle::SeveralArrays => "choose between the elements, as `where` does, and not between the arrays",
        Obstacle::Print => "remove the `print`",
        Obstacle::TooLarge | Obstacle::Scheduled => return None,
    })
}

fn dtype(scalar: Scalar) -> String {
    let kind = if scalar.is_float() {
        "float"
    } else if scalar.is_signed() {
        "int"
    } else {
        "uint"
    };
    format!("{kind}{}", scalar.bits())
}
