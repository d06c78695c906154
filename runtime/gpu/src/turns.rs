//! Notices when lavapipe has cut a loop short.
//!
//! Before Mesa 26, all the loops of an invocation share 65,535 turns. Once those are spent, every loop ends after its
//! first turn. So on that driver each entry point ends with a short loop, and reports it if that ends early.

use kernelrt::spec::{Language, Shader};
use spirv::{Decoration, Op, Scope, StorageClass};

/// The word of the status that is set to 1. No compiled shader uses it.
pub(crate) const REPORT: u32 = 7;

/// A driver may count a turn or two ahead, so two would be too few.
const TURNS: u32 = 8;

pub(crate) fn add_check(shader: &mut Shader) {
    shader.code = match shader.language {
        Language::Spirv => {
            let words = Vec::from_iter(shader.code.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)));
            in_spirv(&words).into_iter().flat_map(u32::to_le_bytes).collect()
        }
        _ => in_wgsl(&String::from_utf8_lossy(&shader.code)).into(),
    };
}

/// No name that naga writes has two underscores in a row.
fn in_wgsl(code: &str) -> String {
    let parts = code.split("@compute").enumerate();
    let checked = parts.map(|(n, part)| part.replacen("return;", "count__turns(); return;", n.min(1)));
    Vec::from_iter(checked).join("@compute")
        + &format!(
            "fn count__turns() {{
                let wanted = atomicLoad(&work.status[{REPORT}]) + {TURNS}u;
                var done = 0u;
                loop {{ done += 1u; if done >= wanted {{ break; }} }}
                if done < {TURNS}u {{ atomicStore(&work.status[{REPORT}], 1u); }}
            }}"
        )
}

/// The same function. A driver cannot know how many turns are wanted, so it keeps the loop.
fn in_spirv(words: &[u32]) -> Vec<u32> {
    let mut module = Module::parse(words);
    let is_work =
        |(op, operands): &&Instruction| *op == Op::Decorate as u32 && operands[1..] == [Decoration::Binding as u32, 1];
    let work = module.declarations.iter().find(is_work).expect("every shader has a work buffer").1[0];
    let (void, boolean, word) =
        (module.ty(Op::TypeVoid, &[]), module.ty(Op::TypeBool, &[]), module.ty(Op::TypeInt, &[32, 0]));
    let signature = module.ty(Op::TypeFunction, &[void]);
    let pointer = module.ty(Op::TypePointer, &[StorageClass::StorageBuffer as u32, word]);
    let [zero, one, turns, report, device] = [0, 1, TURNS, REPORT, Scope::Device as u32].map(|value| {
        let id = module.id();
        module.declarations.push((Op::Constant as u32, vec![word, id, value]));
        id
    });
    let [check, start, turn, after, cut, end, place, seen, wanted, before, done, goes_on, is_short] =
        std::array::from_fn(|_| module.id());
    module.call_before_returns(void, check);
    let function: [(Op, &[u32]); 22] = [
        (Op::Function, &[void, check, 0, signature]),
        (Op::Label, &[start]),
        (Op::AccessChain, &[pointer, place, work, zero, report]),
        (Op::AtomicLoad, &[word, seen, place, device, zero]),
        (Op::IAdd, &[word, wanted, seen, turns]),
        (Op::Branch, &[turn]),
        (Op::Label, &[turn]),
        (Op::Phi, &[word, before, zero, start, done, turn]),
        (Op::IAdd, &[word, done, before, one]),
        (Op::ULessThan, &[boolean, goes_on, done, wanted]),
        (Op::LoopMerge, &[after, turn, 0]),
        (Op::BranchConditional, &[goes_on, turn, after]),
        (Op::Label, &[after]),
        (Op::ULessThan, &[boolean, is_short, done, turns]),
        (Op::SelectionMerge, &[end, 0]),
        (Op::BranchConditional, &[is_short, cut, end]),
        (Op::Label, &[cut]),
        (Op::AtomicStore, &[place, device, zero, one]),
        (Op::Branch, &[end]),
        (Op::Label, &[end]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    module.functions.extend(function.map(|(op, operands)| (op as u32, operands.to_vec())));
    module.words()
}

/// An opcode and its operands.
type Instruction = (u32, Vec<u32>);

struct Module {
    /// Its fourth word is the first unused id.
    header: Vec<u32>,
    declarations: Vec<Instruction>,
    functions: Vec<Instruction>,
}

impl Module {
    fn parse(words: &[u32]) -> Module {
        let (header, mut rest) = words.split_at(5);
        let mut declarations = Vec::new();
        while let Some(&first) = rest.first() {
            let instruction;
            (instruction, rest) = rest.split_at(first as usize >> 16);
            declarations.push((first & 0xFFFF, instruction[1..].to_vec()));
        }
        let count = declarations.iter().take_while(|(op, _)| *op != Op::Function as u32).count();
        Module { header: header.into(), functions: declarations.split_off(count), declarations }
    }

    fn words(mut self) -> Vec<u32> {
        for (op, operands) in self.declarations.into_iter().chain(self.functions) {
            self.header.push((operands.len() as u32 + 1) << 16 | op);
            self.header.extend(operands);
        }
        self.header
    }

    fn id(&mut self) -> u32 {
        self.header[3] += 1;
        self.header[3] - 1
    }

    /// A type may be declared only once.
    fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let known = self.declarations.iter().find(|known| known.0 == op as u32 && known.1[1..] == *operands);
        known.map(|known| known.1[0]).unwrap_or_else(|| {
            let id = self.id();
            self.declarations.push((op as u32, [&[id], operands].concat()));
            id
        })
    }

    /// Makes every entry point end by calling a function.
    fn call_before_returns(&mut self, void: u32, callee: u32) {
        let entry_points = self.declarations.iter().filter(|(op, _)| *op == Op::EntryPoint as u32);
        let entry_points = Vec::from_iter(entry_points.map(|(_, operands)| operands[1]));
        let mut in_entry_point = false;
        for (op, operands) in std::mem::take(&mut self.functions) {
            if op == Op::Function as u32 {
                in_entry_point = entry_points.contains(&operands[1]);
            } else if op == Op::Return as u32 && in_entry_point {
                let id = self.id();
                self.functions.push((Op::FunctionCall as u32, vec![void, id, callee]));
            }
            self.functions.push((op, operands));
        }
    }
}
