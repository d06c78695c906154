//! `kernelc run` on literals, and what every command does with its exit status and its streams.

use std::process::Stdio;

use kernelrt::abi::Variant;

use crate::shell::Shell;

#[test]
fn every_back_end_runs_a_source_file() {
    let shell = Shell::new();
    for backend in ["auto", "interp", "cranelift", "baseline"] {
        let line =
            format!("KERNELRT_BACKEND=avx2 kernelc run kernels.k divmod '[7, -7]' -2 --backend {backend} --threads 2");
        assert_eq!(shell.run(&line), "[-4, 3]\n[-1, -1]");
    }
}

#[test]
fn a_wide_back_end_runs_where_the_cpu_has_it() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k");
    for variant in [Variant::Avx2, Variant::Avx512] {
        for library in ["kernels.k", "build"] {
            let line = format!("kernelc run {library} divmod '[7, -7]' -2 --backend {}", variant.name());
            match variant.is_supported() {
                true => assert_eq!(shell.run(&line), "[-4, 3]\n[-1, -1]"),
                false => shell.says(1, &line, variant.name()),
            }
        }
    }
}

#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[test]
fn a_back_end_that_the_cpu_lacks_is_an_error() {
    let shell = Shell::new();
    if shell.has("qemu-x86_64 --version") {
        shell.run("kernelc build kernels.k");
        for (cpu, backend) in [("max,-avx512f", "avx512"), ("max,-avx2", "avx2")] {
            for library in ["kernels.k", "build"] {
                let line = format!("qemu-x86_64 -cpu {cpu} \"$(command -v kernelc)\" run {library} abs -1");
                assert_eq!(shell.ends(0, &line).0, "1.0\n");
                shell.says(1, &format!("{line} --backend {backend}"), &format!("the back end {backend}"));
            }
        }
    }
}

#[test]
fn a_built_folder_runs_without_its_source() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k && rm kernels.k && echo '[' > build/other.json");
    assert_eq!(shell.run("kernelc run build axpy 2 '[1, 2]' 0.5"), "[2.5, 4.5]");
    assert_eq!(shell.ends(1, "kernelc run build divmod 1 0").1, "error: kernels.k:12:5: division by zero\n");
    shell.says(1, "kernelc run build abs 1 --backend interp", "needs the source file");
    shell.says(1, "kernelc run build axpi 1", "did you mean `axpy`?");
    shell.says(1, "kernelc run . abs 1", "there is no library here");
}

#[test]
fn negative_literals_are_not_options() {
    let shell = Shell::new();
    assert_eq!(shell.run("kernelc run kernels.k axpy -1e1 --threads 1 -.5 -3"), "2.0");
    assert_eq!(shell.run("kernelc run kernels.k abs -inf -o y.npy && kernelc run kernels.k abs y.npy"), "inf");
}

#[test]
fn what_numpy_prints_is_a_literal_unless_a_file_has_that_name() {
    let shell = Shell::new();
    assert_eq!(
        shell.run("kernelc run kernels.k axpy 1 '[[ 1. -2.]\n [ 3.  4.]]' '(10, 20)'"),
        "[[11.0, 18.0],\n [13.0, 24.0]]"
    );
    assert_eq!(
        shell.run("kernelc run kernels.k abs 7 -o y.npy && mv y.npy 1,2 && kernelc run kernels.k abs 1,2"),
        "7.0"
    );
}

#[test]
fn a_size_comes_from_the_command_line_and_an_inout_from_a_literal() {
    let shell = Shell::new();
    let source = "
kernel count(step: int32) -> N * int32:
    return [step * i for i in range(N)]

kernel bump(x: inout ... * float32) -> ... * bool:
    x[...] = x + 1
    return x > 2
";
    shell.write("k.k", source);
    assert_eq!(shell.run("kernelc run k.k count 3 --size N=4"), "[0, 3, 6, 9]");
    shell.says(1, "kernelc run k.k count 3", "N appears only in results, so give its size with --size");
    shell.says(1, "kernelc run k.k count 3 -o n.npy", "with --size");
    shell.write(
        "a.k",
        "kernel f(x: int64) -> int64:\n    assert x, \"pass an output or give its size\"\n    return x\n",
    );
    shell.says(1, "kernelc run a.k f 0", "a.k:2");
    shell.says(2, "kernelc run k.k count 3 --size N=-1", "like N=10");
    assert_eq!(shell.run("kernelc run k.k bump '[1, 2]'"), "[False, True]\n[2.0, 3.0]");
    shell.says(1, "kernelc run k.k bump '[1e300]'", "no loop takes");
    assert_eq!(
        shell.run("kernelc run k.k bump '[[1], [null, 2]]'"),
        "[[False],\n [null, True]]\n[[2.0],\n [null, 3.0]]"
    );
}

#[test]
fn a_fault_underlines_its_line_while_the_source_is_unchanged() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k");
    for library in ["kernels.k", "build"] {
        let (_, said) = shell.ends(1, &format!("kernelc run {library} divmod 1 0"));
        let parts = ["error: division by zero", "kernels.k:12:5", "assert b != 0", " ^^^^^^"];
        assert!(parts.iter().all(|part| said.contains(part)) && !said.contains('\x1b'), "{said}");
    }
    shell.run("touch -t 200001010000 build/kernels.json");
    assert!(!shell.ends(1, "kernelc run build divmod 1 0").1.contains('^'));
}

#[test]
fn wrong_usage_is_2_and_wrong_data_is_1() {
    let shell = Shell::new();
    let cases = [
        (2, "", "Usage:"),
        (2, "run kernels.k axpy 1 2", "`axpy(a, x, y)` takes 3 inputs, not 2"),
        (2, "run kernels.k abs [1, 2]", "not 2; put a list in quotes"),
        (1, "run kernels.k abs -1,2,3", "a list needs brackets"),
        (2, "run kernels.k divmod 1 2 -o q.npy", "needs 2 -o, not 1"),
        (2, "run kernels.k abs 1 --threads 0", "--threads"),
        (2, "inspect kernels.k", "try `explain`"),
        (1, "check absent.k", "absent.k"),
        (1, "run kernels.k nothing 1", "it has abs, axpy, divmod"),
        (1, "dump kernels.k ab --stage ir", "did you mean `abs`?"),
        (1, "run kernels.k abs '[1, [2]]'", "the literal for `x`: it has numbers and lists at one depth"),
        (1, "run kernels.k abs '[1, x]'", "expected a number at `x]`"),
        (1, "run kernels.k abs 2j", "float64"),
        (1, "run kernels.k abs 1 -o y.txt", "y.txt: an output is"),
        (1, "run kernels.k divmod 1 2 -o y.npy -o ./y.npy", "two outputs"),
    ];
    for (status, arguments, words) in cases {
        shell.says(status, &format!("kernelc {arguments}"), words);
    }
    assert_eq!(shell.files(".").len(), 1);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let shell = Shell::new();
    for line in ["dump kernels.k --stage asm", "explain kernels.k", "run kernels.k abs 1"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = shell.command(&format!("kernelc {line}")).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((done.status.code(), &done.stderr[..]), (Some(0), &[][..]));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_unless_no_color_is_set() {
    let shell = Shell::new();
    if shell.has("script --version") {
        let said = |variables: &str| {
            shell.ends(1, &format!("TERM=xterm {variables} script -qec 'kernelc check absent.k' log")).0
        };
        assert!(said("NO_COLOR=").contains("\x1b["));
        assert!(!said("NO_COLOR=1").contains('\x1b'));
    }
}
