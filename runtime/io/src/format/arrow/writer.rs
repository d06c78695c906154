//! Writes an Arrow IPC file of one column.

use std::borrow::Cow;

use kernelrt::{DType, Kind};
use polars_arrow_format::ipc::planus::Builder;
use polars_arrow_format::ipc::{self, MessageHeader, MetadataVersion, Precision, Type};

use super::kept::{Kept, Metadata};
use super::{CONTINUATION, MAGIC};
use crate::axes::List;
use crate::error::Checked;
use crate::layers::{ColumnType, Layers, no_arrow_type};
use crate::{AtomicFile, Location, Result};

/// Of every message and buffer. Arrow requires 8 and recommends this.
const ALIGNMENT: usize = 64;

pub(crate) struct ArrowWriter {
    file: AtomicFile,
    written: usize,
    column: ColumnType,
    schema: ipc::Schema,
    footer_metadata: Metadata,
    batches: Vec<ipc::Block>,
}

impl ArrowWriter {
    pub fn start(file: AtomicFile, location: &Location, column: &ColumnType) -> Result<ArrowWriter> {
        let kept = Kept::of(location, column)?;
        let field = field(location.name_to_write(), &column.lists, column.dtype).map_err(|cause| file.error(cause))?;
        let fields = Some(vec![ipc::Field { custom_metadata: kept.field, ..field }]);
        let schema = ipc::Schema { fields, custom_metadata: kept.schema, ..Default::default() };
        let mut writer = ArrowWriter {
            file,
            written: 0,
            column: column.clone(),
            schema: schema.clone(),
            footer_metadata: kept.footer,
            batches: vec![],
        };
        writer.write(&[MAGIC, &[0, 0]].concat())?;
        writer.message(MessageHeader::Schema(Box::new(schema)), 0)?;
        Ok(writer)
    }

    pub fn append(&mut self, batch: Layers<Cow<[u8]>>) -> Result<()> {
        if batch.column != self.column {
            return Err(self.file.error("the rows differ in type from those before"));
        }
        let length = batch.layers[0].length as i64;
        let nodes = batch
            .layers
            .iter()
            .map(|layer| ipc::FieldNode { length: layer.length as i64, null_count: layer.missing as i64 });
        let nodes = Some(nodes.collect());
        let buffers = batch.into_arrow_buffers().map_err(|cause| self.file.error(cause))?;
        let buffers = Vec::from_iter(buffers.into_iter().flatten());
        let mut body_length = 0;
        let places = buffers.iter().map(|buffer| {
            let place = ipc::Buffer { offset: body_length, length: buffer.len() as i64 };
            body_length += buffer.len().next_multiple_of(ALIGNMENT) as i64;
            place
        });
        let header = ipc::RecordBatch { length, nodes, buffers: Some(places.collect()), ..Default::default() };
        let block = self.message(MessageHeader::RecordBatch(Box::new(header)), body_length)?;
        self.batches.push(block);
        buffers.iter().try_for_each(|buffer| self.write(buffer).and_then(|()| self.pad()))
    }

    pub fn finish(mut self) -> Result<AtomicFile> {
        let footer = ipc::Footer {
            version: MetadataVersion::V5,
            schema: Some(Box::new(self.schema)),
            dictionaries: Some(Vec::new()),
            record_batches: Some(self.batches),
            custom_metadata: self.footer_metadata,
        };
        let mut builder = Builder::new();
        let footer = builder.finish(footer, None);
        let end_of_stream = [CONTINUATION, [0; 4]].concat();
        self.file.write(&[&end_of_stream, footer, &(footer.len() as u32).to_le_bytes(), MAGIC].concat())?;
        Ok(self.file)
    }

    fn message(&mut self, header: MessageHeader, body_length: i64) -> Result<ipc::Block> {
        let message =
            ipc::Message { version: MetadataVersion::V5, header: Some(header), body_length, custom_metadata: None };
        let mut builder = Builder::new();
        let message = builder.finish(message, None);
        let start = self.written;
        let length = (start + 8 + message.len()).next_multiple_of(ALIGNMENT) - start;
        self.write(&[&CONTINUATION, &(length as u32 - 8).to_le_bytes(), message].concat())?;
        self.pad()?;
        Ok(ipc::Block { offset: start as i64, meta_data_length: length as i32, body_length })
    }

    fn pad(&mut self) -> Result<()> {
        self.write(&[0; ALIGNMENT][..self.written.next_multiple_of(ALIGNMENT) - self.written])
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.written += bytes.len();
        self.file.write(bytes)
    }
}

fn field(name: &str, lists: &[List], dtype: DType) -> Checked<ipc::Field> {
    let (kind, children) = match lists.split_first() {
        None => (element(dtype)?, Vec::new()),
        Some((outer, inner)) => (list(*outer)?, vec![field("item", inner, dtype)?]),
    };
    Ok(ipc::Field {
        name: Some(name.into()),
        nullable: true,
        type_: Some(kind),
        children: Some(children),
        ..Default::default()
    })
}

fn list(list: List) -> Checked<Type> {
    Ok(match list {
        List::Offsets32 => Type::List(Box::default()),
        List::Offsets64 => Type::LargeList(Box::default()),
        List::Fixed(size) => {
            let list_size = size.try_into().map_err(|_| format!("Arrow has no lists of the fixed size {size}"))?;
            Type::FixedSizeList(Box::new(ipc::FixedSizeList { list_size }))
        }
    })
}

fn element(dtype: DType) -> Checked<Type> {
    let float = |precision| Type::FloatingPoint(Box::new(ipc::FloatingPoint { precision }));
    Ok(match dtype {
        DType::Bool => Type::Bool(Box::default()),
        DType::Float16 => float(Precision::Half),
        DType::Float32 => float(Precision::Single),
        DType::Float64 => float(Precision::Double),
        _ if dtype.is_integer() => Type::Int(Box::new(ipc::Int {
            bit_width: 8 * dtype.size() as i32,
            is_signed: dtype.kind() == Kind::Signed,
        })),
        _ => return Err(no_arrow_type(dtype)),
    })
}
