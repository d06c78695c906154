//! The maths library as a whole, through the programs in tests/maths. Their reference is glibc's `long double`.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use crate::shell::Shell;

#[test]
fn a_sample_of_each_function_is_within_its_bound() {
    let (table, _) = Shell::new().ends(0, "KERNELC=kernelc \"$REPOSITORY/tests/maths/run\" sample 50000");
    assert!(table.contains("| `exp` |") && table.contains("| complex `angle` |"), "{table}");
}

#[test]
fn no_function_calls_the_c_library() {
    let shell = Shell::new();
    shell.ends(0, "kernelc build \"$REPOSITORY/tests/maths/functions.k\"");
    assert_eq!(shell.run("nm --format=just-symbols --undefined-only build/functions.o"), "");
}
