//! What an output keeps of the Arrow file that it replaces: its metadata, where pandas has a table's index.

use polars_arrow_format::ipc::planus::{self, ReadAsRoot, Vector};
use polars_arrow_format::ipc::{KeyValue, KeyValueRef, MessageRef};

use super::column_type;
use super::failure::{Failure, Parsed};
use super::framing::Contents;
use crate::format::Format;
use crate::layers::ColumnType;
use crate::{Location, Result, Source};

pub(super) type Metadata = Option<Vec<KeyValue>>;

#[derive(Default, PartialEq)]
pub(super) struct Kept {
    pub footer: Metadata,
    pub schema: Metadata,
    pub field: Metadata,
}

impl Kept {
    /// Fails if there is metadata that a file of this column cannot have.
    pub fn of(location: &Location, column: &ColumnType) -> Result<Kept> {
        match location.replaced()? {
            Some(old) if Format::of(&old)? == Format::Arrow => {
                Kept::read(&old, column).map_err(|failure| match failure {
                    Failure::Cause(cause) => location.refusal(format!("its metadata would be lost, as {cause}")),
                    Failure::Placed(error) => error,
                })
            }
            _ => Ok(Kept::default()),
        }
    }

    fn read(source: &Source, column: &ColumnType) -> Parsed<Kept> {
        let contents = Contents::read(source)?;
        for batch in &contents.batches {
            if copied(MessageRef::read_as_root(&batch.message)?.custom_metadata()?)?.is_some() {
                return Err("some belongs to a record batch".into());
            }
        }
        let schema = contents.schema()?;
        let field = schema.fields()?.into_iter().flatten().next().transpose()?;
        let kept = Kept {
            footer: copied(contents.footer()?.map_or(Ok(None), |footer| footer.custom_metadata())?)?,
            schema: copied(schema.custom_metadata()?)?,
            field: copied(field.map_or(Ok(None), |field| field.custom_metadata())?)?,
        };
        // pandas would cast the new column to the type that its metadata states.
        if kept != Kept::default() && field.and_then(|field| column_type(field).ok()).as_ref() != Some(column) {
            return Err("it describes a column of another type".into());
        }
        Ok(kept)
    }
}

/// All but an extension's keys, which are part of the old column's type.
fn copied(pairs: Option<Vector<planus::Result<KeyValueRef>>>) -> Parsed<Metadata> {
    let pairs = pairs.into_iter().flatten().map(|pair| KeyValue::try_from(pair?));
    let mut pairs = pairs.collect::<planus::Result<Vec<_>>>().map_err(|_| "some is not text")?;
    pairs.retain(|pair| !pair.key.as_ref().is_some_and(|key| key.starts_with("ARROW:extension:")));
    Ok((!pairs.is_empty()).then_some(pairs))
}
