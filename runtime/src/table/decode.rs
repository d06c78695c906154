//! Turns a table back into the description that it was encoded from.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use super::layout::{FaultRecord, LoopRecord, SizeRecord};
use crate::Kernel;
use crate::spec::{self, Size};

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
        let one_loop = |record: &LoopRecord| spec::Loop {
            dtypes: table.list(record.dtypes).into(),
            cost: record.cost,
            faults: table.list(record.faults).iter().map(fault).collect(),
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
