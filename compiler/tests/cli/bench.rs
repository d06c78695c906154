//! `kernelc bench`: what it runs and how its columns relate, never how fast it is.

use kernelrt::abi::Variant;

use crate::shell::Shell;

/// The call's shapes, and its counts.
fn heading(shell: &Shell, arguments: &str) -> String {
    shell.run(&format!("kernelc bench {arguments}")).split_once("\n\n").unwrap().0.into()
}

#[test]
fn each_back_end_has_a_row_and_so_has_a_copy() {
    let shell = Shell::new();
    shell.run("kernelc build kernels.k");
    let backends = Variant::ALL.into_iter().zip(["baseline", "cranelift", "avx2", "avx512"]);
    let expected = backends.filter(|(variant, _)| variant.is_supported()).map(|(_, name)| name).chain(["copy"]);
    for library in ["kernels.k", "build"] {
        let printed = shell.run(&format!("kernelc bench {library} abs"));
        assert!(
            printed.starts_with("abs(16384 * float64) -> 16384 * float64\n16384 elements, 262144 bytes, 1 thread\n")
        );
        let rows = Vec::from_iter(
            printed.lines().skip(4).take_while(|row| !row.is_empty()).map(|row| Vec::from_iter(row.split_whitespace())),
        );
        assert!(rows.iter().map(|row| row[0]).eq(expected.clone()), "{printed}");
        for row in rows {
            let [call, element, rate] = [1, 2, 3].map(|column| row[column].parse::<f64>().unwrap());
            let rate_of = |nanoseconds: f64| 262144.0 / nanoseconds;
            assert!((call / 16384.0 - element).abs() < 0.001, "{printed}");
            assert!((rate_of(call + 0.5) - 0.005..=rate_of(call - 0.5) + 0.005).contains(&rate), "{printed}");
        }
    }
}

#[test]
fn operations_are_counted_as_the_call_does_them() {
    let shell = Shell::new();
    let source = "
kernel product(a: M * K * float32, b: K * N * float32) -> M * N * float32:
    return a @ b

kernel halvings(x: inout N * float64):
    while x[0] > 1:
        x[0] = sqrt(x[0]) * 2 - 3
";
    shell.write("k.k", source);
    let counts = |arguments: &str| {
        let printed = shell.run(&format!("kernelc bench {arguments} --backend baseline"));
        let [_, _, table, verdict] = printed.split("\n\n").collect::<Vec<_>>()[..] else { panic!("{printed}") };
        let rows = Vec::from_iter(table.lines().skip(1).map(|row| Vec::from_iter(row.split_whitespace())));
        for row in &rows {
            let [rate, peak, share] = [2, 3, 4].map(|n| row[n].trim_end_matches('%').parse::<f64>().unwrap());
            assert!((100.0 * rate / peak - share).abs() < 0.5 + (0.5 + share) / peak, "{printed}");
        }
        assert!(rows.iter().any(|row| verdict.to_lowercase().contains(row[0])), "{printed}");
        Vec::from_iter(rows.iter().map(|row| row[..2].join(" ")))
    };
    let sizes = "--size M=30 --size K=5 --size N=40";
    assert_eq!(counts(&format!("k.k product {sizes}")), ["operations 12000", "bytes 6200"]);
    // From 25 to 7, 2.3 and 0.03: four tests, and three products, differences and roots.
    assert_eq!(counts("k.k halvings [25]"), ["operations 10", "divisions 3", "bytes 16"]);
    shell.run("kernelc build k.k --gpu none");
    assert_eq!(counts(&format!("build product {sizes}")), ["bytes 6200"]);
}

#[test]
fn random_arrays_suit_the_options_and_the_given_inputs() {
    let shell = Shell::new();
    shell.run("cp \"$REPOSITORY\"/examples/*.k . && kernelc run kernels.k abs '[[1, 2, 3], [4, 5, 6]]' -o x.npy");
    let cases = [
        (
            "kernels.k axpy -2 _ _ --dtype float64 --outer 5 --threads 2",
            "axpy(int64, 5 * float64, 5 * float64) -> 5 * float64\n5 elements, 128 bytes, 2 threads",
        ),
        (
            "layer_norm.k layer_norm x.npy _ _",
            "layer_norm(2 * 3 * float64, 3 * float64, 3 * float64) -> 2 * 3 * float64\n6 elements, 144 bytes, 1 thread",
        ),
        (
            "biquad.k biquad --size N=8192",
            "biquad(2 * 8192 * float32, 3 * float32, 2 * float32, 2 * 2 * float32) -> 2 * 8192 * float32\n\
             16384 elements, 131124 bytes, 1 thread",
        ),
        (
            "kernels.k abs '[[1.5], [2, 3]]'",
            "abs(2 * var * float64) -> 2 * var * float64\n3 elements, 48 bytes, 1 thread",
        ),
    ];
    cases.into_iter().for_each(|(arguments, expected)| assert_eq!(heading(&shell, arguments), expected));
}

#[test]
fn mistakes_are_named() {
    let shell = Shell::new();
    let cases = [
        (2, "axpy _", "takes 3 inputs, not 1"),
        (2, "abs --size N=3", "`abs` has no dimension named `N`"),
        (2, "abs 1 --outer 3", "no input is random"),
        (2, "axpy 1 '[[1], []]' _", "cannot match ragged"),
        (2, "abs --dtype float", "a dtype is one of bool,"),
        (1, "abs --dtype int8", "... * float64 -> ... * float64"),
        (1, "abs '[]'", "nothing to time"),
        (1, "abs --outer 1000000000000000", "allocate"),
        (1, "divmod _ 0", "division by zero"),
    ];
    for (status, arguments, words) in cases {
        shell.says(status, &format!("kernelc bench kernels.k {arguments}"), words);
    }
}
