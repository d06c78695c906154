//! Runs a function directly, at any stage before a back end's. On the array stage, it is the reference for all that
//! follows.

mod arrays;
mod sums;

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
    let mut machine = Machine::new(function, [args as u64, dimensions as u64, steps as u64, context as u64]);
    let Err(failure) = machine.region(&function.body) else { return 0 };
    // SAFETY: the caller passes null or a context that is this thread's own.
    if let Some(context) = unsafe { context.as_mut() } {
        context.details = failure.details;
    }
    failure.fault.status()
}

/// Runs a function that reads no memory but its own, and writes results to its one argument. Says whether it succeeded
/// within about `fuel` statements.
///
/// # Safety
/// The function must use no dimension, step or other argument, and write only within `results`.
pub(crate) unsafe fn evaluate_into(function: &Function, results: &mut [u8], fuel: u64) -> bool {
    let arguments = [results.as_mut_ptr()];
    Machine { fuel, ..Machine::new(function, [arguments.as_ptr() as u64, 0, 0, 0]) }.region(&function.body).is_ok()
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
    routines: FxHashMap<*const Routine, Machine<'a>>,
    fuel: u64,
}

struct Failure {
    fault: FaultId,
    details: [i64; 2],
}

/// Fills new memory, so that relying on its contents shows.
const POISON: u8 = 0xA5;

impl<'a> Machine<'a> {
    fn new(function: &'a Function, abi: [u64; 4]) -> Self {
        let (mut starts, mut lanes) = (vec![0], Vec::new());
        for data in &function.values {
            let bits = if let Op::Const(bits) = data.op { bits } else { 0 };
            lanes.resize(lanes.len() + usize::from(data.ty.lanes), bits);
            starts.push(lanes.len());
        }
        let (blocks, moving, routines) = Default::default();
        Machine { function, abi, starts, lanes, blocks, moving, routines, fuel: u64::MAX }
    }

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
        let exhausted = Failure { fault: FaultId(u32::MAX), details: [0; 2] };
        self.fuel = self.fuel.checked_sub(1 + region.stmts.len() as u64).ok_or(exhausted)?;
        region.stmts.iter().try_for_each(|stmt| self.stmt(stmt))
    }

    fn stmt(&mut self, stmt: &Stmt) -> Result<(), Failure> {
        match stmt {
            Stmt::Let(value) => self.operation(*value),
            Stmt::Load(value, at) | Stmt::Store(value, at) => {
                let size = self.function.ty(*value).scalar.size() as usize;
                let first = self.address(at);
                for lane in 0..usize::from(at.lanes) {
                    let address = (first as u64).wrapping_add((lane * size) as u64);
                    match stmt {
                        _ if at.mask.is_some_and(|mask| self.get(mask)[lane] == 0) => {}
                        Stmt::Load(..) => self.set(*value, lane, read(address, size)),
                        _ if let Some(op) = at.accumulates => {
                            write(address, size, self.combine(op, *value, read(address, size), self.get(*value)[lane]))
                        }
                        _ => write(address, size, self.get(*value)[lane]),
                    }
                }
            }
            Stmt::Check(check) if self.int(check.ok) == 0 => {
                let details = [0, 1].map(|n| check.details.get(n).map_or(0, |&detail| self.int(detail)));
                return Err(Failure { fault: check.fault, details });
            }
            Stmt::Check(_) | Stmt::Prefetch(_) => {}
            Stmt::Local(array) => self.make(*array)?,
            Stmt::Sort(array, _) => self.sort(*array),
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
        let indices = self.int(it.start)..self.int(it.end);
        assert!(!indices.is_empty(), "a loop is entered only if it has iterations");
        let inits = self.gather(&it.inits);
        let results = match it.kind.order().filter(|_| it.kind.is_sum()) {
            Some(order) => self.sum(it, order, indices)?,
            None => self.iterate(it, inits, indices.step_by(it.step as usize))?,
        };
        self.scatter(&it.results, &results);
        Ok(())
    }

    /// Runs some iterations of a loop from these carried values, and gives the last ones.
    fn iterate(&mut self, it: &For, from: Vec<u64>, indices: impl Iterator<Item = i64>) -> Result<Vec<u64>, Failure> {
        self.scatter(it.carried(), &from);
        for index in indices {
            self.set(it.index(), 0, index as u64);
            self.region(&it.body)?;
            self.assign(it.carried(), &it.body.yields);
        }
        Ok(self.gather(it.carried()))
    }

    /// An operation on bits of the type of `like`.
    fn combine(&self, op: Binary, like: Value, a: u64, b: u64) -> u64 {
        let scalar = self.function.ty(like).scalar;
        evaluate::lane(&Op::Binary(op), scalar, scalar, &[a, b])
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
        match op {
            Op::Stack { bytes, .. } => return self.allocate(value, *bytes as usize).expect("a stack slot is small"),
            Op::Apply(routine) => return self.apply(value, routine, args),
            // An access looks at their operands.
            Op::View | Op::Index => return,
            _ => {}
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
                Op::Pick => {
                    let table = self.get(args[0]);
                    table[self.get(args[1])[lane] as usize % table.len()]
                }
                Op::Any => self.get(args[0]).iter().any(|&bits| bits != 0).into(),
                Op::Bits => self.get(args[0]).iter().rev().fold(0, |all, &bits| all << 1 | u64::from(bits != 0)),
                Op::Widen { high } | Op::WidenHalf { high } => {
                    convert(joined(self, lane + usize::from(*high) * usize::from(ty.lanes)))
                }
                Op::DotPairs => {
                    let product =
                        |n: usize| args.iter().map(|&arg| Scalar::I16.integer(self.get(arg)[n])).product::<i128>();
                    Scalar::I32.wrap(product(2 * lane) + product(2 * lane + 1))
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
