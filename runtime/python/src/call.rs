//! Calls in which the runtime, and not NumPy, chooses the loop, broadcasts and allocates.

use kernelrt::{Arg, Complex, Options};
use pyo3_ffi as ffi;

use crate::gpu;
use crate::image::Image;
use crate::interrupt::interruptibly;
use crate::numpy::{self, Strided};
use crate::python::{Object, Outcome, checked, exactly, raise};

pub fn call([image, kernel, args, sizes, threads, on_gpu, as_arrow, descriptor_of]: &[Object; 8]) -> Outcome<Object> {
    let image = image.held::<Image>()?;
    let (kernel, args) = (image.kernel(kernel)?, args.items()?);
    let operands = args.iter().map(Operand::of).collect::<Outcome<Vec<_>>>()?;
    let args = operands.iter().map(Operand::arg).collect::<kernelrt::Result<Vec<_>>>();
    let args = args.map_err(|error| image.raise(&error))?;

    let sizes = sizes.items()?.iter().map(Object::items).collect::<Outcome<Vec<_>>>()?;
    let sizes = sizes.iter().map(|pair| exactly(pair).and_then(|[name, size]| Ok((name.as_str()?, size.to_usize()?))));
    let sizes = sizes.collect::<Outcome<Vec<_>>>()?;
    let options = Options::new().sizes(&sizes).threads(threads.to_usize()?);

    let (on_gpu, as_arrow) = (on_gpu.is_true()?, as_arrow.is_true()?);
    if operands.iter().any(|operand| matches!(operand, Operand::Resident(_))) {
        let results = interruptibly(true, options, |options| gpu::device()?.launch(kernel, &args, options));
        return Object::tuple(results.map_err(|error| image.raise(&error))?.into_iter().map(Object::capsule));
    }
    let run = |options: &Options| {
        if on_gpu { gpu::device()?.call(kernel, &args, options) } else { kernel.call_with(&args, options) }
    };
    let results = interruptibly(true, options, run).map_err(|error| image.raise(&error))?;
    Object::tuple(results.into_iter().map(|result| {
        match as_arrow && !result.shape().is_empty() || !result.axes().is_empty() {
            true => crate::arrow::export(result),
            false => numpy::export(descriptor_of.call([Object::text(result.dtype().name())?])?, result),
        }
    }))
}

pub fn select([image, kernel, args]: &[Object; 3]) -> Outcome<Object> {
    let (image, args) = (image.held::<Image>()?, args.items()?);
    let (kernel, operands) = (image.kernel(kernel)?, args.iter().map(Operand::of).collect::<Outcome<Vec<_>>>()?);
    let args = operands.iter().map(Operand::arg).collect::<kernelrt::Result<Vec<_>>>();
    Object::int(args.and_then(|args| kernel.select(&args)).map_err(|error| image.raise(&error))?)
}

/// The name of each result's dtype, and its shape.
pub fn result_shapes([image, kernel, args]: &[Object; 3]) -> Outcome<Object> {
    let (image, args) = (image.held::<Image>()?, args.items()?);
    let (kernel, operands) = (image.kernel(kernel)?, args.iter().map(Operand::of).collect::<Outcome<Vec<_>>>()?);
    let args = operands.iter().map(Operand::arg).collect::<kernelrt::Result<Vec<_>>>();
    if kernel.sizer().is_some() {
        return Err(raise(c"TypeError", format_args!("{} has a result whose size depends on its data", kernel.name())));
    }
    let results = args.and_then(|args| kernel.result_shapes(&args, &Options::new()));
    Object::tuple(results.map_err(|error| image.raise(&error))?.into_iter().map(|result| {
        Object::tuple([Object::text(result.dtype.name()), Object::tuple(result.shape.into_iter().map(Object::int))])
    }))
}

/// An argument as Python passed it.
pub enum Operand<'a> {
    Allocate,
    Bool(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Complex(Complex<f64>),
    Array(Strided),
    Literal(Strided),
    Column(&'a kernelrt_io::Array),
    Resident(&'a kernelrt_gpu::Array),
}

impl<'a> Operand<'a> {
    pub fn of(object: &'a Object) -> Outcome<Operand<'a>> {
        let pointer = object.as_ptr();
        if let Some(array) = Strided::of(object)? {
            return Ok(Operand::Array(array));
        }
        // SAFETY: the object is live, and each conversion follows a check of its type.
        unsafe {
            Ok(if object.is_none() {
                Operand::Allocate
            } else if ffi::PyBool_Check(pointer) != 0 {
                Operand::Bool(object.is_true()?)
            } else if ffi::PyLong_Check(pointer) != 0 {
                Operand::integer(object)?
            } else if ffi::PyFloat_Check(pointer) != 0 {
                Operand::Float(ffi::PyFloat_AsDouble(pointer))
            } else if ffi::PyComplex_Check(pointer) != 0 {
                let (re, im) = (ffi::PyComplex_RealAsDouble(pointer), ffi::PyComplex_ImagAsDouble(pointer));
                Operand::Complex(Complex { re, im })
            } else if ffi::PyTuple_Check(pointer) != 0 {
                let literal = Strided::of(&exactly::<1>(&object.items()?)?[0])?;
                Operand::Literal(literal.ok_or_else(|| raise(c"TypeError", "a literal must be an array"))?)
            } else if let Some(array) = gpu::array_in(object) {
                Operand::Resident(array)
            } else {
                Operand::Column(object.held()?)
            })
        }
    }

    /// # Safety
    /// The object is an `int`.
    unsafe fn integer(object: &Object) -> Outcome<Operand<'a>> {
        let mut overflow = 0;
        // SAFETY: the caller's promise, and an error that is cleared is the conversion's own.
        unsafe {
            let signed = ffi::PyLong_AsLongLongAndOverflow(object.as_ptr(), &mut overflow);
            if overflow == 0 {
                return Ok(Operand::Signed(signed));
            }
            checked(ffi::PyLong_AsUnsignedLongLong(object.as_ptr()), u64::MAX).map(Operand::Unsigned).map_err(|_| {
                ffi::PyErr_Clear();
                raise(c"OverflowError", "an integer argument does not fit in 64 bits")
            })
        }
    }

    pub fn arg(&self) -> kernelrt::Result<Arg<'_>> {
        Ok(match self {
            Operand::Allocate => Arg::allocate(),
            &Operand::Bool(value) => value.into(),
            &Operand::Signed(value) => value.into(),
            &Operand::Unsigned(value) => value.into(),
            &Operand::Float(value) => value.into(),
            &Operand::Complex(value) => value.into(),
            Operand::Array(array) => match array.view_mut() {
                Some(view) => view?.into(),
                None => array.view()?.into(),
            },
            Operand::Literal(array) => Arg::literal(array.view()?),
            Operand::Column(column) => column.view().into(),
            Operand::Resident(array) => array.arg(true),
        })
    }
}
