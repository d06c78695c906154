//! The Arrow C data interface, through which other libraries in this process give and take columns without a copy.

use std::borrow::Cow;
use std::cell::Cell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;

use kernelrt::spec::MAX_RANK;
use kernelrt::{DType, View};

use crate::axes::List;
use crate::bytes::{Bytes, Owner, unpack_bits};
use crate::error::Checked;
use crate::layers::{ColumnType, Layer, Layers, no_arrow_type};
use crate::tensor::Tensor;
use crate::{Array, Error, Result};

/// Arrow's `struct ArrowSchema`. Dropping it releases it. The default is a released one, for a producer to fill.
#[derive(Debug)]
#[repr(C)]
pub struct ArrowSchema {
    format: *const c_char,
    name: *const c_char,
    metadata: *const c_char,
    flags: i64,
    n_children: i64,
    children: *mut *mut ArrowSchema,
    dictionary: *mut ArrowSchema,
    release: Option<unsafe extern "C" fn(*mut ArrowSchema)>,
    private_data: *mut c_void,
}

/// Arrow's `struct ArrowArray`. Dropping it releases it. The default is a released one, for a producer to fill.
#[derive(Debug)]
#[repr(C)]
pub struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *mut *const c_void,
    children: *mut *mut ArrowArray,
    dictionary: *mut ArrowArray,
    release: Option<unsafe extern "C" fn(*mut ArrowArray)>,
    private_data: *mut c_void,
}

const PLACE: &str = "an Arrow array";
const NULLABLE: i64 = 2;
const FORMATS: [(DType, &str); 12] = [
    (DType::Bool, "b"),
    (DType::Int8, "c"),
    (DType::UInt8, "C"),
    (DType::Int16, "s"),
    (DType::UInt16, "S"),
    (DType::Int32, "i"),
    (DType::UInt32, "I"),
    (DType::Int64, "l"),
    (DType::UInt64, "L"),
    (DType::Float16, "e"),
    (DType::Float32, "f"),
    (DType::Float64, "g"),
];

impl Array {
    /// Takes over an array of numbers or bools, or of lists or tensors of those. Every offset is checked. Only bools are
    /// copied, and permuted tensors among ragged or missing data.
    ///
    /// # Safety
    /// `schema` describes `array`, whose buffers are as long as its lengths say and do not change.
    pub unsafe fn from_arrow(schema: &ArrowSchema, array: ArrowArray) -> Result<Array> {
        // SAFETY: the caller's promise.
        unsafe { import(schema, Arc::new(array)) }.map_err(|cause| Error::new(PLACE, cause))
    }

    /// Lends the values to a consumer, which keeps them alive until it releases the array.
    pub fn to_arrow(&self) -> Result<(ArrowSchema, ArrowArray)> {
        // SAFETY: the clone shares the bytes.
        unsafe { export(self.view(), Arc::new(self.clone())) }
    }
}

/// # Safety
/// The view's values stay readable and unchanged while `owner` lives.
pub(crate) unsafe fn export(view: View, owner: Owner) -> Result<(ArrowSchema, ArrowArray)> {
    export_layers(view, &owner).map_err(|cause| Error::new(PLACE, cause))
}

/// # Safety
/// As for [`Array::from_arrow`].
unsafe fn import(mut schema: &ArrowSchema, owner: Arc<ArrowArray>) -> Checked<Array> {
    if schema.release.is_none() || owner.release.is_none() {
        return Err("it has been released".into());
    }
    let (mut lists, mut tensor, mut arrays) = (Vec::new(), None, vec![&*owner]);
    let dtype = loop {
        // SAFETY: the caller's promise.
        tensor = tensor.or(Tensor::declared(lists.len(), &unsafe { metadata(schema) }?)?);
        // SAFETY: a schema's format is a C string.
        let format = unsafe { CStr::from_ptr(schema.format) }.to_string_lossy();
        let array = arrays[lists.len()];
        let list = match (&*format, format.strip_prefix("+w:").and_then(|size| size.parse().ok())) {
            _ if !schema.dictionary.is_null() => return Err("dictionary-encoded arrays are not supported".into()),
            ("+l", _) => List::Offsets32,
            ("+L", _) => List::Offsets64,
            (_, Some(size)) => List::Fixed(size),
            _ => {
                let known = FORMATS.iter().find(|(_, known)| *known == format);
                break known.ok_or_else(|| format!("the format {format:?} is not a number, a bool or a list"))?.0;
            }
        };
        if schema.n_children != 1 || array.n_children != 1 || arrays.len() == MAX_RANK {
            return Err(format!("a list must have one child, and be at most {MAX_RANK} deep"));
        }
        lists.push(list);
        // SAFETY: both have one child, which lives as long as they do.
        unsafe {
            schema = &**schema.children;
            arrays.push(&**array.children);
        }
    };
    let column = ColumnType::new(lists, dtype, tensor)?;
    // SAFETY: the caller's promise.
    let layers = arrays.iter().enumerate().map(|(depth, array)| unsafe { import_layer(&column, depth, array, &owner) });
    Layers { layers: layers.collect::<Checked<_>>()?, column }.assemble()
}

/// Its keys and values.
///
/// # Safety
/// The metadata is null, or the number of its pairs and then each key and each value after its length.
unsafe fn metadata(schema: &ArrowSchema) -> Checked<Vec<(&[u8], &[u8])>> {
    if schema.metadata.is_null() {
        return Ok(Vec::new());
    }
    let next = Cell::new(schema.metadata.cast::<u8>());
    // SAFETY: the caller's promise, as the parts are taken in their order.
    let take = |length| unsafe { std::slice::from_raw_parts(next.replace(next.get().add(length)), length) };
    let number = || {
        let number = i32::from_ne_bytes(take(4).as_chunks().0[0]);
        usize::try_from(number).map_err(|_| format!("its metadata has the length {number}"))
    };
    (0..number()?).map(|_| Ok((take(number()?), take(number()?)))).collect()
}

/// # Safety
/// `array` is this layer of `column`, and part of `owner`.
unsafe fn import_layer(
    column: &ColumnType,
    depth: usize,
    array: &ArrowArray,
    owner: &Arc<ArrowArray>,
) -> Checked<Layer<Bytes>> {
    let out_of_range = || format!("the offset {} or the length {} is out of range", array.offset, array.length);
    let (Ok(offset), Ok(length)) = (usize::try_from(array.offset), usize::try_from(array.length)) else {
        return Err(out_of_range());
    };
    let (size, extra) = column.data_size(depth);
    let end =
        offset.checked_add(length).filter(|&end| end < isize::MAX as usize / size.max(1)).ok_or_else(out_of_range)?;
    if array.n_buffers != if size == 0 { 1 } else { 2 } {
        return Err(format!("it has {} buffers, which is wrong for its format", array.n_buffers));
    }
    let buffer = |index: i64, bytes: usize| {
        // SAFETY: it has this buffer, which is null or as long as its lengths say.
        unsafe {
            let start = if index < array.n_buffers { *array.buffers.add(index as usize) } else { null() };
            Bytes::from_raw(start.cast(), if start.is_null() || length == 0 { 0 } else { bytes }, owner.clone())
        }
    };
    let data = if column.has_bits(depth) {
        unpack_bits(&buffer(1, end.div_ceil(8)))?
    } else {
        buffer(1, (end + extra) * size)
    };
    // A count of -1 is unknown, and then a null bitmap says that nothing is missing.
    let validity = Some(buffer(0, end.div_ceil(8)))
        .filter(|bits| array.null_count > 0 || array.null_count < 0 && !bits.is_empty());
    Ok(Layer { length, offset, missing: array.null_count.max(0) as usize, validity, data })
}

fn export_layers(view: View, owner: &Owner) -> Checked<(ArrowSchema, ArrowArray)> {
    let layers = Layers::of(&[view])?;
    let ColumnType { lists, dtype, .. } = layers.column.clone();
    let element = FORMATS.iter().find(|(known, _)| *known == dtype).ok_or_else(|| no_arrow_type(dtype))?.1;
    let counts: Vec<_> = layers.layers.iter().map(|layer| (layer.length, layer.missing)).collect();
    let (mut schema, mut array) = (None, None);
    for (depth, buffers) in layers.into_arrow_buffers()?.into_iter().enumerate().rev() {
        let format = match lists.get(depth) {
            None => element.to_string(),
            Some(List::Offsets32) => "+l".into(),
            Some(List::Offsets64) => "+L".into(),
            Some(List::Fixed(size)) => format!("+w:{size}"),
        };
        schema = Some(export_schema(format, if depth == 0 { c"" } else { c"item" }, schema));
        array = Some(export_array(owner, counts[depth], buffers, array));
    }
    Ok(schema.zip(array).expect("there is a layer"))
}

/// What one exported struct points to. A consumer may move its child out, so each keeps its own.
struct Private<T, D> {
    child: Vec<T>,
    child_pointer: *mut T,
    data: D,
}

/// The buffers' addresses, and what keeps them alive.
type ArrayData = (Vec<*const c_void>, Vec<Vec<u8>>, Owner);

impl<T, D> Private<T, D> {
    fn leak(child: Option<T>, data: D) -> *mut Self {
        let mut child = Vec::from_iter(child);
        Box::into_raw(Box::new(Private { child_pointer: child.as_mut_ptr(), child, data }))
    }
}

fn export_schema(format: String, name: &'static CStr, child: Option<ArrowSchema>) -> ArrowSchema {
    unsafe extern "C" fn release(schema: *mut ArrowSchema) {
        // SAFETY: a consumer releases once what `export_schema` made.
        unsafe {
            drop(Box::from_raw((*schema).private_data.cast::<Private<ArrowSchema, CString>>()));
            (*schema).release = None;
        }
    }
    let private = Private::leak(child, CString::new(format).expect("a format has no NUL"));
    // SAFETY: it was just allocated.
    let Private { child, child_pointer, data } = unsafe { &mut *private };
    ArrowSchema {
        format: data.as_ptr(),
        name: name.as_ptr(),
        metadata: null(),
        flags: NULLABLE,
        n_children: child.len() as i64,
        children: child_pointer,
        dictionary: null_mut(),
        release: Some(release),
        private_data: private.cast(),
    }
}

fn export_array(
    owner: &Owner,
    (length, missing): (usize, usize),
    buffers: Vec<Cow<[u8]>>,
    child: Option<ArrowArray>,
) -> ArrowArray {
    unsafe extern "C" fn release(array: *mut ArrowArray) {
        // SAFETY: a consumer releases once what `export_array` made.
        unsafe {
            drop(Box::from_raw((*array).private_data.cast::<Private<ArrowArray, ArrayData>>()));
            (*array).release = None;
        }
    }
    let addresses =
        buffers.iter().map(|buffer| if buffer.is_empty() { null() } else { buffer.as_ptr().cast() }).collect();
    // The others live as long as `owner`.
    let owned =
        buffers.into_iter().filter_map(|buffer| if let Cow::Owned(bytes) = buffer { Some(bytes) } else { None });
    let private = Private::<_, ArrayData>::leak(child, (addresses, owned.collect(), owner.clone()));
    // SAFETY: it was just allocated.
    let Private { child, child_pointer, data: (addresses, ..) } = unsafe { &mut *private };
    ArrowArray {
        length: length as i64,
        null_count: missing as i64,
        offset: 0,
        n_buffers: addresses.len() as i64,
        n_children: child.len() as i64,
        buffers: addresses.as_mut_ptr(),
        children: child_pointer,
        dictionary: null_mut(),
        release: Some(release),
        private_data: private.cast(),
    }
}

macro_rules! released_when_dropped {
    ($($name:ident),*) => {$(
        impl Default for $name {
            fn default() -> $name {
                // SAFETY: every field is a number, a pointer or an optional function.
                unsafe { std::mem::zeroed() }
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                if let Some(release) = self.release {
                    // SAFETY: whoever has the struct releases it, once.
                    unsafe { release(self) }
                }
            }
        }

        // SAFETY: the interface lets a consumer read on any thread and release on any thread.
        unsafe impl Send for $name {}
        // SAFETY: nothing is changed through a shared reference.
        unsafe impl Sync for $name {}
    )*};
}

released_when_dropped!(ArrowSchema, ArrowArray);
