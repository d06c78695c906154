//! Large programs. What would make one slow to compile shows in the shape or the size of its code.

use crate::shell::Shell;

const HEADER: &str = "kernel f(x: ... * float32) -> ... * float32:\n";

fn with(text: impl AsRef<str>) -> Shell {
    let shell = Shell::new();
    shell.write("k.k", text.as_ref());
    shell
}

fn each(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

fn doubling_helpers(levels: usize) -> String {
    let helpers = each(levels, |n| format!("def h{}(v):\n    return h{n}(h{n}(v))\n", n + 1));
    format!("def h0(v):\n    return v * v + 1\n{helpers}{HEADER}    return h{levels}(x)\n")
}

#[test]
fn a_chain_of_branches_nests_no_deeper_for_being_longer() {
    let chains: [&dyn Fn(usize) -> String; 4] = [
        &|count| each(count, |n| format!("    if x < {n}: return x * {n}\n")) + "    return x",
        &|count| format!("    return {}x", each(count, |n| format!("x * {n} if x < {n} else "))),
        &|count| {
            let branches = each(count, |n| format!("    elif x < {n}: {} x * {n}\n", ["y =", "return"][n % 2]));
            format!("    if x < -1: y = x\n{branches}    else: y = x\n    return y + 1")
        },
        &|count| {
            let exits =
                each(count, |n| format!("        if x < {n}: {}\n        x *= 0.9\n", ["break", "continue"][n % 2]));
            format!("    for _ in range(100):\n{exits}    return x")
        },
    ];
    for chain in chains {
        let [short, long] = [100, 1000].map(|count| {
            let code = with(HEADER.to_string() + &chain(count)).run("kernelc dump k.k --stage opt");
            (code.lines().map(|line| line.len() - line.trim_start().len()).max().unwrap(), code.lines().count())
        });
        assert!(long.0.max(short.0) < 50 && long.1 < 12 * short.1, "{short:?} {long:?} for\n{}", chain(2));
    }
}

#[test]
fn a_long_chain_has_every_shader() {
    let shell = with(format!("{HEADER}{}    return x", each(300, |n| format!("    if x < {n}: return x * {n}\n"))));
    assert!(shell.run("kernelc explain k.k").contains("wgsl, metal, spv: "));
    assert_eq!(shell.run("kernelc run k.k f '[0.5, 150, 298.5, 300]'"), "[0.5, 22650.0, 89251.5, 300.0]");
}

#[test]
fn a_huge_body_has_one_vector_version() {
    let code = with(doubling_helpers(12)).run("kernelc dump k.k --stage vector");
    assert_eq!(code.lines().filter(|line| line.contains(": f32") && line.contains("= mul ")).count(), 2 << 12);
}

#[cfg(target_os = "linux")]
#[test]
fn the_stack_grows_with_the_program() {
    Shell::new().run("ulimit -v 600000 && kernelc check kernels.k");
    with(format!("{HEADER}{}    return x", "    if x < 0: return x\n    x -= 1\n".repeat(50_000)))
        .run("kernelc check k.k");
}

#[test]
fn inlining_cannot_nest_without_end() {
    let (open, close) = ("(v / ".repeat(90), " if v < 1 else v)".repeat(90));
    let nest = |n: usize| format!("def h{}(v):\n    return {open}h{n}(v + 1){close}\n", n + 1);
    let shell = with(format!("def h0(v):\n    return v\n{}{HEADER}    return h230(x)\n", each(230, nest)));
    shell.says(1, "kernelc check k.k", "nests past the limit of 20000");
}

#[test]
fn a_table_is_stored_once_for_all_loops_and_once_for_all_shaders() {
    const BYTES: u64 = 8 * 250_000;
    let kernel = "kernel f[T: int32 | uint32 | int64](i: ... * T) -> ... * int64:\n    return TABLE[i // 5, i % 5]\n";
    let shell = with(format!("TABLE = [{}]\n{kernel}", each(50_000, |n| format!("[{n}, -1, 2**40, 0, {}],", 3 * n))));
    assert_eq!(shell.run("kernelc build k.k && kernelc run build f '[5, 7, 249999]'"), "[1, 1099511627776, 149997]");
    let size = |name: &str| shell.path(name).metadata().unwrap().len();
    assert_eq!(size("build/k.o") / BYTES, 2);
    assert_eq!(shell.files("build/gpu").values().map(Vec::len).sum::<usize>() as u64 / BYTES, 1);
    shell.run("kernelc build k.k --target wasm32 -o web");
    assert_eq!((size("web/k.wasm") / BYTES, size("web/k.js") / BYTES), (1, 1));
}

#[test]
fn a_table_past_64_mib_is_refused() {
    let doublings = each(60, |n| format!("    t{} = [t{n}, t{n}]\n", n + 1));
    let shell = with(format!("{HEADER}    t0 = [1.5]\n{doublings}    return x + len(t60)\n"));
    shell.says(1, "kernelc check k.k", "past the limit of 64 MiB\n  --> k.k:26:");
}
