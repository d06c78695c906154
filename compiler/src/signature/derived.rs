//! The signatures of the two kernels that `@differentiable` adds.

use kernelrt::spec::{Argument, MAX_ARGUMENTS, Role, Signature, Size};
use kernelrt::{DType, Kind};

use super::{Export, Instance};
use crate::diagnostic::Diagnostic;
use crate::syntax::ast::{Decorator, Kernel};

/// What a loop of such a kernel is the derivative of. It first takes the parameters of that.
#[derive(Clone, Debug)]
pub struct Derived {
    pub is_reverse: bool,
    pub parameters: usize,
    /// The parameters that it is by.
    pub inputs: Vec<usize>,
    /// Whether each result has a derivative.
    pub outputs: Vec<bool>,
}

impl Derived {
    /// The dimension that counts the positions of a block, if this is the signature [of a shader](Signature::of_shaders)
    /// that has one.
    pub(crate) fn block(&self, signature: &Signature) -> Option<usize> {
        (signature.arguments.last()?.role == Role::InOut).then(|| signature.dimensions.len() - self.inputs.len() - 2)
    }
}

pub(super) fn add_derivatives(exports: &mut Vec<Export<'_>>, diagnostics: &mut Vec<Diagnostic>) {
    let mut all = Vec::new();
    for export in &*exports {
        let Some(marked) = export.instances.iter().map(|it| it.kernel).find(|it| it.has(Decorator::Differentiable))
        else {
            continue;
        };
        for is_reverse in [false, true] {
            match derive(export, marked, is_reverse) {
                Ok(new) if let Some(old) = exports.iter().find(|old| old.name == new.name) => {
                    let message = format!("`@differentiable` makes a kernel `{}` too", new.name);
                    let error = Diagnostic::error(old.instances[0].kernel.name.span, message);
                    diagnostics.push(error.label(marked.name.span, "for this kernel").help("rename one of them"));
                }
                Ok(new) => all.push(new),
                Err(error) => diagnostics.push(*error),
            }
        }
    }
    exports.extend(all);
}

fn derive<'a>(export: &Export<'a>, marked: &Kernel, is_reverse: bool) -> Result<Export<'a>, Box<Diagnostic>> {
    let (old, parameters) = (&export.signature, marked.parameters.len());
    let refuse = |message: &str, help: &str| Err(Diagnostic::error(marked.name.span, message).help(help).into());
    if marked.parameters.iter().any(|parameter| parameter.inout) {
        return refuse("a differentiable kernel has no `inout`", "update a `copy` of the parameter, and return that");
    }
    let is_inexact = |dtype: DType| matches!(dtype.kind(), Kind::Float | Kind::Complex);
    let loops = || export.instances.iter().filter(|instance| instance.kernel.has(Decorator::Differentiable));
    let may_be_inexact = |n: &usize| loops().any(|instance| is_inexact(instance.dtypes[*n]));
    let mut inputs = Vec::from_iter((0..parameters).filter(may_be_inexact));
    let named = |n: &usize| marked.varying.iter().any(|name| name.text == marked.parameters[*n].name.text);
    if let Some(name) =
        marked.varying.iter().find(|it| inputs.iter().all(|&n| marked.parameters[n].name.text != it.text))
    {
        let error =
            Diagnostic::error(name.span, format!("`{}` is no float or complex parameter of this kernel", name.text));
        return Err(error.suggest(&name.text, inputs.iter().map(|&n| &*marked.parameters[n].name.text)).into());
    }
    inputs.retain(|n| marked.varying.is_empty() || named(n));
    let outputs = Vec::from_iter((parameters..old.arguments.len()).filter(may_be_inexact));
    let loops = Vec::from_iter(loops().filter(|it| inputs.iter().chain(&outputs).all(|&n| is_inexact(it.dtypes[n]))));
    if inputs.is_empty() || outputs.is_empty() || loops.is_empty() {
        return refuse(
            "a differentiable kernel needs a float or complex parameter, and such a result",
            "remove `@differentiable`",
        );
    }
    let (given, made) = if is_reverse { (&outputs, &inputs) } else { (&inputs, &outputs) };
    let sources = Vec::from_iter((0..parameters).chain(given.iter().chain(made).copied()));
    if sources.len() > MAX_ARGUMENTS {
        let message = format!("the derivatives of this kernel are past the limit of {MAX_ARGUMENTS} arguments");
        return refuse(&message, "name the parameters that need one, as in `@differentiable(w, b)`");
    }

    let mut signature = Signature { arguments: old.arguments[..parameters].to_vec(), ..old.clone() };
    for (&n, number) in given.iter().zip(1..) {
        let mut name = match given.len() {
            _ if !is_reverse => format!("{}_tangent", old.arguments[n].name),
            1 => "cotangent".into(),
            _ => format!("cotangent{number}"),
        };
        while signature.arguments.iter().any(|other| other.name == name) {
            name.push('_');
        }
        signature.arguments.push(Argument { name, role: Role::Input, ..old.arguments[n].clone() });
    }
    // The one parameter that has outer dimensions has all of the call's, unless a cotangent is broadcast.
    let outer = Vec::from_iter((0..parameters).filter(|&n| old.arguments[n].outer));
    let is_summed = is_reverse && !outer.is_empty() && (outer.len() > 1 || outer != inputs);
    if is_reverse && !outer.is_empty() && !is_summed {
        signature.ellipsis_name.get_or_insert("Outer".into());
    }
    for &n in made {
        let name = if is_summed { old.arguments[n].name.clone() } else { String::new() };
        signature.arguments.push(Argument { name, role: Role::Result, ..old.arguments[n].clone() });
    }
    renumber_dimensions(&mut signature);

    let outputs = Vec::from_iter((parameters..old.arguments.len()).map(|n| outputs.contains(&n)));
    let names = Vec::from_iter(inputs.iter().map(|&n| format!("`{}`", old.arguments[n].name))).join(", ");
    let doc = match is_reverse {
        true => format!("The gradients by {names} that cotangents of the results of `{}` pull back to.", export.name),
        false => format!("The tangents of the results of `{}`, given those of {names}.", export.name),
    };
    let derived = Derived { is_reverse, parameters, inputs, outputs };
    let instance = |of: &Instance<'a>| Instance {
        kernel: of.kernel,
        dtypes: sources.iter().map(|&n| of.dtypes[n]).collect(),
        variables: of.variables.clone(),
        dimensions: Vec::new(),
        measures: Vec::new(),
        derived: Some(derived.clone()),
    };
    let name = marked.exported_names().swap_remove(1 + usize::from(is_reverse));
    Ok(Export { name, doc, signature, instances: loops.into_iter().map(instance).collect() })
}

/// Keeps the dimensions that are used, in order of first appearance.
fn renumber_dimensions(signature: &mut Signature) {
    fn place(order: &mut Vec<usize>, old: &mut usize) {
        *old = order.iter().position(|known| known == old).unwrap_or_else(|| {
            order.push(*old);
            order.len() - 1
        });
    }
    fn follow(order: &mut Vec<usize>, size: &mut Size) {
        match size {
            Size::Dimension(old) => place(order, old),
            Size::Binary(_, a, b) => [a, b].into_iter().for_each(|operand| follow(order, operand)),
            Size::Constant(_) | Size::Parameter(_) => {}
        }
    }
    let (mut order, old) = (Vec::new(), std::mem::take(&mut signature.dimensions));
    signature.arguments.iter_mut().flat_map(|argument| &mut argument.core).for_each(|it| place(&mut order, it));
    while let Some(mut dimension) = order.get(signature.dimensions.len()).map(|&n| old[n].clone()) {
        dimension.size.iter_mut().for_each(|size| follow(&mut order, size));
        signature.dimensions.push(dimension);
    }
}
