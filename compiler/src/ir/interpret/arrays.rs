//! The operations of the array stage.

use super::{Failure, Machine, read, write};
use crate::ir::*;

impl<'a> Machine<'a> {
    pub(super) fn address(&self, at: &Access) -> i64 {
        let function = self.function;
        let indices = || {
            function.indices(at).iter().zip(function.shape(at.base)).map(|(&index, &size)| {
                assert!((0..self.int(size)).contains(&self.int(index)), "an index is checked before it is used");
                (self.int(index), self.int(size))
            })
        };
        let (start, offset) = match function.as_view(at.base) {
            Some(view) => {
                let distances =
                    indices().zip(view.strides).map(|((index, _), &stride)| index.wrapping_mul(self.int(stride)));
                (view.address, distances.fold(self.int(view.offset), i64::wrapping_add))
            }
            None if *function.def(at.offset).0 == Op::Index => {
                let position = indices().fold(0, |position, (index, size)| position * size + index);
                (at.base, position * i64::from(function.local_element(at.base).size()))
            }
            None => (at.base, self.int(at.offset)),
        };
        self.int(start).wrapping_add(offset).wrapping_add(at.displacement.into())
    }

    pub(super) fn make(&mut self, array: Value) -> Result<(), Failure> {
        let (local, shape) = self.function.local(array).expect("the statement makes one");
        let bytes =
            shape.iter().fold(local.element.size().into(), |bytes: i64, &size| bytes.saturating_mul(self.int(size)));
        self.allocate(array, bytes as usize).ok_or(Failure { fault: local.fault, details: [bytes, 0] })
    }

    pub(super) fn sort(&mut self, array: Value) {
        let (local, shape) = self.function.local(array).expect("only a local array is sorted");
        let (element, size) = (local.element, local.element.size() as usize);
        let places = (self.int(array) as u64..).step_by(size).take(self.int(shape[0]) as usize);
        let mut keys = Vec::from_iter(places.clone().map(|place| read(place, size)));
        keys.sort_unstable_by_key(|&bits| element.integer(bits));
        places.zip(keys).for_each(|(place, bits)| write(place, size, bits));
    }

    pub(super) fn apply(&mut self, result: Value, routine: &'a Routine, args: &[Value]) {
        // The result comes last. Each is the first bytes of its word, since targets are little-endian.
        let mut words: Vec<u64> = args.iter().map(|&arg| self.get(arg)[0]).chain([0]).collect();
        let places: Vec<*mut u64> = words.iter_mut().map(std::ptr::from_mut).collect();
        let machine = self.routines.entry(routine).or_insert_with(|| Machine::new(&routine.function, [0; 4]));
        machine.abi[0] = places.as_ptr() as u64;
        assert!(machine.region(&routine.function.body).is_ok(), "a maths function cannot fail");
        self.fuel = self.fuel.saturating_sub(routine.cost.into());
        self.set(result, 0, read(places[args.len()] as u64, 8));
    }
}
