//! The manifest: the dispatch table as JSON, for tools and for those who call loops directly.

use kernelrt::spec::{Argument, Dimension, Fault, Loop, Role, Signature, Size};
use serde_json::{Value, json};
use target_lexicon::Triple;

use super::names::{Names, Scope};
use super::{Error, Stamp, shaders};
use crate::ir::Function;

/// Later formats may add keys without raising it. Format 1 differs only in the launches of shaders.
const FORMAT: u64 = 2;

/// What the commands that take a built folder need of a manifest.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub name: String,
    pub target: String,
    pub table_symbol: String,
    pub stamp: Option<Stamp>,
    pub variants: Vec<String>,
    pub kernels: Vec<ListedKernel>,
    /// The names of its files under `gpu/`.
    pub shader_files: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct ListedKernel {
    pub name: String,
    pub doc: String,
    pub parameters: Vec<String>,
    /// The signature and the symbol of each.
    pub loops: Vec<(String, String)>,
}

impl Manifest {
    pub fn parse(bytes: &[u8]) -> Result<Manifest, Error> {
        let damaged = |cause: &dyn std::fmt::Display| Error::new(format!("the manifest is damaged: {cause}"));
        let json: Value = serde_json::from_slice(bytes).map_err(|cause| damaged(&cause))?;
        match json["format"].as_u64() {
            None => Err(Error::new("this is not the manifest of a library")),
            Some(1..=FORMAT) => Manifest::read(&json).ok_or_else(|| damaged(&"a key is missing")),
            Some(format) => Err(Error::new(format!("it has format {format}, and this kernelc reads up to {FORMAT}"))),
        }
    }

    fn read(json: &Value) -> Option<Manifest> {
        fn each<T>(list: &Value, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
            list.as_array()?.iter().map(item).collect()
        }
        let text = |value: &Value| value.as_str().map(String::from);
        let kernel = |json: &Value| {
            Some(ListedKernel {
                name: text(&json["name"])?,
                doc: text(&json["doc"])?,
                parameters: each(&json["parameters"], |parameter| text(&parameter["name"]))?,
                loops: each(&json["loops"], |json| Some((text(&json["signature"])?, text(&json["symbol"])?)))?,
            })
        };
        let loops = json["kernels"].as_array()?.iter().filter_map(|kernel| kernel["loops"].as_array()).flatten();
        let paths = loops.filter_map(|json| json["gpu"]["files"].as_object()).flat_map(|files| files.values());
        let names = paths.filter_map(|path| path.as_str()?.strip_prefix("gpu/"));
        Some(Manifest {
            shader_files: names.filter(|name| !name.contains(['/', '\\'])).map(String::from).collect(),
            name: text(&json["name"])?,
            target: text(&json["target"])?,
            table_symbol: text(&json["table"])?,
            stamp: text(&json["stamp"]).map(Stamp),
            variants: each(&json["variants"], text)?,
            kernels: each(&json["kernels"], kernel)?,
        })
    }
}

pub(super) fn write(library: &crate::Library, names: &Names, target: &Triple, stamp: &Stamp) -> String {
    let manifest = json!({
        "format": FORMAT,
        "name": names.library,
        "target": target.to_string(),
        "table": names.table_symbol(),
        "stamp": stamp.to_string(),
        "variants": Vec::from_iter(library.variants_for(target).iter().map(|variant| variant.name())),
        "kernels": Vec::from_iter((0..library.exported().len()).map(|index| kernel(library, index, names))),
    });
    format!("{manifest:#}\n")
}

fn kernel(library: &crate::Library, index: usize, names: &Names) -> Value {
    let (kernel, defaults) = (&library.kernels[index], &library.defaults[index]);
    let arguments = &kernel.signature.arguments;
    let parameters = arguments.iter().take_while(|argument| argument.role != Role::Result).count();
    let parameter = |(it, default): (&Argument, &Option<Value>)| {
        let mut entry = json!({"name": it.name, "inout": it.role == Role::InOut, "ellipsis": it.outer});
        default.iter().for_each(|default| entry["default"] = default.clone());
        entry
    };
    let gufunc = gufunc(&kernel.signature, parameters);
    let fault = |Fault { kind, message, file, line, column }: &Fault| {
        let kind = format!("{kind:?}").to_lowercase();
        json!({"kind": kind, "message": message, "file": file, "line": line, "column": column})
    };
    let one_loop = |(one_loop, function): (&Loop, &Function)| {
        let dtypes = Vec::from_iter(one_loop.dtypes.iter().map(|dtype| dtype.name()));
        let mut entry = json!({
            "signature": kernel.signature.text(&one_loop.dtypes),
            "gufunc": gufunc,
            "inputs": dtypes[..parameters],
            "outputs": dtypes[parameters..],
            "symbol": names.loop_symbol(kernel, one_loop),
            "errors": Vec::from_iter(one_loop.faults.iter().map(fault)),
        });
        if let Some(position) = function.faults.iter().position(|it| *it == function.working_fault()) {
            entry["errors"][position]["schedule"] = true.into();
        }
        if let Some(gpu) = shaders::describe(kernel, one_loop, names) {
            entry["gpu"] = gpu;
        }
        entry
    };
    json!({
        "name": kernel.name,
        "doc": kernel.doc,
        "parameters": Vec::from_iter(arguments.iter().zip(defaults).map(parameter)),
        "loops": Vec::from_iter(kernel.loops.iter().zip(&library.functions[index]).map(one_loop)),
    })
}

/// NumPy's spelling, like `(N),(K)->(size2)`. It has only ASCII names and positive constants, each with one slot.
fn gufunc(signature: &Signature, parameters: usize) -> String {
    let mut scope = Scope::plain();
    let mut spelled = Vec::new();
    for Dimension { text, size } in &signature.dimensions {
        let name = match size {
            None if text.is_ascii() => Some(text.clone()),
            Some(Size::Constant(size @ 1..)) => Some(size.to_string()),
            _ => None,
        };
        spelled.push(name.filter(|name| scope.claim(name) == *name));
    }
    let spell = |(index, name): (usize, Option<String>)| name.unwrap_or_else(|| scope.claim(format!("size{index}")));
    let names: Vec<String> = spelled.into_iter().enumerate().map(spell).collect();
    let core = |argument: &Argument| {
        format!("({})", Vec::from_iter(argument.core.iter().map(|&index| &*names[index])).join(","))
    };
    let cores: Vec<String> = signature.arguments.iter().map(core).collect();
    format!("{}->{}", cores[..parameters].join(","), cores[parameters..].join(","))
}
