//! Statements and control flow. Every loop ends.

use kernelrt::DType::{Bool, Int32};

use super::array::MOST_PASSES;
use super::{Generator, Type, Variable};

impl Generator {
    /// A function's body of up to `length` statements at its top level.
    pub fn body(&mut self, length: usize) {
        for _ in 0..self.rng.usize(1..=length) {
            self.statement(1);
        }
        self.give_results(1);
        self.line(0, "");
    }

    fn statement(&mut self, indent: usize) {
        let may_nest = indent <= self.size.min(if self.arrays { 2 } else { 3 });
        let written = match self.rng.u8(..20) {
            0..=2 if may_nest => self.branch(indent),
            3 | 4 if may_nest => self.counted_loop(indent),
            5 if may_nest => self.while_loop(indent),
            6..=8 if may_nest && self.arrays => self.array_loop(indent),
            9..=12 if self.arrays => self.store(indent),
            15 | 16 if self.arrays => self.rebind(indent),
            13 => self.unpack(indent),
            14 if self.risky => self.assertion(indent),
            _ if indent == 1 && self.chance(2) => None,
            _ => self.update(indent),
        };
        if written.is_none() {
            self.define(indent);
        }
    }

    /// The block under `header`, which may end by jumping.
    fn block(&mut self, indent: usize, header: &str, may_jump: bool) {
        self.line(indent, header);
        self.scoped(|this| {
            for _ in 0..this.rng.usize(1..3) {
                this.statement(indent + 1);
            }
            match this.rng.u8(..6) {
                0 | 1 if may_jump && this.scope.in_loop => this.line(indent + 1, "break"),
                2 if may_jump && this.scope.in_loop => this.line(indent + 1, "continue"),
                3 if may_jump => this.give_results(indent + 1),
                _ => {}
            }
        });
    }

    fn branch(&mut self, indent: usize) -> Option<()> {
        let header = format!("if {}:", self.condition(1));
        self.block(indent, &header, true);
        if self.chance(4) {
            let header = format!("elif {}:", self.condition(1));
            self.block(indent, &header, true);
        }
        if self.chance(2) {
            self.block(indent, "else:", false);
        }
        Some(())
    }

    fn loop_body(&mut self, indent: usize) {
        self.scope.in_loop = true;
        for _ in 0..self.rng.usize(1..4) {
            if self.chance(4) {
                let header = format!("if {}:", self.condition(1));
                let jump = self.pick(&["break", "continue"]);
                self.line(indent, &header);
                self.line(indent + 1, jump);
            }
            self.statement(indent);
        }
    }

    fn counted_loop(&mut self, indent: usize) -> Option<()> {
        let varying = format!("({} & 3)", self.value(&Type::scalar(Int32), 1));
        let ranges = ["3", "1, 6, 2", "2, -1, -1", &varying, &format!("{varying}, 4"), &format!("0, 5, {varying} + 1")];
        let range = self.pick(&ranges);
        self.scoped(|this| {
            let index = this.index_over("");
            this.line(indent, &format!("for {index} in range({range}):"));
            this.loop_body(indent + 1);
        });
        Some(())
    }

    /// The shrinker keeps the lines that mention fuel.
    fn while_loop(&mut self, indent: usize) -> Option<()> {
        let (fuel, condition) = (self.fresh("fuel"), self.condition(1));
        let amount = self.rng.u8(1..6);
        self.line(indent, &format!("{fuel} = {amount}"));
        self.line(indent, &format!("while {fuel} > 0 and {condition}:"));
        self.line(indent + 1, &format!("{fuel} -= 1"));
        self.scoped(|this| {
            this.scope.indices.push((fuel, ""));
            this.loop_body(indent + 1)
        });
        Some(())
    }

    fn array_loop(&mut self, indent: usize) -> Option<()> {
        let size = self.array_shape()?[0];
        let array = self.variable(|variable| variable.ty.shape == [size] && !variable.writable);
        self.scoped(|this| {
            this.enter(&[size]);
            let index = this.index_over(size);
            let header = match (this.rng.u8(..6), array) {
                (0 | 1, Some(array)) => {
                    let item = this.declare("e", Type::scalar(array.ty.dtype), false);
                    format!("for {index}, {item} in enumerate({}):", array.name)
                }
                (2, _) => format!("for {index} in range({size} - 1, -1, -1):"),
                (3, _) => format!("for {index} in range(1, {size}, {}):", this.rng.u8(1..3)),
                _ => format!("for {index} in range({size}):"),
            };
            this.line(indent, &header);
            this.loop_body(indent + 1);
        });
        Some(())
    }

    fn define(&mut self, indent: usize) {
        let ty = self.any_type();
        let writable = ty.shape.is_empty() || self.chance(2);
        // An array is never a bare name or view, whose base could not be written while it lives.
        let value = self.scoped(|this| {
            this.enter(&ty.shape);
            match (ty.shape.len(), writable) {
                (0, _) => this.value(&ty, 3),
                (1, true) if this.chance(2) => {
                    format!("{}({}, {})", this.pick(&["zeros", "ones", "empty"]), ty.shape[0], ty.dtype)
                }
                (_, true) => format!("copy({})", this.value(&ty, 2)),
                (_, false) => this.binary(&ty, 2),
            }
        });
        let name = self.declare("v", ty, writable);
        self.line(indent, &format!("{name} = {value}"));
    }

    fn update(&mut self, indent: usize) -> Option<()> {
        let target = self.variable(|variable| variable.writable && variable.ty.shape.is_empty())?;
        let assignment = self.assignment(&target.ty);
        self.line(indent, &format!("{} {assignment}", target.name));
        Some(())
    }

    /// Gives a local array's name another array, so that arrays are carried by loops and joined after branches.
    fn rebind(&mut self, indent: usize) -> Option<()> {
        let is_local = |variable: &Variable| variable.name.starts_with('v') && !variable.ty.shape.is_empty();
        let a = self.variable(is_local).filter(|a| self.scope.passes + a.ty.shape.len() as u32 <= MOST_PASSES)?;
        let other = self.variable(|b| is_local(b) && (&b.ty, b.writable) == (&a.ty, a.writable) && b.name != a.name);
        let statement = match other.filter(|_| self.chance(2)) {
            Some(b) => format!("{0}, {1} = {1}, {0}", a.name, b.name),
            None => self.scoped(|this| {
                this.enter(&a.ty.shape);
                format!("{} = {}", a.name, this.binary(&a.ty, 2))
            }),
        };
        self.line(indent, &statement);
        Some(())
    }

    fn store(&mut self, indent: usize) -> Option<()> {
        let array = self.variable(|variable| variable.writable && !variable.ty.shape.is_empty())?;
        let statement = if self.scope.passes > 0 || self.chance(3) {
            format!("{} {}", self.subscript(&array, 1), self.assignment(&Type::scalar(array.ty.dtype)))
        } else {
            self.scoped(|this| {
                this.enter(&array.ty.shape);
                match this.pick(&[("...", ""), ("::-1", ""), ("1:", ":-1"), (":-1", "1:"), ("::2", "::-2")]) {
                    (whole, "") => format!("{}[{whole}] {}", array.name, this.assignment(&array.ty)),
                    (to, from) => format!("{}[{to}] = {}[{from}]", array.name, this.value(&array.ty, 2)),
                }
            })
        };
        self.line(indent, &statement);
        Some(())
    }

    /// What follows a target of type `ty`.
    fn assignment(&mut self, ty: &Type) -> String {
        match self.chance(3) {
            true => format!("= {}", self.value(ty, 3)),
            false => format!("{}= {}", self.operator(ty.dtype), self.operand(ty, 2)),
        }
    }

    fn unpack(&mut self, indent: usize) -> Option<()> {
        if let Some(helper) = self.callable(|helper| helper.results.len() > 1) {
            let call = self.call(&helper, 1);
            // A helper may return a view of its argument.
            let scalar = |ty: &Type| ty.shape.is_empty();
            let name = |ty: &Type| if scalar(ty) { self.declare("v", ty.clone(), true) } else { self.fresh("unused") };
            let names: Vec<_> = helper.results.iter().map(name).collect();
            self.line(indent, &format!("{} = {call}", names.join(", ")));
            return Some(());
        }
        let a = self.variable(|variable| variable.writable && variable.ty.shape.is_empty())?;
        let b = self.variable(|variable| variable.writable && variable.ty == a.ty && variable.name != a.name)?;
        let value = self.value(&a.ty, 2);
        self.line(indent, &format!("{0}, {1} = {1}, {value}", a.name, b.name));
        Some(())
    }

    fn assertion(&mut self, indent: usize) -> Option<()> {
        let (often, rarely) = (self.value(&Type::scalar(Bool), 1), self.leaf(&Type::scalar(Int32)));
        self.line(indent, &format!("assert {often} or {rarely} != 7, \"seven\""));
        Some(())
    }

    /// Each result depends on a recent variable, so that little of the body is dead.
    fn give_results(&mut self, indent: usize) {
        let types = self.scope.results.clone();
        let result = |ty: &Type| {
            self.scoped(|this| {
                this.enter(&ty.shape);
                let mut value = this.value(ty, 2);
                for _ in 0..this.size.min(2) {
                    let Some(used) = this.variable(|variable| variable.writable || variable.name.starts_with('v'))
                    else {
                        break;
                    };
                    let used = match used.ty.shape == ty.shape || used.ty.shape.is_empty() {
                        true => used.name,
                        false if this.may_add(used.ty.dtype) => format!("sum({})", used.name),
                        false => format!("sum(uint16({}))", used.name),
                    };
                    value = format!("({value} {} {}({used}))", if ty.dtype == Bool { "^" } else { "+" }, ty.dtype);
                }
                value
            })
        };
        let results: Vec<_> = types.iter().map(result).collect();
        self.line(indent, &format!("return {}", results.join(", ")));
    }
}
