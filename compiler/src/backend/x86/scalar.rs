//! Operations in general registers, and conditions.

use iced_x86::Mnemonic::{self, *};
use regalloc2::Operand;

use super::machine::*;
use super::select::Selector;
use super::table;
use crate::backend::code::Symbol;
use crate::ir::{Binary, Compare, Op, Scalar, Type, Unary, Value};

impl Selector<'_> {
    pub fn scalar_operation(&mut self, ty: Type, op: &Op, args: &[Value]) -> Reg {
        let (scalar, size) = (ty.scalar, ty.scalar.size().max(4));
        match (op, args) {
            (&Op::Const(bits), _) => self.constant(size, scalar.integer(bits) as i64),
            (&Op::Parameter(n), _) => self.parameters[usize::from(n)],
            (&Op::Task(n), _) => self.symbol_address(Symbol::Task(n)),
            (&Op::Stack { id, bytes }, _) => {
                let slot = self.stack_slot(id, bytes);
                self.general(8, Lea, &[Arg::Memory(slot)])
            }
            (Op::Table(bytes), _) => self.symbol_address(Symbol::Table(bytes.clone())),
            (&Op::Unary(op), &[x]) => {
                let x = self.get(x);
                let result = match op {
                    Unary::Not if scalar == Scalar::Bool => {
                        return self.update(Kind::Compute(Xor), x, &[Arg::Immediate(1)]);
                    }
                    Unary::Popcount => {
                        let bits = self.extend(x, scalar.unsigned());
                        self.general(size, Popcnt, &[bits.into()])
                    }
                    _ => self.update(Kind::Compute(if op == Unary::Not { Not } else { Neg }), x, &[]),
                };
                self.extend(result, scalar)
            }
            (&Op::Binary(op), &[x, y]) => self.binary(op, scalar, x, y),
            (Op::Select, &[condition, x, y]) => {
                let (x, y) = (self.get(x), self.get(y));
                let (_, conditional_move) = self.flags(condition).set_and_move();
                self.update(Kind::Decide(conditional_move), y, &[x.into()])
            }
            (_, &[x]) => self.reinterpret(op, x, scalar),
            _ => unreachable!("{op} is not legal here"),
        }
    }

    pub fn constant(&mut self, size: u32, value: i64) -> Reg {
        match size == 4 || u32::try_from(value).is_ok() {
            true => self.general(4, Mov, &[Arg::Immediate((value as i32).into())]).sized(size),
            false => self.general(8, Mov, &[Arg::Immediate(value)]),
        }
    }

    /// An integer as an immediate if it can be one.
    pub fn integer(&mut self, value: Value) -> Arg {
        let scalar = self.function.ty(value).scalar;
        let constant = self
            .function
            .bits(value)
            .map(|bits| if scalar.size() >= 4 { scalar.signed() } else { scalar }.integer(bits));
        constant
            .and_then(|constant| i32::try_from(constant).ok())
            .map_or_else(|| self.get(value).into(), |n| Arg::Immediate(n.into()))
    }

    /// Fills the bits above a narrow integer.
    pub fn extend(&mut self, register: Reg, scalar: Scalar) -> Reg {
        match scalar.size() {
            size @ (1 | 2) if scalar != Scalar::Bool => {
                self.general(4, table::extension(scalar), &[register.sized(size).into()])
            }
            size => register.sized(size.max(4)),
        }
    }

    fn binary(&mut self, op: Binary, scalar: Scalar, x: Value, y: Value) -> Reg {
        let left = self.get(x);
        let result = match (op, self.integer(y)) {
            (Binary::And, right) => return self.update(Kind::Compute(And), left, &[right]),
            (Binary::Or, right) => return self.update(Kind::Compute(Or), left, &[right]),
            (Binary::Xor, right) => return self.update(Kind::Compute(Xor), left, &[right]),
            (Binary::Add, Arg::Immediate(n)) => self.sum(left, None, n as i32),
            (Binary::Add, Arg::Use(right)) => self.sum(left, Some((right.id, 1)), 0),
            (Binary::Sub, right) => self.update(Kind::Compute(Sub), left, &[right]),
            (Binary::Mul, Arg::Immediate(n @ (2 | 3 | 5 | 9))) => self.sum(left, Some((left.id, n as u32 - 1)), 0),
            (Binary::Mul, right @ Arg::Immediate(_)) => self.compute(left, Imul, &[left.into(), right]),
            (Binary::Mul, right) => self.update(Kind::Compute(Imul), left, &[right]),
            (Binary::Shl | Binary::Shr, count) => {
                let (fixed, variable) = match op {
                    Binary::Shl => (Shl, Shlx),
                    _ if scalar.is_signed() => (Sar, Sarx),
                    _ => (Shr, Shrx),
                };
                let last = i64::from(scalar.bits() - 1);
                match count {
                    Arg::Immediate(count) => self.update(Kind::Compute(fixed), left, &[Arg::Immediate(count & last)]),
                    _ => {
                        let count = self.get(y);
                        let count = self.update(Kind::Compute(And), count, &[Arg::Immediate(last)]);
                        self.compute(left, variable, &[left.into(), count.into()])
                    }
                }
            }
            (Binary::MulHigh, _) if scalar.size() < 4 => {
                let right = self.get(y);
                let product = self.update(Kind::Compute(Imul), left, &[right.into()]);
                self.update(Kind::Compute(Shr), product, &[Arg::Immediate(scalar.bits().into())])
            }
            (Binary::MulHigh, _) => self.double_width(Mul, left, y),
            (Binary::Quotient, _) => self.double_width(Div, left, y),
            _ => unreachable!("{op:?} of integers is expanded"),
        };
        self.extend(result, scalar)
    }

    fn sum(&mut self, base: Reg, index: Option<(regalloc2::VReg, u32)>, displacement: i32) -> Reg {
        self.compute(base, Lea, &[Arg::Memory(Memory { base: Base::Register(base.id), index, displacement, size: 0 })])
    }

    /// The upper half of a product, or a quotient. Both work on the pair `rdx:rax`.
    fn double_width(&mut self, mnemonic: Mnemonic, left: Reg, right: Value) -> Reg {
        let (right, upper) = (self.get(right), (mnemonic == Div).then(|| self.constant(4, 0)));
        let (in_rax, in_rdx) = (self.temporary(GENERAL, left.size), self.temporary(GENERAL, left.size));
        let operands = &mut self.push(Kind::Compute(mnemonic), &[right.into()]).operands;
        operands.extend([
            Operand::reg_fixed_use(left.id, RAX),
            Operand::reg_fixed_def(in_rax.id, RAX),
            Operand::reg_fixed_def(in_rdx.id, RDX),
        ]);
        operands.extend(upper.map(|upper| Operand::reg_fixed_use(upper.id, RDX)));
        if mnemonic == Div { in_rax } else { in_rdx }
    }

    /// A conversion or a bitcast.
    fn reinterpret(&mut self, op: &Op, x: Value, to: Scalar) -> Reg {
        let from = self.function.ty(x).scalar;
        if let Some(memory) = self.only_load(x).filter(|_| from == Scalar::I32 && to == Scalar::I64) {
            return self.general(8, Movsxd, &[Arg::Memory(memory)]);
        }
        let x = self.get(x);
        let is_double = from == Scalar::F64 || to == Scalar::F64;
        match (op, from.is_float(), to.is_float()) {
            (Op::Bitcast, true, _) => self.general(to.size(), table::transfer(to.size()), &[x.into()]),
            (Op::Bitcast, _, true) => self.vector(16, table::transfer(to.size()), &[x.into()]),
            (_, true, true) => {
                self.vector(16, if to == Scalar::F64 { Vcvtss2sd } else { Vcvtsd2ss }, &[x.into(), x.into()])
            }
            (_, true, false) => self.general(to.size(), if is_double { Vcvttsd2si } else { Vcvttss2si }, &[x.into()]),
            (_, false, true) => {
                // The instruction keeps the rest of some register. Any will do that is ready early.
                let rest = self.vector(16, table::transfer(x.size), &[x.into()]);
                self.vector(16, if is_double { Vcvtsi2sd } else { Vcvtsi2ss }, &[rest.into(), x.into()])
            }
            _ if to.size() < 8 || from.size() == 8 => self.extend(x, to),
            _ if from.is_signed() => self.general(8, Movsxd, &[x.into()]),
            _ => self.general(4, Mov, &[x.into()]).sized(8),
        }
    }

    /// A comparison as 0 or 1.
    pub fn materialise(&mut self, value: Value) -> Reg {
        let (set, _) = self.flags(value).set_and_move();
        let byte = self.temporary(GENERAL, 1);
        self.push(Kind::Decide(set), &[Arg::Def(byte)]);
        self.general(4, Movzx, &[byte.into()])
    }

    /// Sets the flags from a bool, and says which condition stands for true.
    pub fn flags(&mut self, value: Value) -> Condition {
        let function = self.function;
        let (mnemonic, args, condition) = match function.def(value) {
            (Op::Unary(Unary::Not), &[opposite]) => return self.flags(opposite).opposite(),
            (Op::Any, &[mask]) if self.platform.has_masks => {
                let either =
                    if let (Op::Binary(Binary::Or), &[x, y]) = function.def(mask) { [x, y] } else { [mask; 2] };
                let either = either.map(|mask| self.get(mask));
                (table::mask_instructions(either[0].size).test, either.map(Arg::Use), Condition::NOT_EQUAL)
            }
            (Op::Any, &[mask]) => {
                let mask = self.get(mask);
                (Test, [self.general(4, Vpmovmskb, &[mask.into()]).into(); 2], Condition::NOT_EQUAL)
            }
            // The order is reversed, so that NaN, which sets every flag, makes these false.
            (&Op::Compare(op @ (Compare::Lt | Compare::Le)), &[x, y]) if function.ty(x).scalar.is_float() => {
                let mnemonic = if function.ty(x).scalar == Scalar::F64 { Vucomisd } else { Vucomiss };
                let fails = if op == Compare::Lt { Condition::BELOW_OR_EQUAL } else { Condition::BELOW };
                (mnemonic, [self.get(y).into(), self.operand(x)], fails.opposite())
            }
            (&Op::Compare(op), &[x, y]) if function.ty(x).scalar.is_float() => {
                let mask = self.compare_lanes(op, x, y);
                let bits = self.general(4, if self.platform.has_masks { Kmovw } else { Vmovd }, &[mask.into()]);
                (Test, [bits.into(); 2], Condition::NOT_EQUAL)
            }
            (&Op::Compare(op), &[x, y]) => {
                let condition = match (op, function.ty(x).scalar.is_signed()) {
                    (Compare::Eq, _) => Condition::EQUAL,
                    (Compare::Ne, _) => Condition::NOT_EQUAL,
                    (Compare::Lt, true) => Condition::LESS,
                    (Compare::Le, true) => Condition::LESS_OR_EQUAL,
                    (Compare::Le, false) => Condition::BELOW_OR_EQUAL,
                    (Compare::Lt | Compare::Within, _) => Condition::BELOW,
                };
                (Cmp, [self.get(x).into(), self.integer(y)], condition)
            }
            _ => (Test, [self.get(value).into(); 2], Condition::NOT_EQUAL),
        };
        self.push(Kind::Test(mnemonic), &args);
        condition
    }
}
