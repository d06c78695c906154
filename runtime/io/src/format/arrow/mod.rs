//! Reads the columns of Arrow IPC files and streams.

mod failure;
mod framing;
mod kept;
mod places;
pub(crate) mod writer;

use std::io::Read;

use kernelrt::DType;
use kernelrt::spec::MAX_RANK;
use polars_arrow_format::ipc::planus;
use polars_arrow_format::ipc::{self, CompressionType, FieldRef, Precision, TypeRef};

use super::{Entry, choose};
use crate::axes::List;
use crate::bytes::{Bytes, unpack_bits};
use crate::layers::{ColumnType, Layer, Layers};
use crate::tensor::Tensor;
use crate::{Array, Result, Source};
use failure::{Failure, Parsed, size, too_deep};
use framing::{Batch, Contents};
use places::{Place, places};

pub(super) const MAGIC: &[u8] = b"ARROW1";
/// What comes before the length of a message.
pub(super) const CONTINUATION: [u8; 4] = [0xff; 4];

/// A column's record batches.
pub(super) fn load(source: &Source, name: Option<&str>) -> Result<Vec<Array>> {
    let contents = Contents::read(source).map_err(|failure| failure.in_file(source))?;
    let table = Table::open(source, &contents).map_err(|failure| failure.in_file(source))?;
    let chosen = choose(source, table.names.iter().copied(), name)?;
    table.batches(chosen).map_err(|failure| failure.in_column(source, table.names[chosen]))
}

pub(super) fn list(source: &Source) -> Result<Vec<Entry>> {
    let contents = Contents::read(source).map_err(|failure| failure.in_file(source))?;
    let table = Table::open(source, &contents).map_err(|failure| failure.in_file(source))?;
    let entry = |(index, &name): (usize, &&str)| Entry {
        name: name.to_string(),
        datashape: table.datashape(index).map_err(|failure| failure.in_column(source, name)),
    };
    Ok(table.names.iter().enumerate().map(entry).collect())
}

struct Table<'a> {
    source: &'a Source,
    fields: Vec<FieldRef<'a>>,
    names: Vec<&'a str>,
    batches: &'a [Batch],
}

impl<'a> Table<'a> {
    fn open(source: &'a Source, contents: &'a Contents) -> Parsed<Table<'a>> {
        let schema = contents.schema()?;
        if schema.endianness()? != ipc::Endianness::Little {
            return Err("big-endian Arrow files are not supported".into());
        }
        let fields = schema.fields()?.into_iter().flatten().collect::<planus::Result<Vec<_>>>()?;
        let names = fields.iter().map(|field| Ok(field.name()?.unwrap_or(""))).collect::<Parsed<_>>()?;
        Ok(Table { source, fields, names, batches: &contents.batches })
    }

    /// Like `1000 * var * ?float32`.
    fn datashape(&self, index: usize) -> Parsed<String> {
        let column = column_type(self.fields[index])?;
        let (mut rows, mut missing) = (0u128, vec![false; column.lists.len() + 1]);
        for batch in self.batches {
            let (places, _) = places(batch, &self.fields, index)?;
            rows += places[0].length as u128;
            missing.iter_mut().zip(&places).for_each(|(missing, place)| *missing |= place.missing > 0);
        }
        let size = |list: &List| if let List::Fixed(size) = list { size.to_string() } else { "var".into() };
        let mut lists = Vec::from_iter(column.lists.iter().map(size));
        if let Some((tensor, last)) = column.tensor.zip(lists.last_mut()) {
            *last = Vec::from_iter(tensor.shape().iter().map(usize::to_string)).join(" * ");
        }
        let parts = lists.into_iter().chain([column.dtype.to_string()]).zip(missing);
        Ok(parts.fold(rows.to_string(), |text, (part, missing)| {
            format!("{text} * {}{part}", if missing { "?" } else { "" })
        }))
    }

    fn batches(&self, index: usize) -> Parsed<Vec<Array>> {
        let column = column_type(self.fields[index])?;
        let assemble = |layers| Ok(Layers { column: column.clone(), layers }.assemble()?);
        if self.batches.is_empty() {
            let empty = |_| Layer { length: 0, offset: 0, missing: 0, validity: None, data: Bytes::new([]) };
            return Ok(vec![assemble((0..=column.lists.len()).map(empty).collect())?]);
        }
        let load = |batch| {
            let (places, codec) = places(batch, &self.fields, index)?;
            let layers = places.iter().enumerate().map(|(depth, place)| self.layer(&column, depth, place, codec));
            assemble(layers.collect::<Parsed<_>>()?)
        };
        self.batches.iter().map(load).collect()
    }

    fn layer(
        &self,
        column: &ColumnType,
        depth: usize,
        place: &Place,
        codec: Option<CompressionType>,
    ) -> Parsed<Layer<Bytes>> {
        let read = |buffer: usize, needed: usize| {
            let (start, length) = place.buffers.get(buffer).copied().unwrap_or_default();
            let bytes = self.source.read(start, length, "a buffer")?;
            codec.map_or(Ok(bytes.clone()), |codec| decompress(codec, bytes, needed))
        };
        let &Place { length, missing, .. } = place;
        let (size, extra) = column.data_size(depth);
        let data = match column.has_bits(depth) {
            true => unpack_bits(&read(1, length.div_ceil(8))?)?,
            false => read(1, (length + extra).saturating_mul(size))?,
        };
        let validity = (missing > 0).then(|| read(0, length.div_ceil(8))).transpose()?;
        Ok(Layer { length, offset: 0, missing, validity, data })
    }
}

fn column_type(mut field: FieldRef) -> Parsed<ColumnType> {
    let (mut lists, mut tensor) = (Vec::new(), None);
    while lists.len() < MAX_RANK {
        tensor = tensor.or(Tensor::declared(lists.len(), &metadata(field)?)?);
        if field.dictionary()?.is_some() {
            return Err("dictionary-encoded columns are not supported".into());
        }
        let children = field.children()?.into_iter().flatten().take(2).collect::<planus::Result<Vec<_>>>()?;
        let (list, child) = match (field.type_()?.ok_or("the column has no type")?, &children[..]) {
            (TypeRef::List(_), &[child]) => (List::Offsets32, child),
            (TypeRef::LargeList(_), &[child]) => (List::Offsets64, child),
            (TypeRef::FixedSizeList(list), &[child]) => (List::Fixed(size(list.list_size()?.into())?), child),
            (element, children) => {
                let dtype = dtype(element)?.filter(|_| children.is_empty());
                let dtype = dtype.ok_or("it holds neither numbers nor bools, nor lists of those")?;
                return Ok(ColumnType::new(lists, dtype, tensor)?);
            }
        };
        lists.push(list);
        field = child;
    }
    Err(too_deep())
}

fn metadata(field: FieldRef<'_>) -> Parsed<Vec<(&[u8], &[u8])>> {
    let mut pairs = Vec::new();
    for pair in field.custom_metadata()?.into_iter().flatten() {
        let pair = pair?;
        // Writers put any bytes in metadata, so what is not text is no sign of damage.
        let [key, value] = [pair.key(), pair.value()].map(|text| text.ok().flatten().unwrap_or_default().as_bytes());
        pairs.push((key, value));
    }
    Ok(pairs)
}

fn dtype(element: TypeRef) -> Parsed<Option<DType>> {
    Ok(match element {
        TypeRef::Bool(_) => Some(DType::Bool),
        TypeRef::Int(int) => {
            DType::from_name(&format!("{}int{}", if int.is_signed()? { "" } else { "u" }, int.bit_width()?))
        }
        TypeRef::FloatingPoint(float) => Some(match float.precision()? {
            Precision::Half => DType::Float16,
            Precision::Single => DType::Float32,
            Precision::Double => DType::Float64,
        }),
        _ => None,
    })
}

/// At most `needed` bytes, in memory that grows only as they arrive, whatever size the buffer claims.
fn decompress(codec: CompressionType, buffer: Bytes, needed: usize) -> Parsed<Bytes> {
    const NOT_COMPRESSED: [u8; 8] = (-1i64).to_le_bytes();
    let packed = buffer.after(8);
    if packed.is_empty() || buffer.starts_with(&NOT_COMPRESSED) {
        return Ok(packed);
    }
    let damaged = |cause: &dyn std::fmt::Display| Failure::Cause(format!("a compressed buffer is damaged: {cause}"));
    let decoder: Box<dyn Read> = match codec {
        CompressionType::Lz4Frame => Box::new(lz4_flex::frame::FrameDecoder::new(&*packed)),
        CompressionType::Zstd => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(&*packed).map_err(|cause| damaged(&cause))?)
        }
    };
    let mut bytes = Vec::new();
    decoder.take(needed as u64).read_to_end(&mut bytes).map_err(|cause| damaged(&cause))?;
    Ok(Bytes::new(bytes))
}
