//! Compiled kernels under strain, called from C.

use crate::shell::Shell;

const LINK: &str = "cc -O1 -Wall -Werror -pthread main.c -Ibuild build/libk.a build/libkernelrt.a -lm -ldl";

fn built(kernels: &str, program: &str) -> Shell {
    let shell = Shell::new();
    shell.write("k.k", kernels);
    let headers =
        ["assert", "dlfcn", "pthread", "stdio", "stdlib", "sys/mman"].map(|name| format!("#include <{name}.h>\n"));
    shell.write("main.c", headers.concat() + "#include \"k.h\"\n" + program);
    shell.run(&format!("kernelc build k.k --gpu none && {LINK}"));
    shell
}

const MEDIAN: &str = "kernel median(x: ... * N * int32) -> ... * int32:\n    return sort(x)[N // 2]\n";

#[test]
fn many_threads_call_at_once() {
    let program = r#"
enum { THREADS = 16, ROWS = 4000, N = 9 };
static void *work(void *id) {
    int32_t (*x)[N] = malloc(ROWS * sizeof *x), y[ROWS], base = (intptr_t)id;
    for (int i = 0; i < ROWS * N; i++) x[i / N][i % N] = base + i / N + i * 4 % N;
    for (int round = 0; round < 20; round++) {
        size_t shape[] = {round % 2 ? ROWS : 3, N};
        for (int i = 0; i < ROWS; i++) y[i] = -1;
        assert(!k_median(kernelrt_dense(KERNELRT_INT32, x, 2, shape), kernelrt_i32(y, shape[0])));
        for (int i = 0; i < shape[0]; i++) assert(y[i] == base + i + N / 2);
    }
    return NULL;
}
int main(void) {
    pthread_t threads[THREADS];
    for (intptr_t i = 0; i < THREADS; i++) assert(!pthread_create(threads + i, NULL, work, (void *)(i * 10000)));
    for (int i = 0; i < THREADS; i++) assert(!pthread_join(threads[i], NULL));
}
"#;
    built(MEDIAN, program).run("KERNELRT_THREADS=4 ./a.out");
}

#[test]
fn a_call_without_enough_memory_fails_and_the_next_one_works() {
    let program = r#"
int main(void) {
    int32_t x = 7, y;
    size_t shape[] = {1 << 30};
    ptrdiff_t strides[] = {0};
    kernelrt_array out = kernelrt_scalar(KERNELRT_INT32, &y);
    assert(k_median(kernelrt_strided(KERNELRT_INT32, &x, 1, shape, strides), out) == KERNELRT_ERROR_MEMORY);
    puts(kernelrt_error());
    assert(!k_median(kernelrt_i32(&x, 1), out) && y == 7);
}
"#;
    let printed = built(MEDIAN, program).run("ulimit -v 1000000 && ./a.out");
    assert!(printed.starts_with("k.k:") && printed.contains("memory"), "{printed}");
}

/// Untouched pages of zeros cost no memory, and the one output is a few pages mapped over and over.
#[cfg(target_os = "linux")]
#[test]
fn an_array_has_more_than_two_to_the_31_elements() {
    let kernels = "
kernel find(x: N * uint8) -> (int64, uint64):
    return argmax(x), sum(x)

kernel bump(x: ... * uint8) -> ... * uint8:
    return x + 1
";
    let program = r#"
#include <unistd.h>
int main(void) {
    const size_t PIECE = 1 << 21, WHOLE = (size_t)1 << 31, N = WHOLE + 1001;
    uint8_t *x = mmap(NULL, N, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    uint8_t *y = mmap(NULL, N, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int file = fileno(tmpfile());
    assert(x != MAP_FAILED && y != MAP_FAILED && !ftruncate(file, PIECE));
    for (size_t at = 0; at < WHOLE; at += PIECE)
        assert(mmap(y + at, PIECE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file, 0) == y + at);
    x[N - 2] = 200, x[N - 1] = 100;
    int64_t at, total;
    assert(!k_find(kernelrt_u8(x, N), kernelrt_scalar(KERNELRT_INT64, &at), kernelrt_scalar(KERNELRT_UINT64, &total)));
    assert(!k_bump(kernelrt_u8(x, N), kernelrt_u8(y, N)));
    printf("%lld %lld %d %d %d", (long long)at, (long long)total, y[0], y[N - 2], y[N - 1]);
}
"#;
    assert_eq!(built(kernels, program).run("./a.out"), "2147484647 300 1 201 101");
}

#[test]
fn a_library_is_loaded_at_run_time() {
    let program = r#"
int main(int argc, char **argv) {
    int32_t x[] = {5, 9, 1}, y;
    kernelrt_array args[] = {kernelrt_i32(x, 3), kernelrt_scalar(KERNELRT_INT32, &y)};
    void *library = dlopen(argv[1], RTLD_NOW);
    assert(library && !kernelrt_call(dlsym(library, "late__table"), "median", args, 2, NULL));
    printf("%d", (int)y);
    return dlclose(library);
}
"#;
    let run = format!("kernelc build k.k --name late && ./a.out build/liblate{}", std::env::consts::DLL_SUFFIX);
    assert_eq!(built(MEDIAN, program).run(&run), "5");
}

/// Workers that outlived their code would crash, or be counted.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[test]
fn unloading_the_runtime_ends_its_threads() {
    let program = r#"
#include <unistd.h>
static int threads(void) {
    int count = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &count);
    fclose(status);
    return count;
}
int main(void) {
    static int32_t x[1 << 16][9], y[1 << 16];
    size_t shape[] = {1 << 16, 9};
    kernelrt_array args[] = {kernelrt_dense(KERNELRT_INT32, x, 2, shape), kernelrt_i32(y, shape[0])};
    alarm(120);
    for (int round = 0; round < 3; round++) {
        void *plugin = dlopen("./plugin.so", RTLD_NOW);
        __typeof__(kernelrt_call) *call = dlsym(plugin, "kernelrt_call");
        assert(!call(&k__table, "median", args, 2, NULL) && threads() == 3);
        assert(!dlclose(plugin) && !dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD));
        /* Linux counts a thread for a moment after it is joined. */
        while (threads() > 1) usleep(1000);
    }
}
"#;
    let plugin = "cc -shared -u kernelrt_call build/libkernelrt.a -lm -o plugin.so";
    built(MEDIAN, program).run(&format!("{plugin} && KERNELRT_THREADS=3 ./a.out"));
}
