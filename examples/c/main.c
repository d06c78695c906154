/* From the folder above:
 *
 *     kernelc build kernels.k
 *     cc c/main.c -Ibuild build/libkernels.a build/libkernelrt.a -lm && ./a.out
 */
#include <stdio.h>

#include "kernels.h"

static int fail(void) {
    fprintf(stderr, "%s\n", kernelrt_error());
    return 1;
}

int main(void) {
    /* A kernel takes its parameters, then its results. */
    double x[] = {-1, 2, -3}, y[3];
    if (kernels_abs(kernelrt_f64(x, 3), kernelrt_f64(y, 3)) != KERNELRT_OK) return fail();
    printf("abs: %g %g %g\n", y[0], y[1], y[2]);

    /* A number and a row broadcast over a matrix, and the call allocates the result. */
    float matrix[2][3] = {{1, 2, 3}, {4, 5, 6}}, row[] = {10, 20, 30};
    size_t shape[] = {2, 3};
    kernelrt_array rows = kernelrt_dense(KERNELRT_FLOAT32, matrix, 2, shape), sum;
    if (kernels_axpy(kernelrt_float(0.5), rows, kernelrt_f32(row, 3), kernelrt_new(&sum)) != KERNELRT_OK) return fail();
    printf("axpy: %zu x %zu, ending in %g\n", sum.shape[0], sum.shape[1], ((float *)sum.data)[5]);
    kernelrt_free(&sum);

    /* A failure is a status and a message. */
    int32_t a[] = {7, -7}, b[] = {2, 0}, quotient[2], remainder[2];
    kernelrt_status status =
        kernels_divmod(kernelrt_i32(a, 2), kernelrt_i32(b, 2), kernelrt_i32(quotient, 2), kernelrt_i32(remainder, 2));
    if (status == KERNELRT_ERROR_ASSERTION) printf("divmod: %s\n", kernelrt_error());
    return 0;
}
