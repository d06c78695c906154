//! Runs a function directly, at any stage before a back end's. It is the reference for all of them.

use kernelrt::abi::Context;
use rustc_hash::FxHashMap;

use super::*;

/// Runs a loop as its compiled code would, on one thread.
///
/// # Safety
/// The arguments must be what [`kernelrt::abi::LoopFn`] requires for this loop.
pub unsafe fn interpret(
    function: &Function,
    args: *const *mut u8,
    dimensions: *const isize,
    steps: *const isize,
    context: *mut Context,
) -> i32 {
    let (mut starts, mut lanes) = (vec![0], Vec::new());
    for data in &function.values {
        let bits = if let Op::Const(bits) = data.op { bits } else { 0 };
        lanes.resize(lanes.len() + usize::from(data.ty.lanes), bits);
        starts.push(lanes.len());
    }
    let abi = [args as u64, dimensions as u64, steps as u64, context as u64];
    let mut machine = Machine { function, abi, starts, lanes, blocks: FxHashMap::default(), moving: Vec::new() };
    let Err(failure) = machine.region(&function.body) else { return 0 };
    // SAFETY: the caller passes null or a context that is this thread's own.
    if let Some(context) = unsafe { context.as_mut() } {
        context.details = failure.details;
    }
    failure.fault.status()
}

struct Machine<'a> {
    function: &'a Function,
    abi: [u64; 4],
    /// Where each value's lanes start.
    starts: Vec<usize>,
    lanes: Vec<u64>,
    /// Scratch and stack memory, by the value that is its address.
    blocks: FxHashMap<Value, Vec<u8>>,
    moving: Vec<u64>,
}

struct Failure {
    fault: FaultId,
    details: [i64; 2],
}

/// Fills new memory, so that relying on its contents shows.
const POISON: u8 = 0xA5;

impl Machine<'_> {
    fn get(&self, value: Value) -> &[u64] {
        &self.lanes[self.starts[value.index()]..self.starts[value.index() + 1]]
    }

    fn int(&self, value: Value) -> i64 {
        self.get(value)[0] as i64
    }

    fn set(&mut self, value: Value, lane: usize, bits: u64) {
        self.lanes[self.starts[value.index()] + lane] = bits;
    }

    fn gather(&self, values: &[Value]) -> Vec<u64> {
        values.iter().flat_map(|&value| self.get(value)).copied().collect()
    }

    fn scatter(&mut self, values: &[Value], bits: &[u64]) {
        let places = values.iter().flat_map(|value| self.starts[value.index()]..self.starts[value.index() + 1]);
        places.zip(bits).for_each(|(place, &bits)| self.lanes[place] = bits);
    }

    /// Assigns all at once.
    fn assign(&mut self, targets: &[Value], sources: &[Value]) {
        let mut bits = std::mem::take(&mut self.moving);
        bits.clear();
        sources.iter().for_each(|&source| bits.extend_from_slice(self.get(source)));
        self.scatter(targets, &bits);
        self.moving = bits;
    }

    fn region(&mut self, region: &Region) -> Result<(), Failure> {
        region.stmts.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Failure> {
        match stmt {
            Stmt::Let(value) => self.operation(*value),
            Stmt::Load(value, at) | Stmt::Store(value, at) => {
                let size = self.function.ty(*value).scalar.size() as usize;
                let first = self.int(at.base).wrapping_add(self.int(at.offset)).wrapping_add(at.displacement.into());
                for lane in 0..usize::from(at.lanes) {
                    let address = (first as u64).wrapping_add((lane * size) as u64);
                    match stmt {
                        _ if at.mask.is_some_and(|mask| self.get(mask)[lane] == 0) => {}
                        Stmt::Load(..) => self.set(*value, lane, read(address, size)),
                        _ => write(address, size, self.get(*value)[lane]),
                    }
                }
            }
            Stmt::Check(check) if self.int(check.ok) == 0 => {
                let details = [0, 1].map(|n| check.details.get(n).map_or(0, |&detail| self.int(detail)));
                return Err(Failure { fault: check.fault, details });
            }
            Stmt::Check(_) => {}
            Stmt::Scratch { result, bytes, fault } => {
                let bytes = self.int(*bytes);
                self.allocate(*result, bytes as usize).ok_or(Failure { fault: *fault, details: [bytes, 0] })?;
            }
            Stmt::If(it) => {
                let side = if self.int(it.condition) != 0 { &it.then } else { &it.otherwise };
                self.region(side)?;
                self.assign(&it.results, &side.yields);
            }
            Stmt::For(it) => self.for_loop(it)?,
            Stmt::While(it) => {
                self.assign(&it.test.params, &it.inits);
                while self.region(&it.test).map(|()| self.int(it.test.yields[0]) != 0)? {
                    self.region(&it.body)?;
                    self.assign(&it.test.params, &it.body.yields);
                }
                self.assign(&it.results, &it.test.params);
            }
            Stmt::Parallel(it) => {
                self.scatter(&it.body.params, &[0, self.int(it.count) as u64]);
                self.region(&it.body)?;
            }
            Stmt::Call { result, callee: Callee::Print, args } => {
                let [text, length, first, second] = [0, 1, 2, 3].map(|n| self.int(args[n]) as u64);
                // SAFETY: the builder passes a table of text, and its length.
                self.set(*result, 0, unsafe {
                    crate::printer::print(text as *const u8, length as usize, first, second)
                });
            }
            Stmt::Call { .. } | Stmt::Exit(_) => unreachable!("only a back end's own IR calls or exits"),
        }
        Ok(())
    }

    fn for_loop(&mut self, it: &For) -> Result<(), Failure> {
        let indices = (self.int(it.start)..self.int(it.end)).step_by(it.step as usize);
        assert!(self.int(it.start) < self.int(it.end), "a loop is entered only if it has iterations");
        let Some(free) = it.kind.free.as_ref().filter(|free| free.stripes > 1) else {
            self.assign(it.carried(), &it.inits);
            for index in indices {
                self.set(it.index(), 0, index as u64);
                self.region(&it.body)?;
                self.assign(it.carried(), &it.body.yields);
            }
            self.assign(&it.results, it.carried());
            return Ok(());
        };
        let mut partials = vec![self.gather(&it.inits); free.stripes.into()];
        for (index, stripe) in indices.zip((0..free.stripes.into()).cycle()) {
            self.set(it.index(), 0, index as u64);
            self.scatter(it.carried(), &partials[stripe]);
            self.region(&it.body)?;
            partials[stripe] = self.gather(&it.body.yields);
        }
        while partials.len() > 1 {
            let upper = partials.split_off(partials.len() / 2);
            for (low, high) in partials.iter_mut().zip(upper) {
                for (n, &op) in free.combine.iter().enumerate() {
                    let scalar = self.function.ty(it.results[n]).scalar;
                    low[n] = evaluate::lane(&Op::Binary(op), scalar, scalar, &[low[n], high[n]]);
                }
            }
        }
        self.scatter(&it.results, &partials[0]);
        Ok(())
    }

    fn allocate(&mut self, address: Value, bytes: usize) -> Option<()> {
        let block = self.blocks.entry(address).or_default();
        if block.capacity() < bytes.max(1) {
            // Values may still point into the smaller block.
            let outgrown = std::mem::take(block);
            block.try_reserve_exact(bytes.max(1)).ok()?;
            block.resize(bytes, POISON);
            self.blocks.insert(Value(u32::MAX - self.blocks.len() as u32), outgrown);
        }
        let start = self.blocks.get_mut(&address)?.as_mut_ptr();
        self.set(address, 0, start as u64);
        Some(())
    }

    fn operation(&mut self, value: Value) {
        let function = self.function;
        let (ty, (op, args)) = (function.ty(value), function.def(value));
        if let Op::Stack { bytes, .. } = op {
            return self.allocate(value, *bytes as usize).expect("a stack slot is small");
        }
        let from = args.last().map_or(ty, |&arg| function.ty(arg));
        let joined = |machine: &Self, lane: usize| {
            let lanes = usize::from(from.lanes);
            args.get(lane / lanes).map_or(u64::from(POISON), |&arg| machine.get(arg)[lane % lanes])
        };
        let conversion = match op {
            Op::WidenHalf { .. } => Op::Unary(Unary::FromHalf),
            Op::NarrowHalf => Op::Unary(Unary::ToHalf),
            _ => Op::Convert,
        };
        let convert = |bits| evaluate::lane(&conversion, from.scalar, ty.scalar, &[bits]);
        let entry = |machine: &Self, array: usize, n: u16| read(machine.abi[array] + 8 * u64::from(n), 8);
        for lane in 0..usize::from(ty.lanes) {
            let bits = match op {
                Op::Parameter(n) => self.abi[usize::from(*n)],
                Op::Argument(n) => entry(self, 0, (*n).into()),
                Op::Dimension(n) => entry(self, 1, *n),
                Op::Step { slot, .. } => entry(self, 2, *slot),
                Op::Table(bytes) => bytes.as_ptr() as u64,
                Op::HasFma => 1,
                Op::Splat => joined(self, 0),
                Op::Build => joined(self, lane),
                Op::Extract(n) => joined(self, (*n).into()),
                Op::Shuffle(lanes) => joined(self, lanes[lane].into()),
                Op::Any => self.get(args[0]).iter().any(|&bits| bits != 0).into(),
                Op::Bits => self.get(args[0]).iter().rev().fold(0, |all, &bits| all << 1 | u64::from(bits != 0)),
                Op::Widen { high } | Op::WidenHalf { high } => {
                    convert(joined(self, lane + usize::from(*high) * usize::from(ty.lanes)))
                }
                Op::Narrow { .. } | Op::NarrowHalf => convert(joined(self, lane)),
                Op::Bitcast if from.lanes != ty.lanes => {
                    let (old, new) = (from.scalar.size() as usize, ty.scalar.size() as usize);
                    let byte = |n: usize| joined(self, n / old) >> (8 * (n % old)) & 0xFF;
                    (0..new).map(|n| byte(lane * new + n) << (8 * n)).sum()
                }
                _ => {
                    let mut operands = [0; 3];
                    args.iter().zip(&mut operands).for_each(|(&arg, bits)| *bits = self.get(arg)[lane]);
                    evaluate::lane(op, from.scalar, ty.scalar, &operands)
                }
            };
            self.set(value, lane, bits);
        }
    }
}

fn read(address: u64, size: usize) -> u64 {
    let mut bytes = [0; 8];
    // SAFETY: a function checks its indices, so it reads only its own memory and what `interpret`'s caller vouches for.
    unsafe { std::ptr::copy_nonoverlapping(address as *const u8, bytes.as_mut_ptr(), size) };
    u64::from_le_bytes(bytes)
}

fn write(address: u64, size: usize, bits: u64) {
    // SAFETY: as for `read`.
    unsafe { std::ptr::copy_nonoverlapping(bits.to_le_bytes().as_ptr(), address as *mut u8, size) };
}
