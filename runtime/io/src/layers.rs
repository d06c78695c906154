//! An array as Arrow stores it: a layer for each level of lists, and one for the values.

use std::borrow::Cow;
use std::ops::Range;

use kernelrt::spec::MAX_RANK;
use kernelrt::{Axis, DType, Extent, View};

use crate::Array;
use crate::axes::{Axes, List};
use crate::bytes::{Bytes, contiguous, pack_bits, reserve};
use crate::error::Checked;
use crate::tensor::Tensor;

/// From the outermost. There is one more layer than there are lists.
pub(crate) struct Layers<B> {
    pub column: ColumnType,
    pub layers: Vec<Layer<B>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ColumnType {
    pub lists: Vec<List>,
    pub dtype: DType,
    /// What the last list stands for.
    pub tensor: Option<Tensor>,
}

pub(crate) struct Layer<B> {
    pub length: usize,
    /// The items of the buffers that come before the first of this layer.
    pub offset: usize,
    pub missing: usize,
    /// Present if any item is missing.
    pub validity: Option<B>,
    /// The offsets of a list, or the values, with a byte for each bool. Nothing for a list of fixed size.
    pub data: B,
}

impl ColumnType {
    pub fn new(lists: Vec<List>, dtype: DType, tensor: Option<Tensor>) -> Checked<ColumnType> {
        tensor.iter().try_for_each(|tensor| tensor.check_storage(&lists, dtype))?;
        Ok(ColumnType { lists, dtype, tensor })
    }

    /// Bytes for each item in a layer's data, and how many more items that has than the layer.
    pub fn data_size(&self, layer: usize) -> (usize, usize) {
        match self.lists.get(layer) {
            Some(List::Fixed(_)) => (0, 0),
            Some(List::Offsets32) => (4, 1),
            Some(List::Offsets64) => (8, 1),
            None => (self.dtype.size(), 0),
        }
    }

    /// Whether a layer holds bools, which Arrow packs into bits.
    pub fn has_bits(&self, layer: usize) -> bool {
        layer == self.lists.len() && self.dtype == DType::Bool
    }
}

impl Layers<Bytes> {
    /// Checks the buffers against the lengths, and copies none but misaligned offsets.
    pub fn assemble(self) -> Checked<Array> {
        let Layers { column, layers } = self;
        let mut axes = Axes::default();
        axes.push_fixed(layers[0].length);
        // The items at the start of a layer that belong to no item of a fixed-size list around it.
        let mut skipped = 0usize;
        for (depth, layer) in layers.into_iter().enumerate() {
            let overflow = || format!("the length {} overflows", layer.length);
            let start = layer.offset.checked_add(skipped).ok_or_else(overflow)?;
            let (size, extra) = column.data_size(depth);
            let items = layer.length.saturating_sub(skipped);
            let bytes = items.checked_add(extra).and_then(|items| items.checked_mul(size)).ok_or_else(overflow)?;
            let too_short = || format!("a buffer of {} bytes is too short for {items} items", layer.data.len());
            let data = match items {
                // Writers may leave out the one offset of a list with no rows.
                0 => Bytes::new(vec![0; bytes]),
                _ => layer.data.after(start.saturating_mul(size)).slice(0, bytes).ok_or_else(too_short)?,
            };
            if let Some(validity) = layer.validity {
                axes.set_validity(validity, start);
            }
            skipped = 0;
            match column.lists.get(depth) {
                Some(&List::Fixed(size)) => {
                    axes.push_fixed(size);
                    skipped = start.checked_mul(size).ok_or_else(overflow)?;
                }
                Some(List::Offsets32) => axes.push_offsets32(data)?,
                Some(List::Offsets64) => axes.push_offsets64(data)?,
                None => {
                    return match &column.tensor {
                        Some(tensor) => tensor.array(column.dtype, data, axes),
                        None => Array::nested(column.dtype, data, axes),
                    };
                }
            }
        }
        unreachable!("the last layer holds the values")
    }
}

impl<'a> Layers<Cow<'a, [u8]>> {
    /// The rows of these arrays one after another, with offsets and bitmaps that start at 0. The values of a single
    /// contiguous array are borrowed.
    pub fn of(parts: &[View<'a>]) -> Checked<Self> {
        let axes: Vec<Vec<Axis>> = parts.iter().map(View::all_axes).collect();
        let column = column_type(parts, &axes)?;
        let mut items: Vec<Range<usize>> = axes.iter().map(|axes| axes[0].extent.row(0)).collect();
        let mut layers = Vec::new();
        for depth in 0..=column.lists.len() {
            let level = |depth: usize| axes.iter().map(move |axes| axes[depth]).zip(items.clone());
            let length = items.iter().try_fold(0usize, |sum, items| sum.checked_add(items.len()));
            let length = length.ok_or("the length overflows")?;
            let (missing, validity) = validity(&Vec::from_iter(level(depth)), length)?;
            let data = match column.lists.get(depth) {
                None => values(parts, &items)?,
                Some(&list) => {
                    let rows = Vec::from_iter(level(depth + 1).map(|(axis, rows)| (axis.extent, rows)));
                    items = rows.iter().map(|(extent, rows)| extent.rows(rows.clone())).collect();
                    offsets(list, &rows, length)?.into()
                }
            };
            layers.push(Layer { length, offset: 0, missing, validity: validity.map(Cow::Owned), data });
        }
        Ok(Layers { column, layers })
    }

    /// Each layer's buffers as Arrow lists them: the validity, which may be empty, then any data, with bools as bits.
    pub fn into_arrow_buffers(self) -> Checked<Vec<Vec<Cow<'a, [u8]>>>> {
        let buffers = |(depth, Layer { length, validity, mut data, .. }): (usize, Layer<Cow<'a, [u8]>>)| {
            if self.column.has_bits(depth) {
                data = pack_bits(data.iter().map(|&byte| byte != 0), length)?.into();
            }
            let data = (self.column.data_size(depth).0 > 0).then_some(data);
            Ok([validity.unwrap_or_default()].into_iter().chain(data).collect())
        };
        self.layers.into_iter().enumerate().map(buffers).collect()
    }

    pub fn into_owned(self) -> Layers<Bytes> {
        let own = |bytes: Cow<[u8]>| Bytes::new(bytes.into_owned());
        let layers = self.layers.into_iter().map(|Layer { length, offset, missing, validity, data }| Layer {
            length,
            offset,
            missing,
            validity: validity.map(own),
            data: own(data),
        });
        Layers { column: self.column, layers: layers.collect() }
    }
}

pub(crate) fn no_arrow_type(dtype: DType) -> String {
    format!("Arrow has no {dtype}")
}

fn column_type(parts: &[View], axes: &[Vec<Axis>]) -> Checked<ColumnType> {
    let list = |axis: &Axis| match axis.extent {
        Extent::Fixed(size) => List::Fixed(size),
        Extent::Offsets32(_) => List::Offsets32,
        Extent::Offsets64(_) => List::Offsets64,
        _ => unreachable!("this crate is released with the runtime, and knows its every extent"),
    };
    let mut types = parts.iter().zip(axes).map(|(part, axes)| match axes.split_first() {
        Some((_, inner)) if inner.len() >= MAX_RANK => Err("an array has too many dimensions"),
        Some((_, inner)) => {
            Ok(ColumnType { lists: inner.iter().map(list).collect(), dtype: part.dtype(), tensor: None })
        }
        None => Err("an array with no dimensions has no rows"),
    });
    let first = types.next().ok_or("there are no arrays")??;
    if types.all(|other| other.as_ref() == Ok(&first)) { Ok(first) } else { Err("the arrays differ in type".into()) }
}

/// How many items are missing, and their bitmap if any is.
fn validity(parts: &[(Axis, Range<usize>)], length: usize) -> Checked<(usize, Option<Vec<u8>>)> {
    if parts.iter().all(|(axis, _)| axis.validity.is_none()) {
        return Ok((0, None));
    }
    let bits =
        pack_bits(parts.iter().flat_map(|(axis, items)| items.clone().map(|item| axis.is_present(item))), length)?;
    let missing = length - bits.iter().map(|byte| byte.count_ones() as usize).sum::<usize>();
    Ok((missing, (missing > 0).then_some(bits)))
}

fn offsets(list: List, parts: &[(Extent, Range<usize>)], rows: usize) -> Checked<Vec<u8>> {
    let (size, limit) = match list {
        List::Fixed(_) => return Ok(Vec::new()),
        List::Offsets32 => (4, i32::MAX as u64),
        List::Offsets64 => (8, i64::MAX as u64),
    };
    let mut bytes = reserve((rows + 1) * size)?;
    bytes.resize(size, 0);
    let mut end = 0u64;
    for (extent, rows) in parts {
        if end.saturating_add(extent.rows(rows.clone()).len() as u64) > limit {
            return Err(format!("the rows have too many items for {}-bit offsets", 8 * size));
        }
        for row in rows.clone() {
            end += extent.row(row).len() as u64;
            if size == 4 { bytes.extend((end as u32).to_le_bytes()) } else { bytes.extend(end.to_le_bytes()) }
        }
    }
    Ok(bytes)
}

fn values<'a>(parts: &[View<'a>], items: &[Range<usize>]) -> Checked<Cow<'a, [u8]>> {
    let size = parts[0].dtype().size();
    let bytes = |items: &Range<usize>| items.start * size..items.end * size;
    if let [part] = parts
        && let Cow::Borrowed(all) = contiguous(part)?
    {
        return Ok(Cow::Borrowed(&all[bytes(&items[0])]));
    }
    let mut joined = reserve(items.iter().map(|items| bytes(items).len()).fold(0, usize::saturating_add))?;
    for (part, items) in parts.iter().zip(items) {
        joined.extend_from_slice(&contiguous(part)?[bytes(items)]);
    }
    Ok(Cow::Owned(joined))
}
