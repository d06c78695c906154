//! What the names of a file's top level and of modules stand for.

use std::f64::consts;

use super::constant::Const;
use super::helper::Callee;
use super::term::Term;
use super::{Checked, Checker, builtin, python};
use crate::program::Item;
use crate::source::FileId;

/// The modules of Python that hold built-ins.
const MODULES: [&str; 11] = [
    "math",
    "cmath",
    "numba",
    "numpy",
    "numpy.fft",
    "numpy.lib",
    "numpy.lib.stride_tricks",
    "numpy.linalg",
    "numpy.random",
    "scipy",
    "scipy.special",
];

/// NumPy's functions whose names alone mean Python's, with other names for them.
const NUMPYS: [(&str, &str); 5] =
    [("abs", "absolute"), ("bool", "bool_"), ("max", "amax"), ("min", "amin"), ("pow", "power")];

impl<'a> Checker<'a> {
    pub(super) fn item_term(&mut self, item: Item<'a>) -> Checked<Term> {
        match item {
            Item::Constant(constant) => self.inline(Callee::Constant(constant), vec![]),
            Item::Helper(helper) => Ok(self.helper_term(helper)),
            Item::Kernel(kernel) => Ok(Term::Kernel(kernel.name.span, kernel.name.text.as_str().into())),
            Item::File(file) => Ok(Term::File(file)),
            Item::Python(path) => self.python_item(path),
        }
    }

    /// A kernel that a file defines.
    pub(super) fn kernel_term(&mut self, file: FileId, name: &str) -> Option<Term> {
        self.program.overloads(file, name).next().map(|kernel| Term::Kernel(kernel.name.span, name.into()))
    }

    /// `file.name`
    pub(super) fn file_item(&mut self, file: FileId, name: &str) -> Checked<Term> {
        if let Some(item) = self.program.lookup(file, name) {
            return self.item_term(item);
        }
        let error = self.error(format!("this file has nothing named `{name}`")).suggest(name, self.program.names(file));
        Ok(self.kernel_term(file, name).ok_or(error)?)
    }

    /// What a path like `numpy.linalg.norm` leads to.
    pub(super) fn python_item(&mut self, path: &str) -> Checked<Term> {
        let (module, name) = path.rsplit_once('.').unwrap_or(("", path));
        let found = match (module, name) {
            _ if MODULES.contains(&path) => Some(Term::Module(path.into())),
            ("numba", "prange") => builtin::lookup("range", false),
            ("math" | "cmath", "tau") => Some(Const::from(consts::TAU).into()),
            ("math" | "cmath", "pi" | "e" | "inf" | "nan") => builtin::lookup(name, false),
            ("math", _) => python::lookup("__math__", name),
            ("numpy", _) if let Some((_, own)) = NUMPYS.iter().find(|it| it.0 == name) => builtin::lookup(own, false),
            ("scipy.special" | "numpy.lib.stride_tricks", _) => {
                let qualified = path.split_once('.').and_then(|(_, inner)| builtin::lookup(inner, false));
                qualified.or_else(|| builtin::lookup(name, false))
            }
            _ if let Some(inner) = path.strip_prefix("numpy.") => builtin::lookup(inner, false),
            _ => None,
        };
        let error = self.error(format!("kernels do not have `{path}`"));
        Ok(found.ok_or_else(|| error.help(builtin::hint(name).unwrap_or("write it as a helper")))?)
    }
}
