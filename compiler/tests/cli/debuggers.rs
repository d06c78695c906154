//! Unwind tables, line tables and the listing of machine code.

use kernelrt::abi::Variant;
use object::{Object, ObjectSection};

use crate::shell::Shell;

const KERNELS: &str = "\
def cube(x):
    return x * x * x

kernel total(x: ... * N * float32) -> ... * float32:
    m = max(x)
    return sum(exp(x - m))

kernel root(x: ... * float32) -> ... * float32:
    a = cube(x)
    b = a + x
    return sqrt(b)
";

fn shell() -> Shell {
    let shell = Shell::new();
    shell.write("k.k", KERNELS);
    shell
}

fn variants() -> impl Iterator<Item = &'static str> {
    Variant::ALL.into_iter().filter(|variant| variant.is_supported()).map(Variant::name)
}

/// Unwinds through the exported symbol, and through each of some variants. `tools` is the prefix of GCC's commands.
fn unwinds(target: &str, tools: &str, runner: &str, variants: impl Iterator<Item = &'static str>) {
    let shell = Shell::new();
    if !shell.has(&format!("{tools}gcc --version && {tools}objcopy --version && {runner} --version")) {
        return;
    }
    shell.write("k.k", "kernel f(x: N * float64) -> N * float64:\n    s = sin(x) ** 2\n    return s + s[::-1]\n");
    shell.ends(0, &format!("kernelc build k.k --gpu none {target}"));
    for symbol in variants.map(|variant| format!("k__f__f64_f64__{variant}")).chain(["k__f__f64_f64".into()]) {
        shell.run(&format!("{tools}objcopy --globalize-symbol={symbol} build/k.o k.o"));
        shell.run(&format!("{tools}gcc -w -DLOOP={symbol} $REPOSITORY/compiler/tests/cli/unwind.c k.o -lm -o a.exe"));
        assert_eq!(shell.ends(0, &format!("{runner} ./a.exe 2>/dev/null")).0.trim_end(), "0 wrong", "{symbol}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_stack_unwinds_through_every_variant() {
    unwinds("", "", "env", variants());
}

#[test]
fn the_stack_unwinds_on_arm() {
    let runner = "qemu-aarch64 -L /usr/aarch64-linux-gnu";
    unwinds("--target aarch64-unknown-linux-gnu", "aarch64-linux-gnu-", runner, [].into_iter());
}

#[test]
#[ignore = "it needs MinGW and Wine"]
fn the_stack_unwinds_on_windows() {
    unwinds("--target x86_64-pc-windows-gnu", "x86_64-w64-mingw32-", "wine", variants());
}

#[test]
fn line_tables_change_no_machine_code() {
    let shell = shell();
    let targets = [
        ("x86_64-unknown-linux-gnu", ".eh_frame"),
        ("aarch64-apple-darwin", ".eh_frame"),
        ("x86_64-pc-windows-msvc", ".pdata"),
    ];
    shell.write("k.k", &KERNELS[..KERNELS.find("kernel total").unwrap()]);
    shell.run("echo 'kernel f(x: int64) -> int64: return cube(x)' >> k.k");
    for (target, unwind_table) in targets {
        let [plain, lined] = ["", "-g"].map(|option| {
            shell.ends(0, &format!("kernelc build k.k --gpu none --target {target} {option}"));
            let bytes = shell.files("build").remove("k.o").unwrap();
            let file = object::File::parse(&*bytes).unwrap();
            let data = |name| file.section_by_name(name).map(|section| section.data().unwrap().to_vec());
            (data(".text").unwrap(), data(unwind_table).unwrap(), data(".debug_line").is_some())
        });
        assert!((plain.0, plain.1) == (lined.0, lined.1) && !plain.2 && lined.2, "{target}");
    }
}

/// Three elements never reach the widest loop, and every other element is not dense.
#[test]
#[cfg(target_os = "linux")]
fn gdb_stops_on_a_line_whichever_copy_of_it_runs() {
    let shell = shell();
    if !shell.has("gdb --version") {
        return;
    }
    let main = "#include \"k.h\"\nint main(void) {\n static float x[1000], y[3]; size_t shape = 3; ptrdiff_t two = 8;
        k_root(kernelrt_f32(x, 3), kernelrt_f32(y, 3));
        k_root(kernelrt_strided(KERNELRT_FLOAT32, x, 1, (void *)&shape, (void *)&two), kernelrt_f32(y, 3));
        return k_total(kernelrt_f32(x, 1000), kernelrt_scalar(KERNELRT_FLOAT32, y));\n}\n";
    shell.write("main.c", main);
    shell.run("kernelc build k.k -g --gpu none && cc -g main.c -Ibuild build/libk.a build/libkernelrt.a -lm");
    let script = "tbreak k.k:2\nrun\nbt\ntbreak main.c:5\nc\ntbreak k.k:10\nc\nbt\ntbreak k.k:6\nc\nbt\nc\n";
    shell.write("script", script);
    for backend in ["baseline", "auto"] {
        let (said, _) = shell.ends(0, &format!("KERNELRT_BACKEND={backend} gdb -nx -batch -x script ./a.out"));
        let mut rest = &*said;
        for words in [
            "#0  root () at k.k:2",
            "main () at main.c:4",
            "10\t    b = a + x",
            "main () at main.c:5",
            "#0  total () at k.k:6",
            "main () at main.c:6",
            "exited normally",
        ] {
            rest = rest.split_once(words).unwrap_or_else(|| panic!("no {words:?} in\n{said}")).1;
        }
    }
}

#[test]
fn a_listing_has_labels_and_lines_and_the_hot_path_first() {
    let shell = shell();
    for (target, root, jump) in
        [("x86_64-unknown-none-elf", "vsqrtps zmm", "jl"), ("aarch64-apple-darwin", "fsqrt v", "b.lt")]
    {
        let listing = shell.run(&format!("kernelc dump k.k root --stage asm --target {target}"));
        let parts = Vec::from_iter(listing.split("; ---- ").skip(1));
        assert!(parts[0].starts_with("the hot path") && parts[1].starts_with("the fallback for the last"), "{listing}");
        let (before, inside) = parts[0].split_once(":  ; a loop").unwrap();
        let label = before.lines().last().unwrap();
        let (body, after) = inside.split_once(&format!("{jump} {label}\n")).unwrap();
        let (_, last_line) = body.split_once("; k.k:11: return sqrt(b)\n").unwrap();
        assert!(body.contains("; k.k:2: return x * x * x\n") && last_line.contains(root), "{listing}");
        assert!(!after.contains("a loop"), "{listing}");
    }
    let listing = shell.run("kernelc dump k.k total --stage asm");
    let mut files = listing.lines().filter_map(|line| line.trim().strip_prefix("; ")?.split_once(".k:"));
    assert!(files.all(|(file, _)| file == "k"), "the lines of `exp` are not the user's:\n{listing}");
}
