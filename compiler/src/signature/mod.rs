//! Kernel headers to signatures, and to the combinations of dtypes that are compiled.

mod derived;
mod dimensions;
mod dtypes;
mod sizer;
#[cfg(test)]
mod tests;

use kernelrt::DType;
use kernelrt::spec::{self, MAX_ARGUMENTS, MAX_RANK, Role};
use rustc_hash::FxHashMap;

pub use self::derived::Derived;
pub use self::dtypes::{SETS, dtypes_named};
pub use self::sizer::Measure;
use crate::diagnostic::{Diagnostic, MOST_ERRORS};
use crate::limits::LOOPS;
use crate::program::Program;
use crate::syntax::ast::{self, Datashape, Ellipsis};

/// Checks every kernel's header and groups overloads, in source order. A kernel with an error is left out.
pub fn resolve<'a>(program: &'a Program, diagnostics: &mut Vec<Diagnostic>) -> Vec<Export<'a>> {
    let mut exports = resolve_these(program, program.kernels(), diagnostics);
    derived::add_derivatives(&mut exports, diagnostics);
    exports
}

pub(crate) fn resolve_these<'a>(
    program: &Program,
    kernels: impl IntoIterator<Item = &'a ast::Kernel>,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Export<'a>> {
    let mut exports: Vec<Export> = vec![];
    let mut by_name = FxHashMap::default();
    for kernel in kernels {
        if diagnostics.len() >= MOST_ERRORS {
            break;
        }
        let Some(export) = header(program, kernel, diagnostics) else { continue };
        let index = *by_name.entry(&kernel.name.text).or_insert(exports.len());
        match exports.get_mut(index) {
            Some(earlier) => match earlier.conflict(&export) {
                Some(error) => diagnostics.push(error),
                None => earlier.merge(export),
            },
            None => exports.push(export),
        }
    }
    exports
}

/// The kernels of one name.
#[derive(Debug)]
pub struct Export<'a> {
    pub name: String,
    pub doc: String,
    /// With the names that the first overload gives to parameters and dimensions.
    pub signature: spec::Signature,
    /// In the order that dispatch tries them. There is at least one.
    pub instances: Vec<Instance<'a>>,
}

/// A kernel with a dtype for each of its type variables: one loop of the table.
#[derive(Debug)]
pub struct Instance<'a> {
    pub kernel: &'a ast::Kernel,
    /// One for each argument.
    pub dtypes: Vec<DType>,
    pub variables: Vec<(String, DType)>,
    /// The dimensions that this body can name, with their indices in the signature.
    pub dimensions: Vec<(String, usize)>,
    /// In a sizer, the axes whose sizes it gives in place of what the body returns.
    pub measures: Vec<Measure>,
    /// Present if it is a derivative of that kernel.
    pub derived: Option<Derived>,
}

fn header<'a>(program: &Program, kernel: &'a ast::Kernel, errors: &mut Vec<Diagnostic>) -> Option<Export<'a>> {
    if let Some(error) = past_limits(kernel) {
        errors.push(error);
        return None;
    }
    let before = errors.len();
    if kernel.results.is_empty() && !kernel.parameters.iter().any(|parameter| parameter.inout) {
        let error = Diagnostic::error(kernel.name.span, "this kernel has no results and no `inout` parameter");
        errors
            .push(error.help(
                "put `inout` before the type of what it writes to, or declare a result, like `-> ... * float32`",
            ));
    }
    let ellipsis_name = ellipsis_name(kernel, errors);
    let choices = dtypes::resolve(kernel, errors)?;
    let cores = dimensions::resolve(program, kernel, &choices, errors);
    if errors.len() > before {
        return None;
    }
    let parameters = kernel.parameters.iter();
    let parameters = parameters.map(|p| (p.name.text.clone(), if p.inout { Role::InOut } else { Role::Input }));
    let roles = parameters.chain(kernel.results.iter().map(|_| (String::new(), Role::Result)));
    let arguments = (roles.zip(shapes(kernel)).zip(cores.of_argument))
        .map(|(((name, role), shape), core)| spec::Argument { name, role, outer: shape.ellipsis.is_some(), core })
        .collect();
    let instance = |(variables, dtypes)| Instance {
        kernel,
        dtypes,
        variables,
        dimensions: cores.visible.clone(),
        measures: vec![],
        derived: None,
    };
    Some(Export {
        name: kernel.name.text.clone(),
        doc: kernel.doc.clone(),
        signature: spec::Signature { ellipsis_name, arguments, dimensions: cores.dimensions },
        instances: choices.combinations().map(instance).collect(),
    })
}

/// The type of each argument: the parameters, then the results.
fn shapes(kernel: &ast::Kernel) -> impl Iterator<Item = &Datashape> {
    kernel.parameters.iter().map(|parameter| &parameter.shape).chain(&kernel.results)
}

fn past_limits(kernel: &ast::Kernel) -> Option<Diagnostic> {
    if let Some(shape) = shapes(kernel).nth(MAX_ARGUMENTS) {
        let message = format!("this kernel is past the limit of {MAX_ARGUMENTS} arguments, counting its results");
        return Some(Diagnostic::error(shape.span, message));
    }
    if let Some(variable) = kernel.variables.get(MAX_ARGUMENTS) {
        let message = format!("this kernel has more type variables than the limit of {MAX_ARGUMENTS} arguments");
        return Some(Diagnostic::error(variable.name.span, message));
    }
    let size = shapes(kernel).find_map(|shape| shape.core.get(MAX_RANK))?;
    Some(Diagnostic::error(size.span, format!("this type's rank is past the limit of {MAX_RANK} dimensions")))
}

/// Checks that the ellipses agree, and gives their name if they have one.
fn ellipsis_name(kernel: &ast::Kernel, errors: &mut Vec<Diagnostic>) -> Option<String> {
    fn name(shape: &Datashape) -> Option<&str> {
        shape.ellipsis.as_ref().map(|ellipsis| match ellipsis {
            Ellipsis::Broadcast => "",
            Ellipsis::Named(name) => &name.text,
        })
    }
    let Some((first, expected)) = kernel.parameters.iter().find_map(|p| Some((&p.shape, name(&p.shape)?))) else {
        errors.extend(kernel.results.iter().filter(|shape| shape.ellipsis.is_some()).map(|shape| {
            Diagnostic::error(shape.span, "this result has an ellipsis, but no parameter has one")
                .help("give a parameter the ellipsis too, or remove it here")
        }));
        return None;
    };
    let written = kernel.parameters.iter().map(|parameter| parameter.inout).chain(std::iter::repeat(true));
    for (shape, written) in shapes(kernel).zip(written) {
        let message = match name(shape) {
            Some(name) if name != expected => "the ellipses of a kernel are all the same",
            None if written => "once a parameter has an ellipsis, every result and every `inout` needs one",
            _ => continue,
        };
        let error = Diagnostic::error(shape.span, message).label(first.span, "this has outer dimensions");
        errors.push(error.help(format!("start this type with `{expected}... *`")));
    }
    (!expected.is_empty()).then(|| expected.to_string())
}

impl<'a> Export<'a> {
    /// Why `overload` cannot join these kernels, if it cannot.
    fn conflict(&self, overload: &Export) -> Option<Diagnostic> {
        let kernel = overload.instances[0].kernel;
        let error = |message: String| Diagnostic::error(kernel.name.span, message);
        if !same_dimensions(&self.signature, &overload.signature) {
            let error = error(format!("the overloads of `{}` differ in more than their dtypes", self.name))
                .label(self.instances[0].kernel.name.span, "the first overload")
                .note("overloads have the same parameters, results, dimensions and `inout`s");
            return Some(error.help("give this kernel another name"));
        }
        if self.instances.len() + overload.instances.len() > LOOPS {
            return Some(error(format!("with its overloads, `{}` is past the limit of {LOOPS} loops", self.name)));
        }
        let inputs = kernel.parameters.len();
        overload.instances.iter().find_map(|new| {
            let old = self.instances.iter().find(|old| old.dtypes[..inputs] == new.dtypes[..inputs])?;
            let dtypes: Vec<_> = new.dtypes[..inputs].iter().map(|dtype| dtype.name()).collect();
            let error = error(format!("two overloads of `{}` take ({})", self.name, dtypes.join(", ")))
                .label(old.kernel.name.span, "the other overload");
            Some(error.note("a call chooses an overload by the dtypes of its inputs alone"))
        })
    }

    fn merge(&mut self, overload: Export<'a>) {
        if !overload.doc.is_empty() && self.instances.iter().all(|earlier| earlier.kernel.doc != overload.doc) {
            self.doc += if self.doc.is_empty() { "" } else { "\n\n" };
            self.doc += &overload.doc;
        }
        self.instances.extend(overload.instances);
    }
}

/// Whether two signatures are the same but for their names.
fn same_dimensions(a: &spec::Signature, b: &spec::Signature) -> bool {
    fn layout(signature: &spec::Signature) -> impl PartialEq {
        let arguments: Vec<_> = signature.arguments.iter().map(|a| (a.role, a.outer, &a.core)).collect();
        let sizes: Vec<_> = signature.dimensions.iter().map(|dimension| &dimension.size).collect();
        (signature.ellipsis_name.is_some(), arguments, sizes)
    }
    layout(a) == layout(b)
}
