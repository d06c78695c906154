//! Turns a table back into the description that it was encoded from.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::layout::{CONSTANTS, FaultRecord, LaunchRecord, LoopRecord, PRECISE, SizeRecord, WITH_CONSTANTS};
use crate::Kernel;
use crate::spec::{self, Language, Size};

impl Kernel<'_> {
    #[doc(hidden)]
    pub fn to_spec(&self) -> spec::Kernel {
        let table = self.table;
        let arguments = self.arguments().iter().map(|argument| spec::Argument {
            name: table.text(argument.name).into(),
            role: argument.role,
            outer: argument.outer != 0,
            core: table.list(argument.core).iter().map(|&index| index as usize).collect(),
        });
        let dimensions = self.dimensions().iter().map(|dimension| spec::Dimension {
            text: table.text(dimension.text).into(),
            size: size(table.list(dimension.size)),
        });
        let fault = |&FaultRecord { message, file, line, column, kind }: &FaultRecord| spec::Fault {
            kind,
            message: table.text(message).into(),
            file: table.text(file).into(),
            line,
            column,
        };
        let mut constants = BTreeMap::new();
        let one_loop = |record: &LoopRecord| spec::Loop {
            dtypes: table.list(record.dtypes).into(),
            cost: record.cost,
            faults: table.list(record.faults).iter().map(fault).collect(),
            shaders: Language::ALL
                .into_iter()
                .filter_map(|language| self.shader(record, "", language, &mut constants))
                .collect(),
            precise: self.shader(record, PRECISE, Language::Spirv, &mut constants),
        };
        spec::Kernel {
            name: self.name().into(),
            doc: self.doc().into(),
            signature: spec::Signature {
                ellipsis_name: self.ellipsis_name().map(String::from),
                arguments: arguments.collect(),
                dimensions: dimensions.collect(),
            },
            loops: self.loops().iter().map(one_loop).collect(),
        }
    }

    /// A copy of a loop's shader, if it has one in this language. `copies` has the constants so far, by their offset.
    fn shader(
        &self,
        record: &LoopRecord,
        prefix: &str,
        language: Language,
        copies: &mut BTreeMap<u32, Arc<[u8]>>,
    ) -> Option<spec::Shader> {
        let table = self.table;
        let shaders = table.list(record.shaders);
        let find =
            |name: &str| shaders.iter().find(|record| table.text(record.language).strip_prefix(prefix) == Some(name));
        let (record, constants) = match find(CONSTANTS) {
            None => (find(language.name())?, Arc::default()),
            Some(data) => (
                find(&[language.name(), WITH_CONSTANTS].concat())?,
                copies.entry(data.code.offset).or_insert_with(|| table.list(data.code).into()).clone(),
            ),
        };
        let launch = |record: &LaunchRecord| {
            let LaunchRecord { entry_points, workgroup_size, min_core, max_positions, workgroups, positions } = *record;
            let entry_points = table.list(entry_points).iter().map(|&name| table.text(name).into()).collect();
            spec::Launch { entry_points, workgroup_size, min_core, max_positions, workgroups, positions }
        };
        Some(spec::Shader {
            language,
            code: table.list(record.code).into(),
            float64: record.float64 != 0,
            scratch: record.scratch != 0,
            launches: table.list(record.launches).iter().map(launch).collect(),
            constants,
        })
    }
}

fn size(postfix: &[SizeRecord]) -> Option<Size> {
    let mut stack = Vec::new();
    for record in postfix {
        let size = match *record {
            SizeRecord::Constant { low, high } => Size::Constant(i64::from(high) << 32 | i64::from(low)),
            SizeRecord::Dimension { index, .. } => Size::Dimension(index as usize),
            SizeRecord::Parameter { index, .. } => Size::Parameter(index as usize),
            SizeRecord::Binary { op, .. } => {
                let (right, left) = (stack.pop()?, stack.pop()?);
                Size::Binary(op, Box::new(left), Box::new(right))
            }
        };
        stack.push(size);
    }
    stack.pop()
}
