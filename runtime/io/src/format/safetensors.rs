//! safetensors: the length of a JSON header, the header, then every tensor's elements.

use std::fmt;

use kernelrt::DType;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::{Value, json};

use super::{Entry, Format, choose};
use crate::error::Checked;
use crate::layout::Layout;
use crate::{Array, Error, Result, Source};

/// The format's own limit.
const MAX_HEADER: u64 = 100_000_000;
const METADATA: &str = "__metadata__";

pub(super) fn load(source: &Source, name: Option<&str>) -> Result<Array> {
    let (tensors, data) = read_header(source)?;
    let (name, tensor) = &tensors[choose(source, tensors.iter().map(|(name, _)| &**name), name)?];
    let (layout, start) = locate(source, data, name, tensor)?;
    layout.read(source, start)
}

pub(super) fn list(source: &Source) -> Result<Vec<Entry>> {
    let (tensors, data) = read_header(source)?;
    let entry = |(name, tensor): &(String, Value)| Entry {
        name: name.clone(),
        datashape: locate(source, data, name, tensor).map(|(layout, _)| layout.datashape()),
    };
    Ok(tensors.iter().map(entry).collect())
}

/// Everything before the elements of a file's only tensor.
pub(crate) fn header(layout: &Layout, name: &str, metadata: Option<Value>) -> Checked<Vec<u8>> {
    let code =
        type_code(layout.dtype).ok_or_else(|| format!("safetensors has no {}; write a .npy file", layout.dtype))?;
    if name == METADATA {
        return Err(format!("safetensors reserves the name `{METADATA}`"));
    }
    let mut text = json!({name: {"dtype": code, "shape": layout.shape, "data_offsets": [0, layout.size]}});
    if let Some(metadata) = metadata {
        text[METADATA] = metadata;
    }
    let mut text = text.to_string().into_bytes();
    text.resize((8 + text.len()).next_multiple_of(64) - 8, b' ');
    Ok([&(text.len() as u64).to_le_bytes()[..], &text].concat())
}

/// What an output keeps of the file that it replaces.
pub(crate) fn metadata(replaced: Option<Source>) -> Result<Option<Value>> {
    match replaced {
        Some(source) if Format::of(&source)? == Format::Safetensors => {
            Ok(read_pairs(&source)?.0.into_iter().find_map(|(name, value)| (name == METADATA).then_some(value)))
        }
        _ => Ok(None),
    }
}

/// The tensors by name, and where their data starts.
fn read_header(source: &Source) -> Result<(Vec<(String, Value)>, u64)> {
    let (mut pairs, data) = read_pairs(source)?;
    pairs.retain(|(name, _)| name != METADATA);
    Ok((pairs, data))
}

fn read_pairs(source: &Source) -> Result<(Vec<(String, Value)>, u64)> {
    let length = u64::from_le_bytes(source.read_array(0, "the header's length")?);
    if length > MAX_HEADER {
        return Err(source.error(format!("the header claims {length} bytes, and the limit is {MAX_HEADER}")));
    }
    let parsed = serde_json::from_slice(&source.read(8, length, "the header")?);
    let Pairs(pairs) = parsed.map_err(|cause| source.error(format!("the header is damaged: {cause}")))?;
    Ok((pairs, 8 + length))
}

/// All that a JSON object holds. A map would keep only the last of two keys that are the same.
struct Pairs(Vec<(String, Value)>);

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(json: D) -> std::result::Result<Pairs, D::Error> {
        json.deserialize_map(Pairs(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs {
    type Value = Pairs;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> std::result::Result<Pairs, A::Error> {
        while let Some(pair) = object.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}

/// A tensor's layout, and where its elements start in the file.
fn locate(source: &Source, data: u64, name: &str, tensor: &Value) -> Result<(Layout, u64)> {
    let fail = |cause: String| Error::new(source.member_name(name), cause);
    let sizes = |key: &str| {
        let sizes = tensor[key].as_array().and_then(|list| list.iter().map(Value::as_u64).collect::<Option<Vec<_>>>());
        sizes.ok_or_else(|| fail(format!("its \"{key}\" is not a list of sizes")))
    };
    let code = &tensor["dtype"];
    let dtype = DType::ALL.into_iter().find(|&dtype| type_code(dtype).is_some_and(|known| code == known));
    let dtype = dtype.ok_or_else(|| fail(format!("the dtype {code} is not supported")))?;
    let layout = Layout::new(dtype, sizes("shape")?).map_err(fail)?;
    match sizes("data_offsets")?[..] {
        [start, end] if end.checked_sub(start) == Some(layout.size as u64) => {
            source.check(data, end, &format!("the tensor `{name}`"))?;
            Ok((layout, data + start))
        }
        ref offsets => {
            let (datashape, size) = (layout.datashape(), layout.size);
            Err(fail(format!("{datashape} takes {size} bytes, but its \"data_offsets\" are {offsets:?}")))
        }
    }
}

fn type_code(dtype: DType) -> Option<&'static str> {
    Some(match dtype {
        DType::Bool => "BOOL",
        DType::Int8 => "I8",
        DType::UInt8 => "U8",
        DType::Int16 => "I16",
        DType::UInt16 => "U16",
        DType::Int32 => "I32",
        DType::UInt32 => "U32",
        DType::Int64 => "I64",
        DType::UInt64 => "U64",
        DType::Float16 => "F16",
        DType::BFloat16 => "BF16",
        DType::Float32 => "F32",
        DType::Float64 => "F64",
        DType::Complex64 => "C64",
        _ => return None,
    })
}
