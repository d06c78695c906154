// Fits a model by gradient descent with momentum.
//
//     kernelc build decay.k && cc main.c -Ibuild build/libdecay.a build/libkernelrt.a -lm && ./a.out

#include <stdio.h>

#include "decay.h"

enum { POINTS = 200, STEPS = 2000 };

static int fail(void) {
    fprintf(stderr, "%s\n", kernelrt_error());
    return 1;
}

int main(void) {
    const double truth[] = {2.5, 1.3, 0.5};
    double t[POINTS], y[POINTS], p[] = {1, 1, 0}, gradient[3], velocity[3] = {0};
    for (int i = 0; i < POINTS; i++) t[i] = 4.0 * i / POINTS;
    kernelrt_array times = kernelrt_f64(t, POINTS), measured = kernelrt_f64(y, POINTS);
    if (decay_predict(kernelrt_f64(truth, 3), times, measured)) return fail();

    for (int step = 0; step < STEPS; step++) {
        // With a cotangent of 1, this gives the gradient of `misfit` by `p`.
        if (decay_misfit_vjp(kernelrt_f64(p, 3), times, measured, kernelrt_float(1), kernelrt_f64(gradient, 3)))
            return fail();
        for (int k = 0; k < 3; k++) {
            velocity[k] = 0.9 * velocity[k] - 0.1 * gradient[k];
            p[k] += velocity[k];
        }
    }
    printf("y = %.3f exp(-%.3f t) + %.3f\n", p[0], p[1], p[2]);
    return 0;
}
