//! The text form.

use std::fmt::{self, Display, Formatter};

use super::*;

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        region(f, self, &self.body, 1)
    }
}

impl Function {
    /// A statement's first line.
    pub(crate) fn line(&self, stmt: &Stmt) -> String {
        statement(self, stmt)
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&lowercase(self.scalar))?;
        if self.is_vector() { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

fn lowercase(name: impl fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

fn region(f: &mut Formatter<'_>, function: &Function, region: &Region, depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    // An element's position is shown where it is used.
    let is_position = |stmt: &Stmt| matches!(stmt, Stmt::Let(value) if *function.def(*value).0 == Op::Index);
    for stmt in region.stmts.iter().filter(|stmt| !is_position(stmt)) {
        writeln!(f, "{indent}{}", statement(function, stmt))?;
        for (n, inner) in stmt.regions().enumerate() {
            if n > 0 && !(inner.stmts.is_empty() && inner.yields.is_empty()) {
                writeln!(f, "{indent}{}", if stmt.is_loop() { "do" } else { "else" })?;
            }
            self::region(f, function, inner, depth + 1)?;
        }
    }
    if region.yields.is_empty() { Ok(()) } else { writeln!(f, "{indent}yield {}", list(function, &region.yields)) }
}

fn value(function: &Function, value: Value) -> String {
    let scalar = function.ty(value).scalar;
    match function.bits(value) {
        None => format!("%{}", value.0),
        Some(bits) if scalar == Scalar::Bool => (bits != 0).to_string(),
        Some(bits) if scalar == Scalar::F32 => format!("{:?}", scalar.float(bits) as f32),
        Some(bits) if scalar == Scalar::F64 => format!("{:?}", scalar.float(bits)),
        Some(bits) => scalar.integer(bits).to_string(),
    }
}

fn list(function: &Function, values: &[Value]) -> String {
    values.iter().map(|&v| value(function, v)).collect::<Vec<_>>().join(", ")
}

fn statement(function: &Function, stmt: &Stmt) -> String {
    let one = |v: Value| value(function, v);
    let carried = |params: &[Value], inits: &[Value]| -> String {
        params.iter().zip(inits).map(|(&param, &init)| format!(", {} = {}", one(param), one(init))).collect()
    };
    let access = |at: &Access, data: Value| {
        if *function.def(at.offset).0 == Op::Index {
            return format!("{}[{}]", one(at.base), list(function, function.indices(at)));
        }
        let displacement = if at.displacement == 0 { String::new() } else { format!(" + {}", at.displacement) };
        let lanes = if at.lanes == function.ty(data).lanes { String::new() } else { format!(" first {}", at.lanes) };
        let mask = at.mask.map(|mask| format!(" where {}", one(mask))).unwrap_or_default();
        format!("[{} + {}{displacement}]{lanes}{mask}", one(at.base), one(at.offset))
    };
    let text = match stmt {
        Stmt::Let(v) => format!("{} {}", function.def(*v).0, list(function, function.def(*v).1)),
        Stmt::Load(v, at) => format!("load {}", access(at, *v)),
        Stmt::Store(v, at @ Access { accumulates: Some(op), .. }) => {
            format!("accumulate.{} {}, {}", lowercase(op), one(*v), access(at, *v))
        }
        Stmt::Local(v) => format!("{} [{}]", function.def(*v).0, list(function, function.def(*v).1)),
        Stmt::Prefetch(at) => format!("prefetch {}", access(at, at.base)),
        Stmt::Sort(array, _) => format!("sort {}", one(*array)),
        Stmt::Store(v, at) => format!("store.{} {}, {}", function.ty(*v), one(*v), access(at, *v)),
        Stmt::Check(it) => {
            format!("check {} else {:?} {}", one(it.ok), function.fault(it.fault).message, list(function, &it.details))
        }
        Stmt::Scratch { bytes, .. } => format!("scratch {}", one(*bytes)),
        Stmt::Call { callee, args, .. } => format!("call {} {}", lowercase(callee), list(function, args)),
        Stmt::Exit(status) => format!("exit {}", one(*status)),
        Stmt::If(it) => format!("if {}{}", one(it.condition), if it.cold { " (cold)" } else { "" }),
        Stmt::For(it) => {
            let step = if it.step == 1 { String::new() } else { format!(" step {}", it.step) };
            let range = format!("{}..{}{step}", one(it.start), one(it.end));
            let (construct, plan) = (construct(function, &it.kind), plan(function, it.kind.plan));
            format!("{construct} {} in {range}{}{plan}", one(it.index()), carried(it.carried(), &it.inits))
        }
        Stmt::While(it) => format!("while{}", carried(&it.test.params, &it.inits).trim_start_matches(',')),
        Stmt::Parallel(it) => {
            format!("parallel {} of {}, cost {}", list(function, &it.body.params), one(it.count), one(it.cost))
        }
    };
    let results: Vec<String> = stmt.results().iter().map(|&v| format!("{}: {}", one(v), function.ty(v))).collect();
    let equals = if results.is_empty() { "" } else { " = " };
    format!("{}{equals}{}", results.join(", "), text.trim_end())
}

fn construct(function: &Function, kind: &LoopKind) -> String {
    match &kind.construct {
        Construct::Sequential => "for".into(),
        Construct::Scan => "scan".into(),
        Construct::Map { guard: None } => "map".into(),
        Construct::Map { guard: Some(guard) } => format!("map(if {})", value(function, *guard)),
        Construct::Reduce { order: Order::Product, .. } => "contract".into(),
        Construct::Reduce { combine, order } => {
            format!("reduce({}; {} order)", Vec::from_iter(combine.iter().map(lowercase)).join(", "), lowercase(order))
        }
    }
}

fn plan(function: &Function, plan: Plan) -> String {
    let lanes = plan.lanes.map(|lanes| match lanes {
        Lanes::Fitting { when: None } => "lanes".to_string(),
        Lanes::Fitting { when: Some(when) } => format!("lanes if {}", value(function, when)),
        Lanes::Whole(lanes) => format!("{lanes} lanes"),
    });
    let words = [lanes, plan.threads.map(|_| "threads".into()), plan.in_step.map(|count| format!("{count} in step"))];
    let words = Vec::from_iter(words.into_iter().flatten());
    if words.is_empty() { String::new() } else { format!(" ({})", words.join(", ")) }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&match self {
            Op::Unary(op) => lowercase(op),
            Op::Binary(op) => lowercase(op),
            Op::Compare(op) => lowercase(op),
            Op::Fits(op) => format!("fits.{}", lowercase(op)),
            Op::Step { slot, .. } => format!("step({slot})"),
            Op::Table(bytes) => format!("table of {} bytes", bytes.len()),
            Op::Local(local) => format!("local {}", local.label.clone().unwrap_or_else(|| lowercase(local.element))),
            Op::Apply(routine) => routine.name.clone(),
            Op::Stack { bytes, .. } => format!("stack of {bytes} bytes"),
            Op::Shuffle(lanes) => format!("shuffle{lanes:?}"),
            Op::Widen { high } => format!("widen.{}", if *high { "high" } else { "low" }),
            Op::Narrow { .. } => "narrow".into(),
            _ => lowercase(self),
        })
    }
}
