//! Shortcuts for kernels that are no ufuncs. Python makes the first call with some kinds of arguments, and leaves a
//! shortcut that makes the later ones without running any Python.

use std::cell::OnceCell;
use std::ffi::CStr;

use kernelrt::{Array, DType, Kernel, Options};
use pyo3_ffi as ffi;
use smallvec::SmallVec;

use crate::call::Operand;
use crate::image::Image;
use crate::interrupt::interruptibly;
use crate::numpy;
use crate::python::{Capsuled, Object, Outcome};

type Few<T> = SmallVec<[T; 6]>;

struct Shortcut {
    /// It borrows from `image`.
    kernel: Kernel<'static>,
    image: Object,
    kinds: Vec<Kind>,
    defaults: Vec<Object>,
    descriptor_of: Object,
    /// What that has given for each dtype.
    descriptors: [OnceCell<Object>; DType::ALL.len()],
    arrange: Object,
}

impl Capsuled for Shortcut {
    const NAME: &'static CStr = c"kernelc.Shortcut";
}

/// All about an argument on which the choice of a kernel may depend.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The class is a built-in one, and so is never freed.
    Number(*mut ffi::PyTypeObject),
    /// With a bit for each axis of size 1.
    Array { dtype: DType, rank: usize, ones: u64 },
}

impl Kind {
    fn of(value: &Object) -> Option<Kind> {
        if let Some((dtype, shape)) = numpy::plain_array(value) {
            let ones = shape.iter().fold(0, |ones, &size| ones << 1 | u64::from(size == 1));
            return (!numpy::is_by_columns(value)).then_some(Kind::Array { dtype, rank: shape.len(), ones });
        }
        let checks = [ffi::PyFloat_CheckExact, ffi::PyLong_CheckExact, ffi::PyBool_Check, ffi::PyComplex_CheckExact];
        // SAFETY: the object is live, and so is its class.
        unsafe {
            let class = ffi::Py_TYPE(value.as_ptr());
            let is_numpys = || numpy::is_scalar(value) && ffi::PyType_GetFlags(class) & ffi::Py_TPFLAGS_HEAPTYPE == 0;
            (checks.iter().any(|check| check(value.as_ptr()) != 0) || is_numpys()).then_some(Kind::Number(class))
        }
    }
}

pub fn have_shortcuts([values]: &[Object; 1]) -> Outcome<Object> {
    Object::bool(values.items()?.iter().all(|value| Kind::of(value).is_some()))
}

pub fn is_by_columns([value]: &[Object; 1]) -> Outcome<Object> {
    Object::bool(numpy::is_by_columns(value))
}

pub fn new([image, kernel, given, defaults, descriptor_of, arrange]: &[Object; 6]) -> Outcome<Object> {
    let (kinds, defaults) = (given.items()?.iter().map(Kind::of).collect::<Option<_>>(), defaults.items()?);
    // SAFETY: the shortcut keeps the image.
    let kernel = unsafe { std::mem::transmute::<Kernel, Kernel<'static>>(image.held::<Image>()?.kernel(kernel)?) };
    // Python would have to see to a default that is an array, which may change its kind.
    let are_numbers = defaults.iter().all(|default| matches!(Kind::of(default), Some(Kind::Number(_))));
    let may_be_ragged = kernel.sizer().is_some() && kernel.to_spec().signature.arguments.iter().any(|it| it.outer);
    Object::tuple(kinds.filter(|_| are_numbers && !may_be_ragged).map(|kinds| {
        let [image, descriptor_of, arrange] = [image, descriptor_of, arrange].map(Object::clone);
        let descriptors = Default::default();
        Object::capsule(Shortcut { kernel, image, kinds, defaults, descriptor_of, descriptors, arrange })
    }))
}

/// None if no shortcut is for these arguments.
///
/// # Safety
/// `shortcuts` is a tuple.
pub unsafe fn try_call(shortcuts: &Object, args: &[Object]) -> Outcome<Option<Object>> {
    let Some(kinds) = args.iter().map(Kind::of).collect::<Option<Few<_>>>() else { return Ok(None) };
    // SAFETY: the caller's promise, and each index is in range.
    let item = |index| unsafe { Object::borrow(ffi::PyTuple_GetItem(shortcuts.as_ptr(), index)) };
    // SAFETY: the caller's promise.
    for capsule in (0..unsafe { ffi::PyTuple_Size(shortcuts.as_ptr()) }).map(item) {
        let shortcut = capsule.held::<Shortcut>()?;
        if shortcut.kinds[..] == kinds[..] {
            return shortcut.call(args).map(Some);
        }
    }
    Ok(None)
}

impl Shortcut {
    fn call(&self, given: &[Object]) -> Outcome<Object> {
        let raise = |error| self.image.held::<Image>().map_or_else(|raised| raised, |image| image.raise(&error));
        let (mut values, mut operands, mut args) = (Few::new(), Few::new(), Few::new());
        for value in given.iter().chain(&self.defaults) {
            values.push(numpy::from_scalar(value)?);
        }
        for value in &values {
            operands.push(Operand::of(value)?);
        }
        for operand in &operands {
            args.push(operand.arg().map_err(raise)?);
        }
        let results = interruptibly(true, Options::new(), |options| self.kernel.call_with(&args, options));
        let mut results = results.map_err(raise)?.into_iter().map(|result| self.export(result));
        match results.len() {
            _ if !self.arrange.is_none() => {
                self.arrange.call([Object::tuple(results)?, Object::tuple(values.iter().cloned().map(Ok))?])
            }
            0 | 1 => results.next().unwrap_or_else(|| Ok(Object::none())),
            _ => Object::tuple(results),
        }
    }

    fn export(&self, result: Array) -> Outcome<Object> {
        let known = &self.descriptors[result.dtype() as usize];
        let descriptor = match known.get() {
            Some(descriptor) => descriptor,
            None => {
                let found = self.descriptor_of.call([Object::text(result.dtype().name())?])?;
                known.get_or_init(|| found)
            }
        };
        if result.shape().is_empty() {
            numpy::scalar(descriptor, &result)
        } else {
            numpy::export(descriptor.clone(), result)
        }
    }
}
