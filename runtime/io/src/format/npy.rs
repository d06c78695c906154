//! NumPy's .npy: a magic string, a version, a header that is a Python dictionary, then the elements.

use kernelrt::{DType, Kind};

use crate::error::Checked;
use crate::layout::Layout;
use crate::{Array, Result, Source};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// Only structured dtypes, which are refused anyway, have longer headers.
pub(super) const MAX_HEADER: u64 = 1 << 16;

pub(super) fn load(source: &Source) -> Result<Array> {
    let (layout, start) = locate(source)?;
    layout.read(source, start)
}

pub(super) fn describe(source: &Source) -> Result<String> {
    Ok(locate(source)?.0.datashape())
}

/// Fails unless the file is one array and nothing else.
pub(super) fn check_is_all(source: &Source) -> Result<()> {
    let (layout, start) = locate(source)?;
    match source.size() - start - layout.size as u64 {
        0 => Ok(()),
        more => Err(source.error(format!("{more} bytes follow the array"))),
    }
}

/// As `read_header`, for a file that has all of the array and no other. Each `np.save` to an open file adds one.
fn locate(source: &Source) -> Result<(Layout, u64)> {
    let (layout, start) = read_header(source)?;
    source.check(start, layout.size as u64, "the array")?;
    let (end, length) = (start + layout.size as u64, MAGIC.len() as u64);
    if source.size() - end >= length && *source.read(end, length, "what follows the array")? == *MAGIC {
        return Err(source.error(format!("a second array starts at byte {end}; save several with np.savez")));
    }
    Ok((layout, start))
}

/// Everything before the elements of a C-order array.
pub(crate) fn header(layout: &Layout) -> Checked<Vec<u8>> {
    let code = type_code(layout.dtype).ok_or(".npy has no bfloat16; write a .safetensors file")?;
    let order = if layout.dtype.size() == 1 { '|' } else { '<' };
    let extents: Vec<String> = layout.shape.iter().map(usize::to_string).collect();
    let shape = extents.join(", ") + if extents.len() == 1 { "," } else { "" };
    let text = format!("{{'descr': '{order}{code}', 'fortran_order': False, 'shape': ({shape}), }}");
    let prefix = MAGIC.len() + 4;
    let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
    let padded = format!("{text:width$}\n", width = length - 1);
    Ok([MAGIC, &[1, 0], &(length as u16).to_le_bytes(), padded.as_bytes()].concat())
}

/// The layout, and where the elements start.
pub(super) fn read_header(source: &Source) -> Result<(Layout, u64)> {
    let [magic @ .., major, minor] = source.read_array::<8>(0, "the .npy signature")?;
    if magic != MAGIC {
        return Err(source.error("this is not a .npy file"));
    }
    let (start, length) = match (major, minor) {
        (1, 0) => (10, u16::from_le_bytes(source.read_array(8, "the header's length")?).into()),
        (2 | 3, 0) => (12, u64::from(u32::from_le_bytes(source.read_array(8, "the header's length")?))),
        _ => return Err(source.error(format!(".npy version {major}.{minor} is unknown; 1.0 to 3.0 are read"))),
    };
    if length > MAX_HEADER {
        return Err(source.error(format!("the header claims {length} bytes, and the limit is {MAX_HEADER}")));
    }
    let text = source.read(start, length, "the header")?;
    let layout = Header { rest: &String::from_utf8_lossy(&text) }.dictionary().map_err(|cause| source.error(cause))?;
    Ok((layout, start + length))
}

fn type_code(dtype: DType) -> Option<String> {
    let letter = match dtype.kind() {
        Kind::Bool => 'b',
        Kind::Signed => 'i',
        Kind::Unsigned => 'u',
        Kind::Float => 'f',
        Kind::Complex => 'c',
    };
    (dtype != DType::BFloat16).then(|| format!("{letter}{}", dtype.size()))
}

struct Header<'a> {
    rest: &'a str,
}

impl<'a> Header<'a> {
    fn dictionary(mut self) -> Checked<Layout> {
        let (mut descr, mut fortran_order, mut shape) = (None, None, None);
        self.items("{", "}", |header| {
            let key = header.string()?;
            header.expect(":")?;
            match key {
                "descr" => descr = Some(header.descr()?),
                "fortran_order" => fortran_order = Some(header.boolean()?),
                "shape" => shape = Some(header.items("(", ")", Header::extent)?),
                _ => return Err(format!("the header has an unknown key {key:?}")),
            }
            Ok(())
        })?;
        if !self.rest.trim().is_empty() {
            return Err(self.expected("the end"));
        }
        let lacks = |key| format!("the header lacks '{key}'");
        let (dtype, big_endian) = descr.ok_or_else(|| lacks("descr"))?;
        let fortran_order = fortran_order.ok_or_else(|| lacks("fortran_order"))?;
        Ok(Layout { fortran_order, big_endian, ..Layout::new(dtype, shape.ok_or_else(|| lacks("shape"))?)? })
    }

    /// The dtype, and whether it is big-endian.
    fn descr(&mut self) -> Checked<(DType, bool)> {
        if self.take("[") || self.take("(") {
            return Err("structured dtypes are not supported; save each field as an array of its own".into());
        }
        let descr = self.string()?;
        let code = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
        if code.starts_with('O') {
            return Err("it holds pickled Python objects, which are never loaded".into());
        }
        let dtype = DType::ALL.into_iter().find(|&dtype| type_code(dtype).as_deref() == Some(code));
        Ok((dtype.ok_or_else(|| format!("the dtype {descr:?} is not supported"))?, descr.starts_with('>')))
    }

    fn extent(&mut self) -> Checked<u64> {
        self.rest = self.rest.trim_start();
        let digits = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let extent = self.rest[..digits].parse().map_err(|_| self.expected("a size below 2**64"))?;
        self.rest = &self.rest[digits..];
        // Python 2 wrote long integers so.
        self.take("L");
        Ok(extent)
    }

    fn boolean(&mut self) -> Checked<bool> {
        let value = self.take("True");
        if value || self.take("False") { Ok(value) } else { Err(self.expected("True or False")) }
    }

    fn string(&mut self) -> Checked<&'a str> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote)).ok_or_else(|| self.expected("a string"))?;
        let (text, rest) = self.rest.split_once(quote).ok_or_else(|| self.expected("a closing quote"))?;
        self.rest = rest;
        Ok(text)
    }

    fn items<T>(&mut self, open: &str, close: &str, mut item: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        self.expect(open)?;
        let mut items = Vec::new();
        while !self.take(close) {
            items.push(item(self)?);
            if !self.take(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn take(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Checked<()> {
        if self.take(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    fn expected(&self, wanted: &str) -> String {
        let found: String = self.rest.trim().chars().take(24).collect();
        format!("the header is damaged: expected {wanted} at {found:?}")
    }
}
