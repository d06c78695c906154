#define _GNU_SOURCE
#include <assert.h>
#include <fenv.h>
#include <string.h>
#include "k.h"

enum { N = 1 << 20 };
static double x[N], tiny[N];
static float small[N];
static int64_t odd[N];
static struct { double thirds[N], widened[N], converted[N], few[4], total; float number; } expected, found;

static void compute(void) {
    assert(!k_third(kernelrt_f64(x, N), kernelrt_f64(found.thirds, N)));
    assert(!k_third(kernelrt_f32(small, N), kernelrt_f64(found.widened, N)));
    assert(!k_third(kernelrt_i64(odd, N), kernelrt_f64(found.converted, N)));
    assert(!k_third(kernelrt_f64(x, 4), kernelrt_f64(found.few, 4)));
    assert(!k_total(kernelrt_f64(tiny, N), kernelrt_scalar(KERNELRT_FLOAT64, &found.total)));
    assert(!k_same(kernelrt_float(0.7), kernelrt_scalar(KERNELRT_FLOAT32, &found.number)));
    assert(k_same(kernelrt_float(1e300), kernelrt_scalar(KERNELRT_FLOAT32, &found.number)) == KERNELRT_ERROR_TYPE);
}

/* Rounding upwards, with subnormals flushed, and every trap that the CPU has. */
static fenv_t hostile_mode(void) {
    fenv_t mode;
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    fegetenv(&mode);
#ifdef __x86_64__
    mode.__mxcsr |= 0x8040;
#else
    mode.__fpcr |= 1 << 24;
#endif
    fesetenv(&mode);
    fegetenv(&mode);
    return mode;
}

int main(void) {
    for (int i = 0; i < N; i++) {
        x[i] = i % 2 ? 1e-310 : 1, tiny[i] = 0x1p-1070, small[i] = 1e-40f, odd[i] = ((int64_t)1 << 60) + 1;
        expected.thirds[i] = x[i] / 3, expected.widened[i] = small[i] / 3.0, expected.converted[i] = odd[i] / 3.0;
    }
    memcpy(expected.few, expected.thirds, sizeof expected.few);
    expected.total = 0x1p-1070 * N, expected.number = 0.7f;

    /* The pool starts here. */
    fenv_t before = hostile_mode(), after;
    compute();
    fegetenv(&after);
    fesetenv(FE_DFL_ENV);
#ifdef __x86_64__
    assert(before.__mxcsr == after.__mxcsr);
#else
    assert(before.__fpcr == after.__fpcr);
#endif
    assert(!memcmp(&found, &expected, sizeof found));

    memset(&found, 0, sizeof found);
    compute();
    assert(!memcmp(&found, &expected, sizeof found));
}
