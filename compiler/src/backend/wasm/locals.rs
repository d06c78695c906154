//! Encodes a function, with values that are never alive together sharing a local. Engines allow only so many locals,
//! and take time for each at every branch.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use wasm_encoder::Instruction::*;
use wasm_encoder::{BranchHint, ValType};

use super::Body;

const TYPES: [ValType; 5] = [ValType::V128, ValType::I64, ValType::I32, ValType::F32, ValType::F64];

pub(super) struct Encoded {
    pub code: wasm_encoder::Function,
    pub hints: Vec<BranchHint>,
    pub locals: u32,
}

/// The positions between which a local holds a value.
#[derive(Clone, Copy)]
struct Life {
    start: usize,
    end: usize,
}

impl Life {
    /// It is set and at once read, so it can stay on the stack.
    fn is_fleeting(self, body: &Body) -> bool {
        self.end == self.start + 1 && matches!(body.instructions[self.end], LocalGet(_))
    }
}

pub(super) fn encode(body: &Body) -> Encoded {
    let mut lives = lives(body);
    lives.iter_mut().for_each(|life| _ = life.take_if(|life| life.is_fleeting(body)));
    let (numbers, counts) = number(body, &lives);
    let mut code = wasm_encoder::Function::new(counts.into_iter().zip(TYPES));
    let (mut hints, mut cold) = (Vec::new(), body.cold.iter().peekable());
    let mut instructions = body.instructions.iter().enumerate().peekable();
    while let Some((position, instruction)) = instructions.next() {
        if cold.next_if_eq(&&position).is_some() {
            hints.push(BranchHint { branch_func_offset: code.byte_len() as u32, branch_hint_value: 0 });
        }
        let renamed = match *instruction {
            LocalSet(local) if instructions.next_if(|next| matches!(*next.1, LocalGet(n) if n == local)).is_some() => {
                numbers[local as usize].map(LocalTee)
            }
            LocalSet(local) => numbers[local as usize].map(LocalSet),
            LocalGet(local) => numbers[local as usize].map(LocalGet),
            _ => Some(instruction.clone()),
        };
        renamed.inspect(|instruction| _ = code.instruction(instruction));
    }
    Encoded { code, hints, locals: body.parameters as u32 + counts.iter().sum::<u32>() }
}

/// The life of each local but the parameters. One that a loop uses and did not start lasts to the loop's end.
fn lives(body: &Body) -> Vec<Option<Life>> {
    let mut ends = vec![0; body.instructions.len()];
    let mut open = Vec::new();
    for (position, instruction) in body.instructions.iter().enumerate() {
        match instruction {
            Loop(_) | If(_) => open.push(position),
            End if let Some(start) = open.pop() => ends[start] = position,
            _ => {}
        }
    }
    let (mut lives, mut loops) = (vec![None; body.locals.len()], Vec::new());
    for (position, instruction) in body.instructions.iter().enumerate() {
        match *instruction {
            Loop(_) => loops.push(position),
            End => _ = loops.pop_if(|start| ends[*start] == position),
            LocalGet(local) | LocalSet(local) if local as usize >= body.parameters => {
                let life = lives[local as usize].get_or_insert(Life { start: position, end: position });
                let around = loops.iter().find(|&&start| start > life.start);
                life.end = life.end.max(around.map_or(position, |&start| ends[start]));
            }
            _ => {}
        }
    }
    lives
}

/// The new number of each local that needs one, and how many there are of each type.
fn number(body: &Body, lives: &[Option<Life>]) -> (Vec<Option<u32>>, [u32; TYPES.len()]) {
    let mut numbers: Vec<Option<u32>> = (0..lives.len()).map(|n| (n < body.parameters).then_some(n as u32)).collect();
    let mut by_start: Vec<(Life, usize)> = lives.iter().zip(0..).filter_map(|(&life, n)| Some((life?, n))).collect();
    by_start.sort_unstable_by_key(|(life, _)| life.start);
    let mut first = body.parameters as u32;
    let counts = TYPES.map(|ty| {
        let mut taken: BinaryHeap<Reverse<(usize, u32)>> = BinaryHeap::new();
        for &(life, local) in by_start.iter().filter(|&&(_, local)| body.locals[local] == ty) {
            let (fresh, is_free) = (first + taken.len() as u32, taken.peek().is_some_and(|it| it.0.0 < life.start));
            let number = if is_free && let Some(Reverse((_, number))) = taken.pop() { number } else { fresh };
            taken.push(Reverse((life.end, number)));
            numbers[local] = Some(number);
        }
        first += taken.len() as u32;
        taken.len() as u32
    });
    (numbers, counts)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn locals(instructions: &[wasm_encoder::Instruction<'static>]) -> u32 {
        encode(&Body { instructions: instructions.into(), locals: vec![ValType::I32; 2], ..Body::default() }).locals
    }

    #[test]
    fn values_share_a_local_unless_a_loop_comes_back_to_one() {
        let uses = [LocalGet(0), LocalSet(1), Nop, LocalGet(1)];
        assert_eq!(locals(&[&[LocalSet(0), Nop], &uses[..]].concat()), 1);
        assert_eq!(locals(&[&[LocalSet(0), Loop(wasm_encoder::BlockType::Empty)], &uses[..], &[End]].concat()), 2);
        assert_eq!(locals(&[LocalSet(0), LocalGet(0)]), 0);
    }
}
