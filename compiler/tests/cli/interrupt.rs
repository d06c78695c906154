//! Every kind of long loop polls, in every variant, and a poll changes no result.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kernelc::{Loaded, Sources};
use kernelrt::abi::Variant;
use kernelrt::{Arg, Array, Backend, ErrorKind, Options, View};

use crate::shell::Shell;

const KERNELS: &str = "
kernel spin(n: ... * int64) -> ... * float64:
    x, y = 0.5, 0.25
    while n != 0:
        x, y, n = y * 0.75 + 1, x * 0.5 + n, n - 1
    return x + y

kernel count(n: int64) -> float64:
    x = 0.5
    for i in range(n):
        x = x * 0.75 + i
    return x

kernel rounds(x: N * float64, n: int64) -> N * float64:
    y = copy(x)
    for _ in range(n):
        y[:] = y * 0.5 + sum(y) / (2 * N + 1) + 1
    return y

kernel greatest(x: N * float64) -> float64:
    return max(x)

kernel halve(x: ... * float64) -> ... * float64:
    return x / 2
";

/// The kernels for each back end that this CPU runs.
fn loaded() -> Vec<Loaded> {
    let compile = || {
        let mut sources = Sources::default();
        let program = kernelc::Program::load(&mut sources, Path::new("k.k"), &mut |_| Ok(KERNELS.into())).unwrap();
        kernelc::compile(&sources, &program, None).0.unwrap()
    };
    let builder = std::thread::Builder::new().stack_size(kernelc::STACK_BYTES);
    let library = std::thread::scope(|scope| builder.spawn_scoped(scope, compile).unwrap().join().unwrap());
    let backends = [Backend::Baseline, Backend::Cranelift, Backend::Avx2, Backend::Avx512].into_iter();
    let runs = |backend: &Backend| Variant::ALL.iter().any(|it| backend.allows(*it) && it.is_supported());
    backends.filter(runs).map(|backend| Loaded::compiled("k", &library, backend).unwrap()).collect()
}

fn ones(shape: &[usize]) -> Arg<'_> {
    View::strided(&[1.0f64], 0, shape, &[0]).unwrap().into()
}

#[test]
fn a_call_that_would_take_days_stops() {
    const HUGE: usize = 1 << 46;
    let calls: [(&str, &[Arg]); 7] = [
        ("spin", &[(-1).into()]),
        ("spin", &[(&[-1i64; 1 << 16]).into()]),
        ("count", &[HUGE.into()]),
        ("rounds", &[ones(&[3]), HUGE.into()]),
        ("rounds", &[ones(&[5000]), HUGE.into()]),
        ("rounds", &[ones(&[1 << 20]), HUGE.into()]),
        ("greatest", &[ones(&[HUGE])]),
    ];
    for (loaded, threads) in loaded().iter().flat_map(|loaded| [(loaded, 1), (loaded, 3)]) {
        for (name, args) in calls {
            let asked = AtomicUsize::new(0);
            let interrupt = || asked.fetch_add(1, Relaxed) > 0;
            let outcome = loaded.call(name, args, Options::new().threads(threads).interrupt(&interrupt));
            assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Interrupted, "{name}");
        }
    }
}

#[test]
fn an_elementwise_loop_runs_in_pieces() {
    let (loaded, asked) = (loaded().remove(0), AtomicUsize::new(0));
    let (halve, interrupt) = (loaded.library().kernel("halve").unwrap(), || asked.fetch_add(1, Relaxed) > 1);
    let (options, mut x) = (Options::new().backend(Backend::Auto).interrupt(&interrupt), [3.0f64, 0.0]);
    let args = x.each_mut().map(|x| std::ptr::from_mut(x).cast());
    // SAFETY: every position is the same two numbers.
    let outcome = unsafe { halve.invoke(0, &args, &[1 << 58], &[0, 0], &options) };
    assert_eq!((outcome.unwrap_err().kind(), x), (ErrorKind::Interrupted, [3.0, 1.5]));
}

#[test]
fn a_poll_disturbs_no_register() {
    let turns = Vec::from_iter((0..67).map(|lane| 400_000i64 + lane));
    let calls: [(&str, &[Arg]); 3] =
        [("spin", &[(&turns).into()]), ("count", &[9_000_001.into()]), ("rounds", &[ones(&[999]), 20_000.into()])];
    let bytes = |results: Vec<Array>| results[0].as_bytes().to_vec();
    for loaded in loaded() {
        let spin = loaded.library().kernel("spin").unwrap();
        for (name, args) in calls {
            let asked = AtomicUsize::new(0);
            let interrupt = || {
                asked.fetch_add(1, Relaxed);
                spin.call_with(&[(&[9i64; 99]).into()], &Options::new().backend(Backend::Auto)).is_err()
            };
            let polled = loaded.call(name, args, Options::new().threads(1).interrupt(&interrupt)).unwrap();
            assert!(asked.load(Relaxed) > 1, "{name}");
            assert_eq!(bytes(polled), bytes(loaded.call(name, args, Options::new()).unwrap()), "{name}");
        }
    }
}

/// What follows the context of an earlier runtime would be fuel of 0, and a `poll` that is null.
#[test]
fn a_loop_does_not_poll_a_context_that_cannot_be_polled() {
    const PROGRAM: &str = r#"
        #include "k.h"
        int main(void) {
            int64_t n = 30000000;
            double x;
            char *args[] = {(char *)&n, (char *)&x};
            intptr_t one[] = {1}, steps[] = {0, 0};
            size_t earlier[8] = {6 * sizeof(size_t)};
            return k__count__i64_f64(args, one, steps, NULL) || k__count__i64_f64(args, one, steps, earlier);
        }
    "#;
    let shell = Shell::new();
    shell.write("k.k", KERNELS.split("kernel rounds").next().unwrap());
    shell.write("main.c", PROGRAM);
    shell.run("kernelc build k.k --gpu none && cc main.c -Ibuild build/libk.a -lm && ./a.out");
}
