//! The files under `gpu/`, checked by tools other than the one that wrote them.

use std::fs;
use std::path::Path;

use kernelc::Sources;
use kernelrt::DType;
use kernelrt::spec::{Formula, Language, Shader};
use serde_json::Value;

use crate::shell::{Shell, repository};

/// In Metal, a literal without a suffix is a `float`.
const CXX: &str = "g++ -std=c++20 -fsingle-precision-constant -Wno-attributes -I $REPOSITORY/compiler/tests/cli/metal";

#[test]
fn the_option_chooses_the_languages() {
    let shell = Shell::new();
    shell.write("two.k", "kernel twice[T: float](x: ... * T) -> ... * T:\n    return 2 * x\n");
    let built = |option: &str| {
        shell
            .run(&format!("kernelc build two.k {option} && ls build/gpu"))
            .replace("two__twice__", "")
            .replace('\n', " ")
    };
    assert_eq!(built(""), "f32_f32.metal f32_f32.spv f32_f32.wgsl f64_f64.spv");
    assert_eq!(built("--gpu wgsl,metal"), "f32_f32.metal f32_f32.wgsl");
    assert_eq!(built("--gpu none"), "");
    assert!(!shell.run("cat build/two.json").contains("gpu"));
    shell.says(2, "kernelc build two.k --gpu cuda", "wgsl");
}

#[test]
fn only_pythons_floats_are_narrowed() {
    let shell = Shell::new();
    let explained = |body: &str| {
        shell.write("f.k", format!("kernel f(x: ... * N * float32) -> ... * float32:\n    return {body}\n"));
        shell.run("kernelc explain f.k")
    };
    assert!(explained("sum(x) / sqrt(N / 3)").contains("wgsl, metal, spv: an invocation or a workgroup or many"));
    let report = explained("float32(sum(float64(x)))");
    assert!(report.contains("    spv: ") && report.contains("no wgsl, because it has no float64"), "{report}");
    assert!(shell.run("kernelc dump f.k --stage metal").contains("// no metal, because"));
}

#[test]
fn explain_points_at_the_loops_that_one_invocation_runs() {
    let shell = Shell::new();
    let serial = |body: &str| {
        shell.write("f.k", format!("kernel f(x: ... * N * uint8) -> ... * 256 * int64:\n{body}"));
        let report = shell.run("kernelc explain f.k");
        Vec::from_iter(report.lines().filter_map(|line| Some(line.split_once(": loop: serial")?.0.trim().to_string())))
    };
    let counting = |line: &str| format!("    n = zeros(256, int64)\n    for v in x:\n        {line}\n    return n\n");
    assert_eq!(serial(&counting("n[v] = 2 * n[0] + 1")), ["f.k:3:5"]);
    assert_eq!(serial(&counting("n[v] += 1")), [""; 0]);
    assert_eq!(serial("    return int64(cumsum(sort(x)))[:256] + argsort(x[x > 9])[0]\n"), [""; 0]);
    assert_eq!(serial(&counting("n += v")), [""; 0]);
    assert_eq!(serial("    return [int(sum(sin(float32(x) * k))) for k in range(256)]\n"), [""; 0]);
}

#[test]
fn a_short_loop_does_not_cost_long_cores_their_workgroups() {
    let shell = Shell::new();
    let header = "kernel f(x: ... * N * float32, w: ... * 3 * float32) -> ... * float32:";
    shell.write("f.k", format!("{header}\n    return sum(x) * sum(w)\n"));
    let manifest: Value = serde_json::from_str(&shell.run("kernelc build f.k && cat build/f.json")).unwrap();
    let mut launches = items(&manifest["kernels"][0]["loops"][0]["gpu"]["launches"]);
    let group = launches.find(|launch| launch["entry_points"][0] == "group").unwrap();
    assert!(Formula(text(&group["when"]).into()).evaluate(1 << 20, &[1024, 3]) > Some(0));
}

#[test]
fn values_are_named_for_their_roles() {
    let wgsl = Shell::new().run("kernelc dump $REPOSITORY/tests/gpu/bandwidth.k softmax --stage wgsl");
    for name in ["positions", "position", "x_origin", "x_word", "index", "total"] {
        assert!(wgsl.contains(&format!("let {name} = ")), "nothing is called {name} in\n{wgsl}");
    }
}

/// A driver in software has one cache for all invocations, so running cannot show this.
#[test]
fn buffers_that_cross_a_barrier_are_coherent_in_spirv() {
    let shell = Shell::new();
    if !shell.has("spirv-dis --version") {
        return;
    }
    shell.run("kernelc build $REPOSITORY/tests/gpu/by_hand.k --gpu spv");
    let coherent = |kernel: &str| shell.run(&format!("spirv-dis build/gpu/*__{kernel}__*")).matches("Coherent").count();
    assert_eq!((coherent("ordered"), coherent("softmax")), (2, 0));
}

#[test]
fn every_program_is_valid_spirv_and_compiles_as_metal() {
    let shell = Shell::new();
    if !shell.has("spirv-val --version && g++ --version") {
        return;
    }
    let folders = fs::read_dir(repository().join("tests/programs")).unwrap().map(|entry| entry.unwrap().path());
    let files = folders.chain([repository().join("examples")]).flat_map(|folder| fs::read_dir(folder).unwrap());
    let programs = files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|it| it == "k"));
    let (mut metal, mut count) = (String::from("#include <metal_stdlib>\n"), 0);
    for path in programs {
        for Shader { language, code, .. } in shaders(&path) {
            count += 1;
            let name = format!("{}_{count}", path.file_stem().unwrap().display());
            match language {
                Language::Spirv => shell.write(&format!("{name}.spv"), code),
                _ => metal += &format!("namespace {name} {{\n{}}}\n", String::from_utf8(code).unwrap()),
            }
        }
    }
    assert!(count > 500, "only {count} shaders were made");
    shell.write("all.cpp", metal);
    shell.run("for file in *.spv; do spirv-val --target-env vulkan1.1 $file || echo $file >&2; done");
    shell.run(&format!("{CXX} -fsyntax-only all.cpp"));
}

/// None if the program is refused.
fn shaders(path: &Path) -> Vec<Shader> {
    let compile = || {
        let mut sources = Sources::default();
        let program = kernelc::Program::load(&mut sources, path, &mut |path| fs::read(path)).ok()?;
        let mut library = kernelc::compile(&sources, &program, None).0?;
        assert_eq!(kernelc::add_shaders(&sources, &program, &mut library, &[Language::Spirv, Language::Metal]), []);
        for omission in &library.omissions {
            assert!(omission.reason.contains("no float64"), "{}: {omission}", path.display());
        }
        Some(library.kernels.into_iter().flat_map(|kernel| kernel.loops).flat_map(|it| it.shaders).collect())
    };
    let thread = std::thread::Builder::new().stack_size(kernelc::STACK_BYTES);
    std::thread::scope(|scope| thread.spawn_scoped(scope, compile).unwrap().join().unwrap()).unwrap_or_default()
}

#[test]
#[cfg(target_os = "linux")]
fn metal_runs_as_cpp_in_every_launch() {
    let shell = Shell::new();
    if !shell.has("g++ --version") {
        return;
    }
    shell.run("kernelc build $REPOSITORY/compiler/tests/cli/metal/kernels.k --gpu metal");
    let manifest: Value = serde_json::from_slice(&fs::read(shell.path("build/kernels.json")).unwrap()).unwrap();
    let (mut code, mut loops) = (String::new(), Vec::new());
    for kernel in items(&manifest["kernels"]) {
        for one_loop in items(&kernel["loops"]) {
            let (symbol, file) = (text(&one_loop["symbol"]), text(&one_loop["gpu"]["files"]["metal"]));
            let metal = fs::read_to_string(shell.path(&format!("build/{file}"))).unwrap();
            let shared = metal.split_inclusive('\n').map(|line| match line.ends_with(";\n") {
                true => line.replace("    threadgroup ", "    static "),
                false => line.into(),
            });
            let (shared, constants) = (String::from_iter(shared), one_loop["gpu"]["files"]["constants"].as_str());
            let constants =
                constants.map_or(Vec::new(), |file| fs::read(shell.path(&format!("build/{file}"))).unwrap());
            code += &format!("extern \"C\" CpuLoop {symbol};\nnamespace metal_{symbol} {{\n{shared}}}\n");
            loops.push(describe(kernel, one_loop, &metal, &constants));
        }
    }
    shell.write("loops.inc", format!("{code}const vector<Loop> loops = {{{}}};\n", loops.join(",\n")));
    // An array of unknown length is declared with one element.
    let checks = "-fsanitize=undefined,float-cast-overflow -fno-sanitize=bounds -fno-sanitize-recover=all";
    let host = "$REPOSITORY/compiler/tests/cli/metal/host.cpp";
    let passed = shell.run(&format!("{CXX} {checks} -I . {host} build/libkernels.a -o host && ./host"));
    assert_eq!(passed.lines().count(), loops.len());
}

/// A `Loop` of host.cpp.
fn describe(kernel: &Value, one_loop: &Value, metal: &str, constants: &[u8]) -> String {
    let symbol = text(&one_loop["symbol"]);
    let mut dimensions = Vec::new();
    let cores = text(&one_loop["gufunc"]).split(')').filter_map(|part| Some(part.split_once('(')?.1));
    let dtypes = items(&one_loop["inputs"]).chain(items(&one_loop["outputs"])).map(text);
    let argument = |(n, (core, dtype)): (usize, (&str, &str))| {
        let slot = |name: &str| {
            dimensions.extend((!dimensions.iter().any(|known| known == name)).then(|| name.to_string()));
            dimensions.iter().position(|known| known == name).unwrap()
        };
        let size = DType::ALL.into_iter().find(|known| known.name() == dtype).unwrap().size();
        let has_ellipsis = kernel["parameters"][n]["ellipsis"].as_bool().unwrap_or(true);
        format!("{{{dtype:?}, {size}, {has_ellipsis}, {}}}", list(core.split_terminator(',').map(slot)))
    };
    let entry = |name: &Value| {
        let signature =
            metal.split_once(&format!("kernel void {}(", text(name))).unwrap().1.split_once(") {").unwrap().0;
        let indices = signature.split("[[buffer(").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        let buffers: String = indices.map(|index| format!(", b[{index}]")).collect();
        format!("[](auto l, auto g, auto &b) {{ metal_{symbol}::{}(l, g{buffers}); }}", text(name))
    };
    let launch = |launch: &Value| {
        let rules = ["workgroup_size", "when", "passes", "workgroups"].map(|key| launch[key].to_string());
        format!("{{{}, {}, {}}}", launch["entry_points"][0], entry(&launch["entry_points"][0]), rules.join(", "))
    };
    let launches = list(items(&one_loop["gpu"]["launches"]).map(launch));
    let (sizes, arguments) =
        (list(text(&kernel["doc"]).split_whitespace()), list(cores.zip(dtypes).enumerate().map(argument)));
    format!("{{{symbol:?}, {symbol}, {sizes}, {arguments}, {launches}, {}}}", list(constants.iter()))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    format!("{{{}}}", Vec::from_iter(items.map(|item| item.to_string())).join(", "))
}

#[test]
fn a_language_without_float64_leaves_out_what_would_show() {
    let shell = Shell::new();
    let total =
        |range: &str, update: &str| format!("s = 0.0\n    for i in range({range}):\n        {update}\n    return s");
    for (body, reason) in [
        ("return log(float(x[0]) + 1e-50)".into(), Some("on line 4 the constant 1e-50 does not fit float32")),
        ("return int(N / 3)".into(), Some("on line 4 a Python float is truncated")),
        (total("N", "s += float(x[i])"), Some("on line 5 a Python float is summed")),
        (total("N", "s = plus(s, 0.1)"), Some("on line 5 a Python float is summed")),
        (total("4", "s += float(x[i])"), None),
        (total("N", "s = s * 0.5 if x[i] > 0 else 1.0"), None),
        ("return int(int(uint8(x[0])) * 0.5) + int(2147483647 * sqrt(0.5))".into(), None),
    ] {
        shell.write(
            "f.k",
            format!("def plus(a, b):\n    return a + b\nkernel f(x: N * float32) -> float32:\n    {body}\n"),
        );
        let (said, files) = (shell.run("kernelc explain f.k"), shell.run("kernelc build f.k && ls build/gpu"));
        assert!(files.contains(".spv") && files.contains(".wgsl") == reason.is_none(), "{body}\n{said}");
        assert!(reason.is_none_or(|reason| said.contains(reason)), "{body}\n{said}");
    }
}
