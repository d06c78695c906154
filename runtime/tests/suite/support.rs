//! Libraries made of hand-written loops.

use kernelrt::abi::{Context, LoopFn, Variant};
use kernelrt::spec::{self, Argument, Dimension, Fault, FaultKind, Role, Signature, Size, SizeOp};
use kernelrt::table::{self, Loaded};
use kernelrt::{DType, Kernel};

/// What a loop is given, with accessors that follow the steps.
pub struct Frame {
    pub args: *const *mut u8,
    pub dimensions: *const isize,
    pub steps: *const isize,
    pub context: *mut Context,
}

impl Frame {
    pub fn count(&self) -> isize {
        self.dimension(0)
    }

    pub fn dimension(&self, index: usize) -> isize {
        // SAFETY: each loop here asks only for what its signature has, as do the accessors below.
        unsafe { *self.dimensions.add(index) }
    }

    pub fn step(&self, index: usize) -> isize {
        // SAFETY: as above.
        unsafe { *self.steps.add(index) }
    }

    /// `core` is pairs of an index into the steps and a position along that axis.
    pub fn address(&self, arg: usize, position: isize, core: &[(usize, isize)]) -> *mut u8 {
        let offset: isize = core.iter().map(|&(step, index)| self.step(step) * index).sum();
        // SAFETY: as above.
        unsafe { *self.args.add(arg) }.wrapping_offset(position * self.step(arg) + offset)
    }

    pub fn get<T>(&self, arg: usize, position: isize, core: &[(usize, isize)]) -> T {
        // SAFETY: as above.
        unsafe { self.address(arg, position, core).cast::<T>().read_unaligned() }
    }

    pub fn set<T>(&self, arg: usize, position: isize, core: &[(usize, isize)], value: T) {
        // SAFETY: as above.
        unsafe { self.address(arg, position, core).cast::<T>().write_unaligned(value) }
    }

    pub fn fail(&self, status: i32, details: [i64; 2]) -> i32 {
        // SAFETY: the runtime always passes a context.
        unsafe { (*self.context).details = details };
        status
    }
}

/// A `LoopFn` whose body runs once with the frame, and gives the status.
#[macro_export]
macro_rules! whole_loop {
    (|$frame:ident| $body:expr) => {{
        extern "C" fn code(
            args: *const *mut u8,
            dimensions: *const isize,
            steps: *const isize,
            context: *mut kernelrt::abi::Context,
        ) -> i32 {
            let $frame = $crate::support::Frame { args, dimensions, steps, context };
            $body
        }
        code as kernelrt::abi::LoopFn
    }};
}

/// A `LoopFn` whose body runs at each outer position, and may return a status.
#[macro_export]
macro_rules! each {
    (|$frame:ident, $position:ident| $body:expr) => {
        $crate::whole_loop!(|$frame| {
            for $position in 0..$frame.count() {
                $body;
            }
            0
        })
    };
}

/// A kernel from its header without dtypes, like `x: ... N, w: inout K -> ... (N-K+1)`. Sizes associate to the left.
pub fn describe(name: &str, header: &str, loops: &[&[DType]]) -> spec::Kernel {
    let mut signature = Signature { ellipsis_name: None, arguments: Vec::new(), dimensions: Vec::new() };
    let (parameters, results) = header.split_once(" -> ").unwrap_or((header, ""));
    for text in parameters.split(", ").chain(results.split(", ")).filter(|text| !text.is_empty()) {
        let (name, words) = text.split_once(':').unwrap_or(("", text));
        let role = if name.is_empty() { Role::Result } else { Role::Input };
        let mut argument = Argument { name: name.into(), role, outer: false, core: Vec::new() };
        for word in words.split_whitespace().filter(|&word| word != "()") {
            if word == "inout" {
                argument.role = Role::InOut;
            } else if let Some(name) = word.strip_suffix("...") {
                argument.outer = true;
                signature.ellipsis_name = Some(name.to_string()).filter(|name| !name.is_empty());
            } else {
                argument.core.push(dimension(&mut signature, word));
            }
        }
        signature.arguments.push(argument);
    }
    let fault =
        |kind, message: &str, line| Fault { kind, message: message.into(), file: "k.k".into(), line, column: 5 };
    let faults = vec![
        fault(FaultKind::Index, "index {0} is out of bounds for size {1}", 2),
        fault(FaultKind::Assertion, "not {0} positive", 3),
        fault(FaultKind::Memory, "out of scratch memory", 4),
    ];
    let loops = loops.iter().map(|dtypes| spec::Loop {
        dtypes: dtypes.to_vec(),
        cost: 4,
        faults: faults.clone(),
        shaders: vec![],
        precise: None,
    });
    spec::Kernel { name: name.into(), doc: format!("About {name}."), signature, loops: loops.collect() }
}

fn dimension(signature: &mut Signature, text: &str) -> usize {
    if let Some(index) = signature.dimensions.iter().position(|dimension| dimension.text == text) {
        return index;
    }
    let atom = |text: &str| {
        let named = signature.dimensions.iter().position(|dimension| dimension.text == text).map(Size::Dimension);
        let parameter = signature.arguments.iter().position(|argument| argument.name == text).map(Size::Parameter);
        text.parse().ok().map(Size::Constant).or(named).or(parameter)
    };
    let inner = text.trim_matches(['(', ')']);
    let mut atoms = inner.split(['+', '-', '*', '/', '<', '>']).map(atom);
    let operators = inner.chars().filter_map(|symbol| "+-*/<>".find(symbol));
    let size = operators.fold(atoms.next().unwrap(), |left, operator| {
        let op = [SizeOp::Add, SizeOp::Subtract, SizeOp::Multiply, SizeOp::Divide, SizeOp::Min, SizeOp::Max][operator];
        Some(Size::Binary(op, Box::new(left.unwrap()), Box::new(atoms.next().unwrap().unwrap())))
    });
    signature.dimensions.push(Dimension { text: text.into(), size });
    signature.dimensions.len() - 1
}

/// `code` has a list for each kernel, with the baseline variant of each of its loops.
pub fn load(kernels: &[spec::Kernel], code: &[&[LoopFn]]) -> &'static Loaded {
    let encoded = table::encode("tests", kernels, &[Variant::Baseline]).unwrap();
    // SAFETY: the tests write each loop for its description.
    Box::leak(Box::new(unsafe { Loaded::new(&encoded, |slot| code[slot.kernel][slot.loop_index] as *const u8) }))
}

/// A kernel named `f`.
pub fn kernel(header: &str, loops: &[(&[DType], LoopFn)]) -> Kernel<'static> {
    costing(4, header, loops)
}

pub fn costing(cost: u32, header: &str, loops: &[(&[DType], LoopFn)]) -> Kernel<'static> {
    let (dtypes, code): (Vec<_>, Vec<_>) = loops.iter().copied().unzip();
    let mut description = describe("f", header, &dtypes);
    description.loops.iter_mut().for_each(|one_loop| one_loop.cost = cost);
    load(&[description], &[&code]).library().kernel("f").unwrap()
}

/// SplitMix64.
pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ mixed >> 31) % bound as u64) as usize
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }
}
