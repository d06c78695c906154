//! Where a result or an inout goes.

use std::ffi::{OsStr, OsString};
use std::ops::Range;

use kernelrt::{Arg, ResultShape};
use kernelrt_io::{Appender, Array, AtomicFile, Location, Writer};

use super::input::Input;
use super::print;
use crate::console::{self, Result};

/// What an `-o` names. The file of an input that has no other array stands for that array, as it does in the input.
pub fn location(word: &OsStr, inputs: &[OsString]) -> Location {
    let file = |location: &Location| match location {
        Location::File { path, .. } => path.canonicalize().ok(),
        _ => None,
    };
    let mut output = Location::parse(word);
    let is_an_input =
        file(&output).is_some() && inputs.iter().any(|input| file(&Location::parse(input)) == file(&output));
    if is_an_input
        && let Ok([only]) = output.list().as_deref()
        && let Location::File { name: name @ None, .. } = &mut output
    {
        *name = Some(only.name.clone()).filter(|name| !name.is_empty());
    }
    output
}

pub enum Output {
    /// The kernel writes into the file's pages.
    Mapped(Writer),
    /// The runtime allocates each piece.
    Appended(Box<Appender>),
    Printed(Vec<Array>),
    /// An inout that is updated in memory, and then goes to its output in one piece.
    Copied(kernelrt::Array, Box<Output>),
}

impl Output {
    /// Whether a dense array for this destination is written in place.
    pub fn is_mapped(to: Option<&Location>) -> bool {
        to.is_some_and(|location| !location.is_arrow())
    }

    /// `shape` is known for a dense call, and `rows` for one that is cut into pieces.
    pub fn for_result(to: Option<&Location>, shape: Option<&ResultShape>, rows: Option<usize>) -> Result<Output> {
        Ok(match (to, shape.filter(|_| Output::is_mapped(to))) {
            (Some(location), Some(known)) => Output::Mapped(Writer::create(location, known.dtype, &known.shape)?),
            (Some(location), None) => Output::Appended(Box::new(Appender::create(location, rows)?)),
            (None, _) => Output::Printed(Vec::new()),
        })
    }

    /// It starts as a copy of the input, whose file stays as it is.
    pub fn for_inout(input: &Input, to: Option<&Location>) -> Result<Output> {
        let array = input.rows(None);
        let view = array.view();
        match to.filter(|_| input.is_dense() && Output::is_mapped(to)) {
            Some(location) => {
                let mut writer = Writer::create(location, view.dtype(), view.shape())?;
                writer.write_rows(0, view)?;
                Ok(Output::Mapped(writer))
            }
            None => Ok(Output::Copied(view.to_array()?, Box::new(Output::for_result(to, None, None)?))),
        }
    }

    /// What to pass for some rows, or with None for all.
    pub fn arg(&mut self, rows: Option<Range<usize>>) -> Arg<'_> {
        match (self, rows) {
            (Output::Mapped(writer), Some(rows)) => writer.rows_mut(rows).into(),
            (Output::Mapped(writer), None) => writer.view_mut().into(),
            (Output::Copied(array, _), _) => array.into(),
            (Output::Appended(_) | Output::Printed(_), _) => Arg::allocate(),
        }
    }

    /// Takes the next of the arrays that a call allocated, if one is for this output.
    pub fn receive(&mut self, allocated: &mut impl Iterator<Item = kernelrt::Array>) -> Result<()> {
        let mut next = || allocated.next().expect("the call allocated what it was asked to");
        match self {
            Output::Appended(appender) => appender.append(next().view())?,
            Output::Printed(pieces) => pieces.push(next().into()),
            Output::Mapped(_) | Output::Copied(..) => {}
        }
        Ok(())
    }

    /// Prints the array, or gives its file to commit.
    pub fn finish(self) -> Result<Option<AtomicFile>> {
        match self {
            Output::Mapped(writer) => Ok(Some(writer.finish())),
            Output::Appended(appender) => Ok(Some(appender.finish()?)),
            Output::Printed(pieces) => console::print(&print::array(Array::concatenate(pieces)?.view())).map(|()| None),
            Output::Copied(array, mut output) => {
                output.receive(&mut [array].into_iter())?;
                output.finish()
            }
        }
    }
}
