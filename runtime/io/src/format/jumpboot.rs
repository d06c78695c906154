//! jumpboot's shared arrays: the rank and each extent as `u32`, the dtype's name in 16 bytes, the byte order, then
//! the elements in C order.

use std::path::{Path, PathBuf};

use kernelrt::DType;
use kernelrt::spec::MAX_RANK;

use crate::error::Checked;
use crate::layout::Layout;
use crate::{Error, Result, Source};

const NAME_BYTES: usize = 16;

/// The file behind a POSIX shared-memory name.
pub(crate) fn path(name: &str) -> Result<PathBuf> {
    let fail = |cause| Err(Error::new(label(name), cause));
    let bare = name.strip_prefix('/').unwrap_or(name);
    if !cfg!(target_os = "linux") {
        fail("shared memory is supported on Linux only")
    } else if ["", ".", ".."].contains(&bare) || bare.contains(['/', '\0']) {
        fail("a segment's name is one word with no `/`")
    } else {
        Ok(Path::new("/dev/shm").join(bare))
    }
}

/// What messages call a segment.
pub(crate) fn label(name: &str) -> String {
    format!("shm:{name}")
}

/// The layout, and where the elements start. The segment is long enough for them.
pub(crate) fn read_header(source: &Source) -> Result<(Layout, u64)> {
    let rank = u64::from(u32::from_le_bytes(source.read_array(0, "the rank")?));
    if rank > MAX_RANK as u64 {
        return Err(source.error(format!("the header claims {rank} dimensions, and the limit is {MAX_RANK}")));
    }
    let extents = source.read(4, 4 * rank, "the shape")?;
    let extents = extents.as_chunks().0.iter().map(|&extent| u32::from_le_bytes(extent).into());
    let [name @ .., order] = source.read_array::<{ NAME_BYTES + 1 }>(4 + 4 * rank, "the dtype")?;
    let name = String::from_utf8_lossy(&name);
    let dtype = match name.trim_end_matches('\0') {
        "byte" => DType::UInt8,
        name => DType::from_name(name).ok_or_else(|| source.error(format!("the dtype {name:?} is not supported")))?,
    };
    if order != b'L' {
        return Err(source.error(format!("the byte order is {:?}, and only 'L' is supported", char::from(order))));
    }
    let layout = Layout::new(dtype, extents).map_err(|cause| source.error(cause))?;
    let start = 4 + 4 * rank + NAME_BYTES as u64 + 1;
    source.check(start, layout.size as u64, &format!("the array, {},", layout.datashape()))?;
    Ok((layout, start))
}

pub(crate) fn header(layout: &Layout) -> Checked<Vec<u8>> {
    let mut header = Vec::new();
    for &number in [layout.shape.len()].iter().chain(&layout.shape) {
        let number = u32::try_from(number).map_err(|_| format!("the extent {number} does not fit in 32 bits"))?;
        header.extend(number.to_le_bytes());
    }
    header.extend(format!("{:\0<NAME_BYTES$}L", layout.dtype.name()).bytes());
    Ok(header)
}
