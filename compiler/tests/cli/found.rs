//! Results of sizes that only the body knows, from the command and from C.

use crate::shell::Shell;

const SOURCE: &str = "
kernel positive(x: ... * N * int32) -> ... * var * int32:
    return x[x > 0]

kernel crop(x: ... * N * K * int32, rows: ... * int32, columns: ... * int32) -> (... * M * P * int32, ... * int32):
    return x[:rows, :columns], rows

kernel both_signs(x: ... * N * int32) -> ... * 2 * M * int32:
    return stack((x[x > 0], -x[x > 0]))

kernel draw(count: inout ... * int32) -> ... * M * int64:
    count += 1
    print(count)
    return arange(count)

kernel fill(x: int32) -> M * int32:
    return x
";

const PROGRAM: &str = r#"
#include <stdio.h>
#include "k.h"
int main(void) {
    int32_t x[] = {1, -2, 3, -4, -5, 6};
    size_t shape[] = {2, 3};
    kernelrt_array flat, rows, planned;
    kernelrt_array args[] = {kernelrt_i32(x, 4), kernelrt_new(&planned)};
    if (k_positive(kernelrt_i32(x, 6), kernelrt_new(&flat))) return 1;
    if (k_positive(kernelrt_dense(KERNELRT_INT32, x, 2, shape), kernelrt_new(&rows))) return 1;
    if (kernelrt_result_shapes(&k__table, "positive", args, 2, NULL) || kernelrt_kernel_name(&k__table, 5)) return 1;
    const int32_t *offsets = rows.axes[1].offsets32, *values = rows.data;
    printf("%zu %zu %d %d %d", flat.shape[0], planned.shape[0], offsets[1], offsets[2], values[2]);
}
"#;

#[test]
fn the_body_gives_a_size() {
    let shell = Shell::new();
    shell.write("k.k", SOURCE);
    for backend in ["auto", "interp"] {
        let run =
            |call: &str| shell.run(&format!("kernelc run k.k {call} --backend {backend}")).replace([' ', '\n'], "");
        assert_eq!(run("positive '[1, -2, 3]'"), "[1,3]");
        assert_eq!(run("positive '[[[1, -2, 3]], [[-1, 0, 0]]]'"), "[[[1,3]],[[]]]");
        assert_eq!(run("positive '[[1, -2], null, [], [-3, 4, 5]]'"), "[[1],null,[],[4,5]]");
        assert_eq!(run("crop '[[1, 2], [3, 4]]' '[2, 0, 1]' '[1, 2, 2]'"), "[[[1],[3]],[],[[1,2]]][2,0,1]");
        assert_eq!(run("both_signs '[[1, 2], [0, 3]]'"), "[[[1,2],[-1,-2]],[[3],[-3]]]");
        assert_eq!(run("draw '[1, 2]'"), "23[[0,1],[0,1,2]][2,3]");
    }
    assert_eq!(shell.run("kernelc run k.k positive '[1, -2, 3]' -o p.npy && kernelc run k.k positive p.npy"), "[1, 3]");
    assert_eq!(shell.run("kernelc run k.k fill 7 --size M=2"), "[7, 7]");
    shell.says(1, "kernelc run k.k fill 7", "M appears only in results, so give its size");

    shell.write("main.c", PROGRAM);
    shell.run("kernelc build k.k --gpu none 2> warnings");
    assert_eq!(shell.run("cc main.c -Ibuild build/k.o build/libkernelrt.a -lm && ./a.out"), "3 2 2 3 6");
    if shell.has("kernelc devices | grep '^GPU 0'") {
        shell.says(1, "kernelc run k.k positive '[1, -2]' --backend gpu", "only a CPU can work it out");
    }
}
