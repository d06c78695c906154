//! A compiled library in memory, and its errors as exceptions.

use std::ffi::CStr;

use kernelrt::{Error, ErrorKind, Kernel, Library};

use crate::link::Linked;
use crate::python::{Capsuled, Object, Outcome, Raised, raise};

pub struct Image {
    /// It borrows from `linked`.
    library: Library<'static>,
    linked: Linked,
    /// From a file's name and a line's number to the text that a message shows of it.
    quote: Object,
}

impl Capsuled for Image {
    const NAME: &'static CStr = c"kernelc.Image";
}

impl Image {
    pub fn kernel(&self, name: &Object) -> Outcome<Kernel<'_>> {
        self.library.kernel(name.as_str()?).map_err(|error| self.raise(&error))
    }

    pub fn export(&self, symbol: &Object) -> Outcome<*const u8> {
        export(&self.linked, symbol)
    }

    pub fn raise(&self, error: &Error) -> Raised {
        // A signal's handler has raised already, or a `print` has.
        if error.kind() == ErrorKind::Interrupted || crate::printer::has_raised() {
            return Raised;
        }
        let message = || {
            let Some(place) = error.location() else { return Ok(error.to_string()) };
            let quoted = self.quote.call([Object::text(place.file)?, Object::int(place.line as usize)?])?;
            Ok(format!("{error}{}", quoted.as_str()?))
        };
        message().map_or_else(|raised| raised, |message| raise(exception(error.kind()), message))
    }
}

pub fn exception(kind: ErrorKind) -> &'static CStr {
    match kind {
        ErrorKind::Type => c"TypeError",
        ErrorKind::Argument | ErrorKind::Shape | ErrorKind::Overlap | ErrorKind::Value => c"ValueError",
        ErrorKind::Memory => c"MemoryError",
        ErrorKind::Assertion => c"AssertionError",
        ErrorKind::Index => c"IndexError",
        ErrorKind::Overflow => c"OverflowError",
        _ => c"RuntimeError",
    }
}

pub fn load([object, table, quote]: &[Object; 3]) -> Outcome<Object> {
    let linked = Linked::new(object.as_bytes()?).map_err(|cause| raise(c"ValueError", cause))?;
    let table = export(&linked, table)?;
    // SAFETY: `kernelc` wrote the object, and the image lends out the table for no longer than it keeps the code.
    let library = unsafe { Library::from_table(table) }.map_err(|cause| raise(c"ValueError", cause))?;
    Object::capsule(Image { library, linked, quote: quote.clone() })
}

pub fn signatures([image, kernel]: &[Object; 2]) -> Outcome<Object> {
    Object::tuple(image.held::<Image>()?.kernel(kernel)?.signatures().map(Object::text))
}

/// A bad setting gives none here, and its error at the call.
pub fn variant([]: &[Object; 0]) -> Outcome<Object> {
    Object::text(kernelrt::Options::default().variant().ok().flatten().map_or("", |variant| variant.name()))
}

fn export(linked: &Linked, symbol: &Object) -> Outcome<*const u8> {
    let symbol = symbol.as_str()?;
    linked.export(symbol).ok_or_else(|| raise(c"ValueError", format!("it has no symbol `{symbol}`")))
}
