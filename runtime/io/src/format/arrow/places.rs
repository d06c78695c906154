//! Finds a column's buffers in a record batch.

use kernelrt::spec::MAX_RANK;
use polars_arrow_format::ipc::planus::ReadAsRoot;
use polars_arrow_format::ipc::{self, CompressionType, FieldRef, RecordBatchRef, TypeRef};

use super::failure::{Parsed, size, too_deep};
use super::framing::Batch;

/// Where one layer of a column is in a batch.
pub(super) struct Place {
    pub length: usize,
    pub missing: usize,
    /// The offset and length of its validity, and of its data if it has any.
    pub buffers: Vec<(u64, u64)>,
}

/// A batch lists the nodes and buffers of all columns in one row, so those before the wanted one are walked too.
pub(super) fn places(
    batch: &Batch,
    fields: &[FieldRef],
    index: usize,
) -> Parsed<(Vec<Place>, Option<CompressionType>)> {
    let message = ipc::MessageRef::read_as_root(&batch.message)?;
    let Some(ipc::MessageHeaderRef::RecordBatch(header)) = message.header()? else {
        return Err("a block of the footer is not a record batch".into());
    };
    let mut walk = Walk { header, version: message.version()?, body: batch.body, buffers: 0, views: 0, places: vec![] };
    fields[..index].iter().try_for_each(|&field| walk.field(field, 0))?;
    let first = walk.places.len();
    walk.field(fields[index], 0)?;
    Ok((walk.places.split_off(first), header.compression()?.map(|compression| compression.codec()).transpose()?))
}

struct Walk<'a> {
    header: RecordBatchRef<'a>,
    version: ipc::MetadataVersion,
    body: u64,
    /// How many buffers, and how many counts of a view's buffers, have been taken.
    buffers: usize,
    views: usize,
    places: Vec<Place>,
}

impl Walk<'_> {
    fn field(&mut self, field: FieldRef, depth: usize) -> Parsed<()> {
        const TOO_FEW: &str = "a record batch has fewer buffers than its schema needs";
        if depth >= MAX_RANK {
            return Err(too_deep());
        }
        let node = self.header.nodes()?.and_then(|nodes| nodes.get(self.places.len())).ok_or(TOO_FEW)?;
        let encoded = field.dictionary()?.is_some();
        let mut buffers = Vec::new();
        for _ in 0..if encoded { 2 } else { self.buffer_count(field)? } {
            let buffer = self.header.buffers()?.and_then(|buffers| buffers.get(self.buffers)).ok_or(TOO_FEW)?;
            buffers.push((self.body + size(buffer.offset())? as u64, size(buffer.length())? as u64));
            self.buffers += 1;
        }
        self.places.push(Place { length: size(node.length())?, missing: size(node.null_count())?, buffers });
        let mut children = field.children()?.filter(|_| !encoded).into_iter().flatten();
        children.try_for_each(|child| self.field(child?, depth + 1))
    }

    fn buffer_count(&mut self, field: FieldRef) -> Parsed<usize> {
        use TypeRef::*;
        Ok(match field.type_()?.ok_or("a column has no type")? {
            Null(_) | RunEndEncoded(_) => 0,
            Struct(_) | FixedSizeList(_) => 1,
            Int(_) | FloatingPoint(_) | Bool(_) | Decimal(_) | FixedSizeBinary(_) => 2,
            Date(_) | Time(_) | Timestamp(_) | Interval(_) | Duration(_) | List(_) | LargeList(_) | Map(_) => 2,
            Binary(_) | Utf8(_) | LargeBinary(_) | LargeUtf8(_) | ListView(_) | LargeListView(_) => 3,
            Union(union) => {
                let has_validity = self.version < ipc::MetadataVersion::V5;
                1 + usize::from(union.mode()? == ipc::UnionMode::Dense) + usize::from(has_validity)
            }
            BinaryView(_) | Utf8View(_) => {
                let count = self.header.variadic_buffer_counts()?.and_then(|counts| counts.get(self.views));
                self.views += 1;
                size(count.ok_or("a record batch does not count a view's buffers")?)?.saturating_add(2)
            }
        })
    }
}
