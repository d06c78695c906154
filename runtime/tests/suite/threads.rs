//! What a loop's context offers, and calls from several threads. `tests/process.rs` has the tests that need the pool to
//! themselves.

use std::ffi::c_void;

use kernelrt::DType::Int64;
use kernelrt::abi::Context;
use kernelrt::{ErrorKind, Options, View};

use crate::support::{Frame, costing, kernel};
use crate::{args, assert_fails, each, kernels, whole_loop};

#[test]
fn callers_on_many_threads_all_get_their_results() {
    let (pair, x) = (kernels::pair(), Vec::from_iter(0..if cfg!(miri) { 20 } else { 999i64 }));
    let call = |k: i64| {
        for _ in 0..if cfg!(miri) { 3 } else { 200 } {
            let results = pair.call_with(args![&x, k], &Options::new().threads(3)).unwrap();
            assert!(results[0].as_slice::<i64>().unwrap().iter().copied().eq(x.iter().map(|x| 1000 * x + k)));
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|k| drop(scope.spawn(move || call(k)))));
}

#[test]
fn a_failure_on_any_thread_is_the_error() {
    let code = each!(|f, i| if f.get::<i64>(0, i, &[]) == 777 {
        return f.fail(1, [777, 5]);
    });
    let f = costing(1 << 20, "x: ...", &[(&[Int64], code)]);
    let outcome = f.call_with(args![&Vec::from_iter(0..1000i64)], &Options::new().threads(4));
    assert_fails(outcome, ErrorKind::Index, "k.k:2:5: index 777 is out of bounds for size 5");
}

#[test]
fn a_large_core_is_covered_once() {
    extern "C" fn task(closure: *const c_void, begin: isize, end: isize, context: *mut Context) -> i32 {
        // SAFETY: the closure is the loop's frame and position.
        let (f, i) = unsafe { *closure.cast::<(&Frame, isize)>() };
        assert!(begin < end);
        for n in begin..end {
            let value = f.get::<i64>(0, i, &[(1, n)]);
            if value < 0 {
                return Frame { context, ..*f }.fail(1, [n as i64, value]);
            }
            f.set(0, i, &[(1, n)], value + 1);
        }
        0
    }
    let code = each!(|f, i| {
        let closure = (&f, i);
        // SAFETY: the task handles any range of the core.
        let status =
            unsafe { ((*f.context).parallel)(f.context, task, (&raw const closure).cast(), f.dimension(1), 1 << 16) };
        if status != 0 {
            return status;
        }
    });
    let (f, options) = (costing(1 << 16, "x: inout ... N", &[(&[Int64], code)]), Options::new().threads(2));
    for shape in [[1, 600], [3, 200], [60, 10], [600, 1]] {
        let mut x = vec![0i64; 600];
        f.call_with(args![kernelrt::ViewMut::new(&mut x, &shape).unwrap()], &options).unwrap();
        assert_eq!(x, [1; 600]);
        x[555] = -9;
        assert_eq!(
            f.call_with(args![&mut x], &options).unwrap_err().message(),
            "index 555 is out of bounds for size -9"
        );
    }
}

#[test]
fn scratch_is_aligned_and_reused_and_may_be_refused() {
    let code = whole_loop!(|f| {
        // SAFETY: each block is used within its size, and released.
        unsafe {
            let Context { allocate, release, .. } = *f.context;
            let [small, large] = [100, 5000].map(|bytes| allocate(f.context, bytes));
            small.write_bytes(1, 100);
            large.write_bytes(2, 5000);
            assert!(allocate(f.context, usize::MAX).is_null() && allocate(f.context, isize::MAX as usize).is_null());
            (0..f.count()).for_each(|i| f.set(1, i, &[], (small.addr() + large.addr()) as i64));
            [small, large].into_iter().for_each(|block| release(f.context, block));
        }
        0
    });
    let rows = View::strided(&[0i64; 100], 0, &[5, 10], &[20, 1]).unwrap();
    let results = kernel("x: ... -> ...", &[(&[Int64; 2], code)]).call(args![rows]).unwrap();
    let addresses = results[0].as_slice::<i64>().unwrap();
    assert!(addresses.iter().all(|&address| address == addresses[0] && address % 64 == 0));
}
