//! Turns a table back into the description that it was encoded from.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::layout::{
    CONSTANTS, FaultRecord, LaunchRecord, LoopRecord, PRECISE, SizeRecord, WITH_CONSTANTS, WITH_FORMULAS,
};
use crate::Kernel;
use crate::spec::{self, Formula, Language, Rules, Shader, Size};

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
    ) -> Option<Shader> {
        let table = self.table;
        let shaders = table.list(record.shaders);
        let find =
            |name: &str| shaders.iter().find(|record| table.text(record.language).strip_prefix(prefix) == Some(name));
        let (name, constants) = match find(CONSTANTS) {
            None => (language.name().into(), Arc::default()),
            Some(data) => (
                [language.name(), WITH_CONSTANTS].concat(),
                copies.entry(data.code.offset).or_insert_with(|| table.list(data.code).into()).clone(),
            ),
        };
        let with_formulas = find(&[&name, WITH_FORMULAS].concat());
        let record = with_formulas.or_else(|| find(&name))?;
        let launch = |record: &LaunchRecord| {
            let texts = table.list(record.entry_points).iter();
            let mut entry_points = Vec::from_iter(texts.map(|&text| String::from(table.text(text))));
            let (rules, cuts) = if with_formulas.is_some() {
                let cuts = entry_points.pop()?.split_whitespace().map(|cut| cut.parse().ok()).collect::<Option<_>>()?;
                let formulas = entry_points.split_off(entry_points.len().checked_sub(Rules::<()>::NAMES.len())?);
                (Rules::of(<[String; 7]>::try_from(formulas).ok()?.map(Formula)), cuts)
            } else {
                (self.rules_by_core(record), Vec::new())
            };
            Some(spec::Launch { entry_points, workgroup_size: record.workgroup_size, rules, cuts })
        };
        Some(Shader {
            language,
            code: table.list(record.code).into(),
            float64: record.float64 != 0,
            scratch: record.scratch != 0,
            launches: table.list(record.launches).iter().map(launch).collect::<Option<_>>()?,
            constants,
        })
    }

    /// A launch without formulas goes by the most elements that an argument has at one position.
    fn rules_by_core(&self, record: &LaunchRecord) -> Rules<Formula> {
        let elements =
            |core: &[u32]| core.iter().fold(Formula::from(1), |all, &n| all * Formula::dimension(n as usize));
        let cores = self.arguments().iter().map(|argument| elements(self.table.list(argument.core)));
        let core = cores.fold(Formula::from(0), Formula::at_least);
        let are_few = Formula::from(i64::from(record.max_positions) + 1) - Formula::positions();
        let (most, workgroups) = (i64::from(Shader::MAX_WORKGROUPS), i64::from(record.workgroups));
        Rules {
            when: (core + (1 - i64::from(record.min_core))).at_most(are_few),
            max_positions: i64::from(Shader::SIZE_LIMIT).into(),
            too_long: 0.into(),
            work_bytes: 64.into(),
            passes: 1.into(),
            workgroups: (Formula::positions().pieces(record.positions) * workgroups).at_most(most),
            at_once: most.into(),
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
