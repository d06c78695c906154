//! `kernelc run` and `inspect` on data files, and the C API for them.

use kernelrt::{Axis, Bitmap, Extent, View};
use kernelrt_io::{Appender, AtomicFile, Location};

use crate::shell::{Shell, archive};

const KERNELS: &str = "
kernel add(a: ... * uint8, b: ... * uint8) -> ... * uint8:
    assert a != 255, \"saturated\"
    return a + b

kernel same(a: Dims... * uint8, b: Dims... * uint8) -> Dims... * bool:
    return a == b

kernel total(x: ... * N * uint8) -> ... * uint64:
    return sum(x)

kernel bump(x: inout ... * uint8, by: ... * uint8):
    x[...] = x + by

kernel forever(x: ... * uint8) -> ... * uint8:
    while x != 1:
        x += 2
    return x
";

/// More than one piece of a run.
const LARGE: usize = 3 << 21;

fn shell() -> Shell {
    let shell = Shell::new();
    shell.write("k.k", KERNELS);
    shell
}

fn save(shell: &Shell, name: &str, view: View) {
    Location::parse(shell.path(name)).save(view).unwrap();
}

fn save_batches(shell: &Shell, name: &str, view: View, ends: &[usize]) {
    let array = kernelrt_io::Array::from(view.to_array().unwrap());
    let mut appender = Appender::create(&Location::parse(shell.path(name)), None).unwrap();
    for (start, &end) in [0].into_iter().chain(ends.iter().copied()).zip(ends) {
        appender.append(array.rows(start..end).view()).unwrap();
    }
    AtomicFile::commit([appender.finish().unwrap()]).unwrap();
}

fn load(shell: &Shell, name: &str) -> Vec<u8> {
    Location::parse(shell.path(name)).load().unwrap().view().to_array().unwrap().as_bytes().to_vec()
}

#[test]
fn a_large_call_runs_in_pieces_into_every_format() {
    let shell = shell();
    let x = Vec::from_iter((0..LARGE).map(|n| (n % 199) as u8));
    save(&shell, "x.npy", View::new(&x, &[LARGE / 3, 3]).unwrap());
    save(&shell, "row.npy", View::new(&[1u8, 2, 3], &[1, 3]).unwrap());
    let expected = Vec::from_iter(x.iter().zip([1, 2, 3].repeat(LARGE / 3)).map(|(a, b)| a + b));
    for (kernel, output) in
        [("add", "y.safetensors"), ("add", "y.arrow"), ("bump", "z.npy"), ("bump", "z.arrow"), ("add", "x.npy")]
    {
        shell.run(&format!("kernelc run k.k {kernel} x.npy row.npy -o {output}"));
        assert!(load(&shell, output) == expected, "{output}");
    }
    assert_eq!(Location::parse(shell.path("y.arrow")).load_batches().unwrap().len(), 2);
    assert_eq!(shell.run("kernelc inspect y.arrow"), "result  2097152 * 3 * uint8");
}

#[test]
fn batches_that_do_not_line_up_mean_what_their_columns_do() {
    let shell = shell();
    let validity = Some(Bitmap { bytes: &[0b1_1011], offset: 0 });
    let offsets = Extent::Offsets64(&[0, 2, 3, 3, 3, 6]).into();
    let (values, axes) = ([1u8, 2, 3, 4, 5, 6], [Axis { extent: Extent::Fixed(5), validity }, offsets]);
    let rows = View::from(&values).with_axes(&axes).unwrap();
    save_batches(&shell, "a.arrow", rows, &[2, 2, 5]);
    save_batches(&shell, "b.arrow", rows, &[1, 4, 5]);
    save_batches(&shell, "column.arrow", View::new(&[10u8, 20, 30, 40, 50], &[5, 1]).unwrap(), &[3, 5]);
    save_batches(&shell, "flat.arrow", View::from(&values), &[1, 2, 3, 4, 5, 6]);
    let run = |arguments: &str| shell.run(&format!("kernelc run k.k {arguments}")).replace("\n", "");
    assert_eq!(run("add a.arrow b.arrow"), "[[2, 4], [6], null, [], [8, 10, 12]]");
    run("add a.arrow column.arrow -o sums.arrow");
    assert_eq!(run("total sums.arrow"), "[23, 23, null, 0, 165]");
    assert_eq!(run("bump a.arrow 1"), "[[2, 3], [4], null, [], [5, 6, 7]]");
    assert_eq!(run("total flat.arrow"), "21");
    run("add flat.arrow 1 -o dense.npy");
    assert_eq!(load(&shell, "dense.npy"), [2, 3, 4, 5, 6, 7]);
    // Each piece has one row, as the second input does, but the whole has six.
    shell.says(1, "kernelc run k.k same flat.arrow '[1]'", "Dims");
    shell.says(1, "kernelc run k.k total a.arrow -o totals.npy", "totals.npy: the array has missing values");
}

#[test]
fn an_output_survives_a_late_fault_and_a_full_disk() {
    let shell = shell();
    let mut x = vec![0u8; LARGE];
    save(&shell, "good.npy", View::from(&x));
    x[LARGE - 1] = 255;
    save(&shell, "bad.npy", View::from(&x));
    for output in ["y.npy", "y.arrow"] {
        shell.write(output, "earlier");
        let before = shell.files(".");
        shell.says(1, &format!("kernelc run k.k add bad.npy 1 -o {output}"), "saturated");
        // A limit on a file's size fails the same calls that a full disk does.
        let limited = format!("trap '' XFSZ; ulimit -f 64; kernelc run k.k add good.npy 1 -o {output}");
        shell.says(1, &limited, &format!("{output}: cannot write"));
        assert!(shell.files(".") == before);
    }
}

#[test]
fn a_file_is_updated_in_place_only_where_no_other_array_is_lost() {
    let shell = shell();
    for file in ["m.safetensors", "t.arrow"] {
        save(&shell, &format!("{file}:weight"), View::from(&[1u8, 2]));
        shell
            .run(&format!("kernelc run k.k add {file} 1 -o ./{file} && kernelc run k.k add {file}:weight 1 -o {file}"));
        shell.says(1, &format!("kernelc run k.k add '[0]' 1 -o {file}"), "`weight` would be lost");
        assert_eq!(load(&shell, &format!("{file}:weight")), [3, 4]);
    }
    let tensor = r#"{"dtype":"U8","shape":[1],"data_offsets":[0,1]}"#;
    let header = format!(r#"{{"weight":{tensor},"bias":{tensor}}}"#);
    shell.write("m.safetensors", [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &[5]].concat());
    let before = shell.files(".");
    shell.says(1, "kernelc run k.k add m.safetensors:weight 1 -o m.safetensors", "`weight` and 1 more would be lost");
    assert!(shell.files(".") == before);
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn a_file_that_cannot_be_synced_replaces_nothing() {
    let shell = shell();
    shell.write("failing.c", "#include <errno.h>\nint fsync(int file) { errno = EIO; return -1; }\n");
    shell.run("cc -shared -fPIC failing.c -o failing.so && kernelc run k.k add 1 1 -o y.npy");
    shell.run("kernelc build kernels.k --gpu none");
    let before = [shell.files("."), shell.files("build")];
    for command in ["run k.k add 2 2 -o y.npy", "build k.k --name kernels --gpu none"] {
        shell.says(1, &format!("LD_PRELOAD=$PWD/failing.so kernelc {command}"), "cannot write: Input/output error");
    }
    assert!([shell.files("."), shell.files("build")] == before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_leaves_nothing() {
    let shell = shell();
    shell.write("y.npy", "earlier");
    let before = shell.files(".");
    let mut child = shell.command("exec kernelc run k.k forever '[0]' -o y.npy").spawn().unwrap();
    let (maps, folder) = (format!("/proc/{}/maps", child.id()), shell.path("").canonicalize().unwrap());
    while !std::fs::read_to_string(&maps).unwrap().contains(folder.to_str().unwrap()) {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(shell.files(".") == before);
}

#[cfg(target_os = "linux")]
#[test]
fn the_c_api_reads_and_writes_every_kind_of_place() {
    let shell = Shell::new();
    let sources = "\"$REPOSITORY/compiler/tests/cli/data.c\" -Ibuild -I\"$REPOSITORY/runtime/io/include\"";
    let libraries = format!("build/libkernels.a '{}' -lm", archive("io_archive"));
    shell.run(&format!("kernelc build kernels.k && cc -std=c99 -Wall -Wextra -Werror -pedantic {sources} {libraries}"));
    shell.run(&format!("./a.out kernelc-test-{}", std::process::id()));
    assert_eq!(shell.run("kernelc run kernels.k abs sliced.arrow"), "[[3.0, 4.0],\n [null, 6.0]]");
}

#[cfg(target_os = "linux")]
#[test]
fn pyarrow_gives_and_takes_columns_through_the_c_interface() {
    let shell = Shell::new();
    if shell.has("$PYTHON -c 'import numpy, pyarrow'") {
        shell.run(&format!(
            "cc -shared -u kernelrt_from_arrow -u kernelrt_to_arrow '{}' -lm -o io.so",
            archive("io_archive")
        ));
        shell.run("$PYTHON \"$REPOSITORY/compiler/tests/cli/arrow.py\" ./io.so");
    }
}
