//! The files of a built library. Nothing here touches the disk.

mod archive;
mod bindings;
mod debug;
mod detect;
mod entry;
mod header;
mod host;
pub(crate) mod machine_code;
mod manifest;
mod names;
mod object;
mod pkg_config;
mod prose;
pub(crate) mod shaders;
mod stamp;
pub mod web;

use std::fmt;

use target_lexicon::Triple;

use crate::Library;
pub use archive::join_archives;
pub use debug::Lines;
pub use manifest::{ListedKernel, Manifest};
use names::Names;
pub use stamp::Stamp;

/// Compiles a library for `target`. The same arguments always give the same bytes.
pub fn package(library: &Library, name: &str, target: &Triple, lines: Option<Lines<'_>>) -> Result<Package, Error> {
    let names = Names::new(name)?;
    let (object, stamp) = object::write(library, &names, target, lines)?;
    let archive = archive::write(format!("{}.o", names.c_prefix()), &object, target).map_err(Error::new)?;
    let file = |name: String, bytes: Vec<u8>| File { name, bytes };
    let mut others = vec![
        file(format!("lib{name}.a"), archive),
        file(format!("{name}.h"), header::write(library.exported(), &names).into()),
        file(format!("{name}.rs"), bindings::write(library.exported(), &names).into()),
        file("kernelrt.h".into(), RUNTIME_HEADER.into()),
    ];
    let mut notes = Vec::from_iter(names.hidden_file());
    if *target == Triple::host() {
        others.push(file("libkernelrt.a".into(), RUNTIME.into()));
        others.extend(pkg_config::write(name).map(|text| file(format!("{name}.pc"), text.into())));
    } else {
        notes.push(format!("libkernelrt.a was skipped, since this kernelc carries it only for {}", Triple::host()));
    }
    others.extend(shaders::files(&library.kernels, &names));
    others.push(file(format!("{name}.json"), manifest::write(library, &names, target, &stamp).into()));
    Ok(Package { object: file(format!("{name}.o"), object), others, notes })
}

/// Only the object file and its manifest, for a host that links the object itself.
pub fn loadable(library: &Library, target: &Triple, lines: Lines<'_>) -> Result<(Vec<u8>, String), Error> {
    let names = Names::new("kernels")?;
    let (object, stamp) = object::write(library, &names, target, Some(lines))?;
    Ok((object, manifest::write(library, &names, target, &stamp)))
}

/// Everything but the shared library, which takes a linker.
pub struct Package {
    pub object: File,
    /// The manifest is last.
    pub others: Vec<File>,
    /// What the user should know of them.
    pub notes: Vec<String>,
}

pub struct File {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// What the shared library of this name is called on a target.
pub fn shared_library_name(name: &str, target: &Triple) -> String {
    match target.binary_format {
        target_lexicon::BinaryFormat::Macho => format!("lib{name}.dylib"),
        target_lexicon::BinaryFormat::Coff => format!("{name}.dll"),
        _ => format!("lib{name}.so"),
    }
}

/// Why a library could not be packaged or loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Error {
        Error(cause.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libkernelrt.a"));
static RUNTIME_HEADER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernelrt.h"));
