//! Errors, built without any allocation that could abort.

use alloc::boxed::Box;
use alloc::string::String;
use core::fmt::{self, Write};

use crate::memory::boxed;

pub type Result<T> = core::result::Result<T, Error>;

/// Why a call failed. An error in a kernel's body displays as `FILE:LINE:COLUMN: message`.
// One word, so that results travel in registers. None is for when not even the report could be allocated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Option<Box<Report>>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Report {
    kind: ErrorKind,
    text: String,
    place: Option<Place>,
}

/// The values are the statuses of the C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum ErrorKind {
    /// The dispatch table is damaged, or newer than this runtime.
    Table = 1,
    /// No kernel has that name.
    NotFound,
    /// An argument or option is malformed, missing, or read-only where it is written.
    Argument,
    /// No loop takes these dtypes.
    Type,
    /// Ranks or sizes disagree.
    Shape,
    /// An output overlaps itself or another, or an `inout` overlaps any argument.
    Overlap,
    /// The back end that was asked for cannot run.
    Backend,
    /// An allocation failed.
    Memory,
    /// An `assert` in the kernel failed.
    Assertion,
    /// An index was out of bounds.
    Index,
    /// An operation is undefined for a value, or an element inside a core dimension is missing.
    Value,
    /// An integer or a size does not fit its type.
    Overflow,
    /// An array could not be read or written. Only `kernelrt-io` gives it.
    Io,
    /// An [`Interrupt`](crate::Interrupt) stopped the call.
    #[doc(hidden)]
    Interrupted,
}

/// A place in a kernel's source. Lines and columns count from 1, and columns count characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

/// A location whose file is the start of the error's text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    file_end: usize,
    message_start: usize,
    line: u32,
    column: u32,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        self.0.as_ref().map_or(ErrorKind::Memory, |report| report.kind)
    }

    /// What went wrong, without the location.
    pub fn message(&self) -> &str {
        &self.text()[self.place().map_or(0, |place| place.message_start)..]
    }

    /// Where the kernel's body failed, if it did.
    pub fn location(&self) -> Option<Location<'_>> {
        let Place { file_end, line, column, .. } = self.place()?;
        Some(Location { file: &self.text()[..file_end], line, column })
    }

    #[doc(hidden)]
    #[cold]
    #[inline(never)]
    pub fn new(kind: ErrorKind, message: fmt::Arguments) -> Error {
        Error::at(kind, None, message)
    }

    #[doc(hidden)]
    #[cold]
    pub fn at(kind: ErrorKind, location: Option<Location>, message: fmt::Arguments) -> Error {
        let report = || {
            let (mut text, mut place) = (FallibleString(String::new()), None);
            if let Some(Location { file, line, column }) = location {
                write!(text, "{file}:{line}:{column}: ").ok()?;
                place = Some(Place { file_end: file.len(), message_start: text.0.len(), line, column });
            }
            text.write_fmt(message).ok()?;
            boxed(Report { kind, text: text.0, place }).ok()
        };
        Error(report())
    }

    #[doc(hidden)]
    pub fn interrupted() -> Error {
        Error::new(ErrorKind::Interrupted, format_args!("the call was interrupted"))
    }

    pub(crate) fn out_of_memory() -> Error {
        Error(None)
    }

    /// All that it displays.
    pub(crate) fn text(&self) -> &str {
        self.0.as_ref().map_or("out of memory", |report| &report.text)
    }

    fn place(&self) -> Option<Place> {
        self.0.as_ref()?.place
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl core::error::Error for Error {}

struct FallibleString(String);

impl Write for FallibleString {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.try_reserve(text.len()).map_err(|_| fmt::Error)?;
        self.0.push_str(text);
        Ok(())
    }
}

macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

macro_rules! bail {
    ($($error:tt)+) => {
        return Err(error!($($error)+))
    };
}

/// Displays the items with a separator between them.
pub(crate) fn joined<I>(items: I, separator: &str) -> impl fmt::Display
where
    I: Iterator<Item: fmt::Display> + Clone,
{
    fmt::from_fn(move |f| {
        let mut items = items.clone().enumerate();
        items.try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { separator }))
    })
}

/// Displays a shape as Python does.
pub(crate) fn tuple(shape: &[usize]) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "({}{})", joined(shape.iter(), ", "), if shape.len() == 1 { "," } else { "" }))
}

/// Displays a count and its noun, like `2 dimensions`.
pub(crate) fn counted(count: usize, noun: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| write!(f, "{count} {noun}{}", if count == 1 { "" } else { "s" }))
}
