//! The kernel that works out the sizes which appear only in another's results.

use kernelrt::DType;
use kernelrt::spec::{Argument, Role, SIZER, Signature};

use super::{Export, Instance};

/// An axis of what a body returns.
#[derive(Clone, Copy, Debug)]
pub struct Measure {
    pub result: usize,
    /// 0 for the last, since a value of lower rank is stretched.
    pub from_end: usize,
}

impl<'a> Export<'a> {
    /// The same parameters and bodies, with an int64 result for each name that no parameter has. Its bodies cannot use
    /// those names, so it does not compile if the caller has to choose the sizes.
    pub fn sizer(&self) -> Option<Export<'a>> {
        let Signature { ellipsis_name, arguments, dimensions } = &self.signature;
        let (parameters, results) = arguments.split_at(arguments.partition_point(|it| it.role != Role::Result));
        // Dimensions are in order of first appearance.
        let known = parameters.iter().flat_map(|it| &it.core).max().map_or(0, |last| last + 1);
        let measure = |dimension: usize| {
            results.iter().enumerate().find_map(|(result, it)| {
                Some(Measure { result, from_end: it.core.iter().rev().position(|&own| own == dimension)? })
            })
        };
        let named = (known..dimensions.len()).filter(|&dimension| dimensions[dimension].size.is_none());
        let measures = Vec::from_iter(named.filter_map(measure));
        let size = Argument { name: String::new(), role: Role::Result, outer: results.first()?.outer, core: vec![] };
        let instance = |it: &Instance<'a>| Instance {
            dtypes: [&it.dtypes[..parameters.len()], &vec![DType::Int64; measures.len()]].concat(),
            variables: it.variables.clone(),
            dimensions: it.dimensions.iter().filter(|(_, dimension)| *dimension < known).cloned().collect(),
            measures: measures.clone(),
            derived: None,
            ..*it
        };
        let arguments = [parameters, &vec![size; measures.len()]].concat();
        (!measures.is_empty() && arguments.len() <= kernelrt::spec::MAX_ARGUMENTS).then(|| Export {
            name: format!("{}{SIZER}", self.name),
            doc: String::new(),
            signature: Signature {
                ellipsis_name: ellipsis_name.clone(),
                arguments,
                dimensions: dimensions[..known].into(),
            },
            instances: self.instances.iter().map(instance).collect(),
        })
    }
}
