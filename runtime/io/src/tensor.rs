//! Arrow's extension types, which a field's metadata names. Only `arrow.fixed_shape_tensor` is read: a list of fixed
//! size that stands for several dimensions.

use kernelrt::DType;
use kernelrt::spec::MAX_RANK;
use serde_json::{Map, Value};

use crate::Array;
use crate::axes::{Axes, List};
use crate::bytes::{Bytes, contiguous, pack_bits, unpack_bits};
use crate::error::Checked;
use crate::layout::Layout;

const NAME: &str = "arrow.fixed_shape_tensor";

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Tensor {
    /// How many lists are around it.
    depth: usize,
    /// Its elements lie in the C order of this shape.
    stored_shape: Vec<usize>,
    /// For each of its dimensions, which of the stored ones that is.
    permutation: Vec<usize>,
}

impl Tensor {
    /// What the metadata of a field inside `depth` lists says that it is. Any other extension type is an error, since
    /// its numbers may not mean what they seem to.
    pub fn declared(depth: usize, metadata: &[(&[u8], &[u8])]) -> Checked<Option<Tensor>> {
        let value = |wanted: &str| metadata.iter().find(|(key, _)| *key == wanted.as_bytes()).map(|(_, value)| *value);
        match value("ARROW:extension:name").map(String::from_utf8_lossy).as_deref() {
            None => Ok(None),
            Some(NAME) => Tensor::parse(depth, value("ARROW:extension:metadata").unwrap_or_default())
                .map(Some)
                .map_err(|cause| format!("the metadata of its {NAME} is wrong: {cause}")),
            Some(other) => Err(format!(
                "the extension type `{}` is not supported; cast it to plain numbers, or lists of those",
                other.escape_debug()
            )),
        }
    }

    fn parse(depth: usize, json: &[u8]) -> Checked<Tensor> {
        let mut keys: Map<String, Value> = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
        keys.retain(|key, value| key != "dim_names" && !value.is_null());
        let mut sizes = |key| {
            let sizes = keys.remove(key).map(serde_json::from_value::<Vec<usize>>).transpose();
            sizes.map_err(|_| format!("\"{key}\" is not a list of sizes"))
        };
        let stored_shape = sizes("shape")?.filter(|shape| !shape.is_empty()).ok_or("it gives no dimensions")?;
        let rank = stored_shape.len();
        if depth + rank >= MAX_RANK {
            return Err(format!("the column would have more than {MAX_RANK} dimensions"));
        }
        let permutation = sizes("permutation")?.unwrap_or_else(|| (0..rank).collect());
        if permutation.len() != rank || !(0..rank).all(|dimension| permutation.contains(&dimension)) {
            return Err(format!("{permutation:?} is not a permutation of {rank} dimensions"));
        }
        match keys.keys().next() {
            Some(unknown) => Err(format!("the key {unknown:?} is unknown")),
            None => Ok(Tensor { depth, stored_shape, permutation }),
        }
    }

    /// Fails unless the innermost of a column's lists is where this tensor's elements are.
    pub fn check_storage(&self, lists: &[List], dtype: DType) -> Checked<()> {
        let size = self.stored(dtype, 1)?.size / dtype.size();
        if lists[self.depth..] != [List::Fixed(size)] {
            return Err(format!("an {NAME} of shape {:?} must be a list of {size} numbers", self.stored_shape));
        }
        Ok(())
    }

    pub fn shape(&self) -> Vec<usize> {
        self.permutation.iter().map(|&dimension| self.stored_shape[dimension]).collect()
    }

    /// As [`Array::nested`], where the last axis is this tensor's list.
    pub fn array(&self, dtype: DType, values: Bytes, axes: Axes) -> Checked<Array> {
        let stored = Array::nested(dtype, values.clone(), axes.clone().split_last(&self.stored_shape))?;
        if self.permutation.is_sorted() {
            return Ok(stored);
        }
        if stored.view().axes().is_empty() {
            return Ok(stored.permuted(&self.permutation));
        }
        // Axes have no strides, so the elements have to move.
        let mut axes = axes.split_last(&self.shape());
        if let Some(validity) = axes.borrow().last().and_then(|axis| axis.validity) {
            let present = self.reordered(DType::Bool, unpack_bits(validity.bytes)?.after(validity.offset))?;
            axes.set_validity(Bytes::new(pack_bits(present.iter().map(|&byte| byte != 0), present.len())?), 0);
        }
        Array::nested(dtype, self.reordered(dtype, values)?, axes)
    }

    /// Each whole tensor among these elements, in the C order of its own shape.
    fn reordered(&self, dtype: DType, elements: Bytes) -> Checked<Bytes> {
        let count = elements.len().checked_div(self.stored(dtype, 1)?.size).unwrap_or(0);
        let tensors = Array::dense(&self.stored(dtype, count)?, elements).permuted(&self.permutation);
        Ok(Bytes::new(contiguous(&tensors.view())?.into_owned()))
    }

    fn stored(&self, dtype: DType, count: usize) -> Checked<Layout> {
        Layout::new(dtype, [count].iter().chain(&self.stored_shape).map(|&extent| extent as u64))
    }
}
