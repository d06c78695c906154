//! Finds the schema and the record batches. A file's footer lists them, and a stream has to be walked.

use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{self, MessageHeaderRef, SchemaRef};

use super::failure::{Parsed, size};
use super::{CONTINUATION, MAGIC};
use crate::Source;
use crate::bytes::Bytes;

pub(super) struct Contents {
    schema: SchemaIn,
    pub batches: Vec<Batch>,
}

enum SchemaIn {
    Footer(Bytes),
    Message(Bytes),
}

pub(super) struct Batch {
    pub message: Bytes,
    /// Where its buffers' offsets count from.
    pub body: u64,
}

impl Contents {
    /// A stream has none.
    pub fn footer(&self) -> Parsed<Option<ipc::FooterRef<'_>>> {
        let SchemaIn::Footer(footer) = &self.schema else { return Ok(None) };
        Ok(Some(ipc::FooterRef::read_as_root(footer)?))
    }

    pub fn read(source: &Source) -> Parsed<Contents> {
        if source.read_array(0, "the signature")? == CONTINUATION { stream(source) } else { file(source) }
    }

    pub fn schema(&self) -> Parsed<SchemaRef<'_>> {
        match &self.schema {
            SchemaIn::Footer(footer) => {
                Ok(ipc::FooterRef::read_as_root(footer)?.schema()?.ok_or("the footer has no schema")?)
            }
            SchemaIn::Message(message) => match ipc::MessageRef::read_as_root(message)?.header()? {
                Some(MessageHeaderRef::Schema(schema)) => Ok(schema),
                _ => Err(NO_SCHEMA.into()),
            },
        }
    }
}

const NO_SCHEMA: &str = "the Arrow stream does not start with a schema";

fn file(source: &Source) -> Parsed<Contents> {
    const NO_FOOTER: &str = "the Arrow file is truncated: it does not end with a footer";
    let end = source.size().checked_sub(10).ok_or(NO_FOOTER)?;
    let [a, b, c, d, magic @ ..] = source.read_array::<10>(end, "the footer")?;
    let length = u32::from_le_bytes([a, b, c, d]).into();
    let start = end.checked_sub(length).filter(|_| magic == MAGIC).ok_or(NO_FOOTER)?;
    let footer = source.read(start, length, "the footer")?;

    let (mut batches, mut end) = (Vec::new(), 0);
    for block in ipc::FooterRef::read_as_root(&footer)?.record_batches()?.into_iter().flatten() {
        let (start, length) = (size(block.offset())? as u64, size(block.meta_data_length().into())? as u64);
        if start < end {
            return Err("the record batches overlap or are out of order".into());
        }
        let message = source.read(start, length, "a record batch's header")?;
        // Before Arrow 0.15 a message began with its length alone.
        let message = message.after(if message.starts_with(&CONTINUATION) { 8 } else { 4 });
        source.check(start + length, size(block.body_length())? as u64, "a record batch")?;
        end = start + length + block.body_length() as u64;
        batches.push(Batch { message, body: start + length });
    }
    Ok(Contents { schema: SchemaIn::Footer(footer), batches })
}

/// It ends with an empty message or, as the format also allows, after any whole one.
fn stream(source: &Source) -> Parsed<Contents> {
    let (mut schema, mut batches, mut at) = (None, Vec::new(), 0);
    while at < source.size() {
        let [marker @ .., a, b, c, d] = source.read_array::<8>(at, "a message's length")?;
        if marker != CONTINUATION {
            return Err(format!("the Arrow stream is damaged: no message starts at byte {at}").into());
        }
        let length = u32::from_le_bytes([a, b, c, d]).into();
        let body = at + 8 + length;
        if length == 0 && body < source.size() {
            return Err(format!("the Arrow stream ends at byte {body}, but the file goes on").into());
        } else if length == 0 {
            break;
        }
        let message = source.read(at + 8, length, "a message's header")?;
        let parsed = ipc::MessageRef::read_as_root(&message)?;
        let body_length = size(parsed.body_length()?)? as u64;
        source.check(body, body_length, "a message")?;
        match parsed.header()? {
            _ if schema.is_none() => schema = Some(SchemaIn::Message(message)),
            Some(MessageHeaderRef::RecordBatch(_)) => batches.push(Batch { message, body }),
            Some(MessageHeaderRef::DictionaryBatch(_)) => {}
            _ => return Err(format!("the message at byte {at} is not a record batch").into()),
        }
        at = body + body_length;
    }
    Ok(Contents { schema: schema.ok_or(NO_SCHEMA)?, batches })
}
