//! `kernelc build --target wasm32`. What the loops compute is tested in `tests/`, and the host in `runtime/js/test`.

use crate::shell::Shell;

const BUILD: &str = "kernelc build kernels.k --target wasm32";
const HAS_NODE: &str = "node --version";

/// Node 20 has it behind a flag.
const WITH_RELAXED_SIMD: &str = r#"import { setFlagsFromString } from "node:v8";
    if (parseInt(process.versions.node) < 21) setFlagsFromString("--experimental-wasm-relaxed-simd");"#;
const EXP: &str = "kernel f(x: ... * float32) -> ... * float32:\n    return exp(x)\n";

fn node(shell: &Shell, script: &str) -> String {
    shell.write("package.json", r#"{"type": "module"}"#);
    shell.write("main.js", script);
    shell.run("node main.js")
}

#[test]
fn it_needs_no_other_tool_and_always_writes_the_same_three_files() {
    let shell = Shell::new();
    shell.run(&format!("mkdir alone && ln -s $(command -v kernelc) alone && PATH=alone {BUILD}"));
    assert_eq!(Vec::from_iter(shell.files("build").into_keys()), ["kernels.d.ts", "kernels.js", "kernels.wasm"]);
    shell.run("kernelc build kernels.k --target wasm32-unknown-unknown -o again --depfile rule.d");
    assert!(shell.files("build") == shell.files("again"));
    assert_eq!(shell.run("cat rule.d"), "again/kernels.wasm: kernels.k");
    shell.says(1, "kernelc build kernels.k --target wasm64", "there is no back end for wasm64");
}

#[test]
fn run_says_that_a_web_build_is_not_for_it() {
    let shell = Shell::new();
    shell.write("kernels.k", EXP);
    shell.run(BUILD);
    for path in ["build", "build/kernels.wasm", "build/kernels.js"] {
        shell.says(1, &format!("kernelc run {path} f 0"), &format!("{path}: this was built for wasm32"));
    }
    assert_eq!(shell.run("kernelc build kernels.k && kernelc run build f 0"), "1.0");
}

#[test]
fn awkward_names_and_docstrings_stay_text() {
    let shell = Shell::new();
    let program = r#"
kernel new(this: ... * int32, options: ... * int32) -> ... * int32:
    """*/ ${x} ` </script>"""
    assert this > 0, "\"};throw 1//\n{0}"
    return this + options

kernel then(x: inout ... * int32):
    x += 1

kernel memory() -> int32:
    return 3

kernel __proto__() -> int32:
    return 4
"#;
    shell.write("a b#?\"é.k", program);
    shell.run("kernelc build a*.k --target wasm32");
    let declarations = shell.run("cat build/*.d.ts");
    assert!(declarations.contains("     * *\\/ ${x} ` </script>\n"));
    assert!(
        declarations.contains(r#""new"(this_: Input, options: Input, options_?: CallOptions<Output>): Dense<"int32">"#)
    );
    assert!(declarations.contains(r#""then_"(x: GpuOutput, options?: CallOptions<GpuOutput>): Promise<void>"#));
    if shell.has(HAS_NODE) {
        let script = r#"
            const k = await (await import("./build/" + encodeURIComponent('a b#?"é.js'))).load();
            console.log(Object.keys(k).join(), k.new(1, 1).data[0], k.memory().data[0], k.__proto__().data[0]);
            try { k.new(0, 0); } catch ({ message }) { console.log(message); }"#;
        let fault = "a b#?\"é.k:4:5: \"};throw 1//\n{0}\n    ".to_string() + program.lines().nth(3).unwrap().trim();
        assert_eq!(node(&shell, script), format!("new,then_,memory,__proto__ 2 3 4\n{fault}"));
    }
}

#[test]
fn only_a_library_with_a_multiply_add_has_a_relaxed_variant() {
    let shell = Shell::new();
    if shell.has(HAS_NODE) {
        let script = r#"
            import { readFileSync } from "node:fs";
            const module = new WebAssembly.Module(readFileSync("build/kernels.wasm"));
            console.log(["probe", "relaxed"].map((name) => WebAssembly.Module.customSections(module, name).length).join());"#;
        for (program, sections) in [(EXP, "1,1"), (&EXP.replace("exp(x)", "x * x + x"), "0,0")] {
            shell.write("kernels.k", program);
            shell.run(BUILD);
            assert_eq!(node(&shell, script), sections);
        }
    }
}

/// An engine that does not fuse is played by a probe whose multiply-adds are rewritten as a multiply and an add.
#[test]
fn the_probe_refuses_a_multiply_add_that_rounds_twice() {
    let shell = Shell::new();
    shell.write("kernels.k", EXP);
    shell.run(BUILD);
    if shell.has(HAS_NODE) {
        let script = r#"
            import { readFileSync } from "node:fs";
            const module = new WebAssembly.Module(readFileSync("build/kernels.wasm"));
            const probe = Buffer.from(WebAssembly.Module.customSections(module, "probe")[0]);
            const fuses = (hex) => new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(hex, "hex"))).exports.fuses();
            // `const -1, splat, relaxed_madd` becomes `mul, extract_lane 0, const -1, add, splat`.
            const forms = [["43000080bffd13fd8502", "fde601fd1f0043000080bf92fd13"],
                           ["44000000000000f0bffd14fd8702", "fdf201fd210044000000000000f0bfa0fd14"]];
            const unfused = ([from, to]) => {
                const bytes = Buffer.from(probe.toString("hex").replace(from, to), "hex");
                const body = bytes.indexOf("fuses") + 10;
                for (const size of [body - 2, body]) bytes[size] += bytes.length - probe.length;
                return bytes.toString("hex");
            };
            console.log(fuses(probe.toString("hex")), ...forms.map(unfused).map(fuses));"#;
        assert_eq!(node(&shell, &[WITH_RELAXED_SIMD, script].concat()), "1 0 0");
    }
}

#[test]
fn the_description_has_the_wgsl_or_why_there_is_none() {
    let shell = Shell::new();
    shell.run(BUILD);
    let script = shell.run("cat build/kernels.js");
    assert!(script.contains("@compute") && script.contains(r#""noShader":"it has no float64""#));
    shell.run(&format!("{BUILD} --gpu none"));
    assert!(!shell.run("cat build/kernels.js").contains("@compute"));
}

#[test]
fn dump_shows_the_vector_ir() {
    let shell = Shell::new();
    assert!(shell.run("kernelc dump kernels.k axpy --stage vector --target wasm32").contains("f32x16"));
    shell.says(1, "kernelc dump kernels.k --stage asm --target wasm32", "`wasm2wat` prints a built module");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn maths_has_the_bits_of_native_code_with_and_without_fma() {
    let program = "
def functions(x, y):
    one = [exp(x), expm1(x), log(x), log1p(x), cbrt(x), sin(x), tan(x), asin(x), tanh(x), asinh(x), erf(x), lgamma(x)]
    two = [pow(x, y), atan2(x, y), hypot(x, y), fmod(x, y)]
    return one, two

kernel f[T: float](x: ... * T, y: ... * T) -> (... * 12 * T, ... * 4 * T):
    return functions(x, y)

kernel inputs[T: float](base: T, rate: T) -> 4099 * T:
    return [base ** (rate * (i - 2000)) * (1 if i % 3 else -1) for i in range(4099)]
";
    let script = r#"
        import assert from "node:assert";
        import { readFileSync } from "node:fs";
        import { Files, load } from "./build/kernels.js";
        const read = (name) => { const files = new Files(); files.register(name, new Uint8Array(readFileSync(name))); return files.load(name); };
        for (const [variant, native] of [["simd128", "baseline"], ["relaxed", "auto"]]) {
            const results = (await load({ variant })).f(await read("x.npy"), await read("y.npy"));
            for (const n of [0, 1]) assert.deepStrictEqual([...results[n].data], [...(await read(`${native}${n}.npy`)).data]);
        }"#;
    let shell = Shell::new();
    if !shell.has(HAS_NODE) {
        return;
    }
    for dtype in ["float32", "float64"] {
        shell.write("kernels.k", program.replace("T: float", &format!("T: {dtype}")));
        shell.run("kernelc run kernels.k inputs 2 0.02 -o x.npy && kernelc run kernels.k inputs 2 -0.002 -o y.npy");
        shell.run("for b in baseline auto; do kernelc run kernels.k f x.npy y.npy --backend $b -o ${b}0.npy -o ${b}1.npy; done");
        shell.run(&format!("{BUILD} --gpu none"));
        node(&shell, &[WITH_RELAXED_SIMD, script].concat());
    }
}
