//! Turns a table back into the description that it was encoded from.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use super::layout::{FaultRecord, LaunchRecord, LoopRecord, SizeRecord};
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
        let one_loop = |(index, record): (usize, &LoopRecord)| spec::Loop {
            dtypes: table.list(record.dtypes).into(),
            cost: record.cost,
            faults: table.list(record.faults).iter().map(fault).collect(),
            shaders: Language::ALL.into_iter().filter_map(|language| self.shader(index, language)).collect(),
        };
        spec::Kernel {
            name: self.name().into(),
            doc: self.doc().into(),
            signature: spec::Signature {
                ellipsis_name: self.ellipsis_name().map(String::from),
                arguments: arguments.collect(),
                dimensions: dimensions.collect(),
            },
            loops: self.loops().iter().enumerate().map(one_loop).collect(),
        }
    }

    /// A copy of a loop's shader, if it has one in this language.
    #[doc(hidden)]
    pub fn shader(&self, loop_index: usize, language: Language) -> Option<spec::Shader> {
        let table = self.table;
        let shaders = table.list(self.loops()[loop_index].shaders);
        let record = shaders.iter().find(|record| table.text(record.language) == language.name())?;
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
