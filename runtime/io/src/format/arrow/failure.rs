//! What goes wrong while an Arrow file is read, before it is known whether the file or one column is to blame.

use kernelrt::spec::MAX_RANK;
use polars_arrow_format::ipc::planus;

use crate::{Error, Source};

pub(super) fn size(number: i64) -> Parsed<usize> {
    let size = isize::try_from(number).ok().and_then(|number| usize::try_from(number).ok());
    size.ok_or_else(|| format!("the size or offset {number} is out of range").into())
}

pub(super) fn too_deep() -> Failure {
    format!("a column is nested more than {MAX_RANK} deep").into()
}

pub(super) type Parsed<T> = std::result::Result<T, Failure>;

pub(super) enum Failure {
    Cause(String),
    Placed(Error),
}

impl Failure {
    pub fn in_file(self, source: &Source) -> Error {
        match self {
            Failure::Cause(cause) => source.error(cause),
            Failure::Placed(error) => error,
        }
    }

    pub fn in_column(self, source: &Source, name: &str) -> Error {
        match self {
            Failure::Cause(cause) => Error::new(source.member_name(name), cause),
            Failure::Placed(error) => error,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::Placed(error)
    }
}

impl From<String> for Failure {
    fn from(cause: String) -> Failure {
        Failure::Cause(cause)
    }
}

impl From<&str> for Failure {
    fn from(cause: &str) -> Failure {
        Failure::Cause(cause.into())
    }
}

impl From<planus::Error> for Failure {
    fn from(cause: planus::Error) -> Failure {
        Failure::Cause(format!("the Arrow metadata is damaged: {}", cause.error_kind))
    }
}
