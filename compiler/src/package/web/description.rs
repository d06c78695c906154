//! What `kernels.js` tells the host about a library. `runtime/js/src/description.js` has the types.

use base64::prelude::{BASE64_STANDARD, Engine};
use kernelrt::ErrorKind;
use kernelrt::spec::{Argument, Dimension, Fault, Language, Loop, Role, Shader, Size, SizeOp};
use serde_json::{Value, json};

use super::export_name;
use crate::Library;
use crate::package::shaders::{Version, launch, owner_of_constants};
use crate::source::Sources;

pub(super) fn kernel(sources: &Sources, library: &Library, position: usize) -> Value {
    let kernel = &library.kernels[position];
    let signature = &kernel.signature;
    let dimension = |it: &Dimension| json!({"text": it.text, "size": it.size.as_ref().map(size)});
    let one_loop = |(index, it): (usize, &Loop)| {
        let mut omissions = library.omissions.iter();
        let omission =
            omissions.find(|it| (it.kernel, it.loop_index, it.language) == (position, index, Language::Wgsl));
        let constants =
            |owner| if owner == index { json!(BASE64_STANDARD.encode(&it.shaders[0].constants)) } else { json!(owner) };
        json!({
            "dtypes": Vec::from_iter(it.dtypes.iter().map(|dtype| dtype.name())),
            "signature": signature.text(&it.dtypes),
            "export": export_name(&kernel.name, index),
            "faults": Vec::from_iter(it.faults.iter().map(|it| fault(sources, it))),
            "shader": it.shaders.iter().find(|shader| shader.language == Language::Wgsl).map(shader),
            "constants": owner_of_constants(kernel, it, Version::Usual).map(constants),
            "noShader": omission.map(|it| &it.reason),
        })
    };
    json!({
        "name": kernel.name,
        "sizer": library.sizer_of(&kernel.name).map(|sizer| self::kernel(sources, library, sizer)),
        "ellipsisName": signature.ellipsis_name,
        "arguments": Vec::from_iter(signature.arguments.iter().map(argument)),
        "dimensions": Vec::from_iter(signature.dimensions.iter().map(dimension)),
        "loops": Vec::from_iter(kernel.loops.iter().enumerate().map(one_loop)),
    })
}

fn argument(Argument { name, role, outer, core }: &Argument) -> Value {
    let role = match role {
        Role::Input => "input",
        Role::InOut => "inout",
        Role::Result => "result",
    };
    json!({"name": name, "role": role, "outer": outer, "core": core})
}

fn size(it: &Size) -> Value {
    match it {
        // A JavaScript number would round a large one.
        Size::Constant(constant) => json!(["constant", constant.to_string()]),
        Size::Dimension(index) => json!(["dimension", index]),
        Size::Parameter(index) => json!(["parameter", index]),
        Size::Binary(op, left, right) => {
            let op = match op {
                SizeOp::Add => "+",
                SizeOp::Subtract => "-",
                SizeOp::Multiply => "*",
                SizeOp::Divide => "//",
                SizeOp::Min => "min",
                SizeOp::Max => "max",
            };
            json!([op, size(left), size(right)])
        }
    }
}

fn fault(sources: &Sources, Fault { kind, message, file, line, column }: &Fault) -> Value {
    /// Every fault on a line repeats it.
    const LONGEST_SOURCE: usize = 200;
    let source = String::from_iter(sources.line(file, *line).unwrap_or_default().chars().take(LONGEST_SOURCE));
    let kind = format!("{:?}", ErrorKind::from(*kind));
    json!({"kind": kind, "message": message, "file": file, "line": line, "column": column, "source": source})
}

fn shader(shader: &Shader) -> Value {
    json!({
        "wgsl": String::from_utf8_lossy(&shader.code),
        "scratch": shader.scratch,
        "launches": Vec::from_iter(shader.launches.iter().map(launch)),
    })
}
