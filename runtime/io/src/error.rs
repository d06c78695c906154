//! What went wrong, and with which file.

use std::fmt;

/// A failure to read or write an array. Its message names the file and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    place: String,
    cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(place: impl fmt::Display, cause: impl fmt::Display) -> Self {
        Error { place: place.to_string(), cause: cause.to_string() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.cause)
    }
}

impl std::error::Error for Error {}

impl From<Error> for kernelrt::Error {
    fn from(error: Error) -> kernelrt::Error {
        kernelrt::Error::new(kernelrt::ErrorKind::Io, format_args!("{error}"))
    }
}

/// A failure that its caller has yet to give a place.
pub(crate) type Checked<T> = std::result::Result<T, String>;
