//! The files of a library for browsers and Node.

mod declarations;
mod description;

use serde_json::json;

use super::machine_code::map_in_parallel;
use super::names::Names;
use super::{Error, File, Stamp, host};
use crate::Library;
use crate::backend::wasm::{self, Module};
use crate::source::Sources;
use crate::target::Target;

/// `NAME.wasm`, `NAME.js` and `NAME.d.ts`. The same arguments always give the same bytes.
pub fn package(sources: &Sources, library: &Library, name: &str) -> Result<[File; 3], Error> {
    let name = Names::new(name)?.library;
    let mut module = module(library)?;
    let stamp = Stamp::of(&module).to_string();
    wasm::append_section(&mut module, "stamp", stamp.as_bytes());

    let kernels =
        Vec::from_iter((0..library.exported().len()).map(|position| description::kernel(sources, library, position)));
    let (description, url) = (json!({"name": name, "stamp": stamp, "kernels": kernels}), percent_encoded(name));
    let script = format!(
        "{}\nconst description = {description};\n\n\
        export const load = (options) => loadWasm(description, new URL(\"./{url}.wasm\", import.meta.url), options);\n\
        export const loadGpu = (options) => loadWebGpu(description, options);\n",
        host::script()
    );
    let files = [("wasm", module), ("js", script.into()), ("d.ts", declarations::write(library).into())];
    Ok(files.map(|(extension, bytes)| File { name: format!("{name}.{extension}"), bytes }))
}

fn percent_encoded(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._".contains(&byte);
    name.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

/// The WebAssembly module, with the relaxed variant inside it.
pub fn module(library: &Library) -> Result<Vec<u8>, Error> {
    let mut module = variant(library, Target::Wasm)?;
    if library.functions.iter().flatten().any(wasm::has_multiply_add) {
        wasm::append_section(&mut module, "probe", &wasm::probe());
        wasm::append_section(&mut module, "relaxed", &variant(library, Target::RelaxedWasm)?);
    }
    Ok(module)
}

/// What the module exports a loop as.
pub fn export_name(kernel: &str, loop_index: usize) -> String {
    format!("{kernel}.{loop_index}")
}

fn variant(library: &Library, target: Target) -> Result<Vec<u8>, Error> {
    let mut loops = Vec::new();
    for (kernel, functions) in library.kernels.iter().zip(&library.functions) {
        loops.extend(functions.iter().enumerate().map(|(index, function)| (kernel, index, function)));
    }
    let legal = map_in_parallel(&loops, |(_, _, function)| wasm::legalise(function, target));
    let mut module = Module::new(target);
    for (&(kernel, index, _), legal) in loops.iter().zip(legal) {
        module.export(&export_name(&kernel.name, index), &legal).map_err(|cause| {
            let signature = kernel.signature.text(&kernel.loops[index].dtypes);
            Error::new(format!("cannot compile `{}` ({signature}): {cause}", kernel.name))
        })?;
    }
    Ok(module.finish())
}
