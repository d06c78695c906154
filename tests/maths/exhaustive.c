/* exhaustive [FUNCTION...]: the largest error of each one-argument function over every float32.
 *
 * The reference is the C library's double function. Calling it 2^32 times is slow, so over a run of consecutive floats
 * it is replaced by a cubic, but only where that agrees with it at five more points to 2^-36, which is 1/4096 ULP. Runs
 * that fail are halved. Functions with a period take large arguments from the addition formulas instead. */

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "measure.h"

enum { BLOCK = 4096, SHORTEST_RUN = 32 };

static float x[BLOCK], got[BLOCK];
static double wanted[BLOCK];

/* Everything past the range of float32 is one value, as in `ulp_error`, or too small to matter. */
static double bounded(double y) {
    return fabs(y) > 0x1p128 ? copysign(0x1p128, y) : fabs(y) < 0x1p-200 ? copysign(0, y) : y;
}

static void call_reference(const Function *function, int first, int count) {
    for (int i = first; i < first + count; i++) wanted[i] = bounded(function->plain(x[i]));
}

static bool interpolate(const Function *function, int first, int count) {
    static const double FITTED[4] = {0, 0.27, 0.74, 1}, CHECKED[5] = {0.06, 0.13, 0.41, 0.56, 0.89};
    double node[4], c[4];
    for (int k = 0; k < 4; k++) {
        int i = first + (int)(FITTED[k] * (count - 1));
        node[k] = i;
        c[k] = bounded(function->plain(x[i]));
    }
    double level = c[0];
    bool flat = true;
    for (int k = 1; k < 4; k++) flat &= isnan(level) ? isnan(c[k]) : memcmp(&level, &c[k], sizeof level) == 0;
    /* Newton's divided differences. */
    for (int order = 1; order < 4; order++) {
        for (int k = 3; k >= order; k--) c[k] = (c[k] - c[k - 1]) / (node[k] - node[k - order]);
    }
    for (int i = first; i < first + count; i++) {
        wanted[i] = flat ? level : c[0] + (i - node[0]) * (c[1] + (i - node[1]) * (c[2] + (i - node[2]) * c[3]));
    }
    double least = fmin(fabs(wanted[first]), fabs(wanted[first + count - 1]));
    if (!flat && !(wanted[first] * wanted[first + count - 1] > 0)) return false;
    for (int k = 0; k < 5; k++) {
        int i = first + (int)(CHECKED[k] * (count - 1));
        double y = bounded(function->plain(x[i]));
        if (isnan(level) ? !isnan(y) : !(fabs(y - wanted[i]) <= 0x1p-36 * least)) return false;
    }
    return true;
}

static void smooth_reference(const Function *function, int first, int count) {
    if (interpolate(function, first, count)) return;
    if (count == SHORTEST_RUN) {
        call_reference(function, first, count);
    } else {
        smooth_reference(function, first, count / 2);
        smooth_reference(function, first + count / 2, count / 2);
    }
}

/* x[i] is x[0] + i step exactly. The sums are good to 2^-50, so only small ones need the library. */
static void circular_reference(const Function *function) {
    static double table_step, step_sin[BLOCK], step_cos[BLOCK];
    double step = (double)x[1] - x[0], first_sin = sin(x[0]), first_cos = cos(x[0]);
    for (int i = 0; step != table_step && i < BLOCK; i++) {
        step_sin[i] = sin(i * step);
        step_cos[i] = cos(i * step);
    }
    table_step = step;
    for (int i = 0; i < BLOCK; i++) {
        double s = first_sin * step_cos[i] + first_cos * step_sin[i];
        double c = first_cos * step_cos[i] - first_sin * step_sin[i];
        if (fabs(s * c) < 0x1p-13) call_reference(function, i, 1);
        else wanted[i] = function->plain == sin ? s : function->plain == cos ? c : s / c;
    }
}

static void fill_reference(const Function *function) {
    double (*f)(double) = function->plain;
    /* A cubic could miss a pole of gamma, or the step from infinity to NaN. */
    bool poles = (f == tgamma || f == lgamma) && x[0] < -0.5 && x[0] > -0x1p23;
    if (poles || isinf(x[0])) call_reference(function, 0, BLOCK);
    else if ((f == sin || f == cos || f == tan) && fabs(x[0]) >= 1) circular_reference(function);
    else smooth_reference(function, 0, BLOCK);
}

enum { LANES = 4 };
typedef float Floats __attribute__((vector_size(4 * LANES)));
typedef double Doubles __attribute__((vector_size(8 * LANES)));
typedef int64_t Bits __attribute__((vector_size(8 * LANES)));

/* Macros, since passing a vector by value has no settled ABI on CPUs that are too narrow for it. */
#define ALL(x) ((Doubles){0} + (x))
#define CHOOSE(mask, a, b) ((Doubles)(((mask) & (Bits)(a)) | (~(mask) & (Bits)(b))))
#define SIZE(x) ((Doubles)((Bits)(x) & INT64_MAX))

/* The largest `ulp_error` in the block. */
static double block_error(double least) {
    Doubles largest = {0};
    Bits wrong = {0};
    for (int i = 0; i < BLOCK; i += LANES) {
        Floats narrow;
        Doubles b;
        memcpy(&narrow, &got[i], sizeof narrow);
        memcpy(&b, &wanted[i], sizeof b);
        Doubles a = __builtin_convertvector(narrow, Doubles), size = SIZE(b);
        wrong |= ((a != a) ^ (b != b)) | ((a == 0) & (b == 0) & ((Bits)a != (Bits)b));
        a = CHOOSE(a == INFINITY, ALL(0x1p128), CHOOSE(a == -INFINITY, ALL(-0x1p128), a));
        size = CHOOSE(size < least, ALL(least), CHOOSE(size > FLT_MAX, ALL(FLT_MAX), size));
        Bits per_ulp = (Bits)ALL(0x1p23) - ((Bits)size & (Bits)ALL(INFINITY)) + (Bits)ALL(1.0);
        Doubles error = SIZE(a - b) * (Doubles)per_ulp;
        largest = CHOOSE(error > largest, error, largest);
    }
    double error = 0;
    for (int lane = 0; lane < LANES; lane++) error = wrong[lane] ? INFINITY : fmax(error, largest[lane]);
    return error;
}

static bool sweep(const Function *function) {
    double worst[VARIANT_COUNT] = {0}, near[VARIANT_COUNT] = {0};
    for (uint64_t first = 0; first < 1ull << 32; first += BLOCK) {
        for (uint32_t i = 0; i < BLOCK; i++) {
            uint32_t bits = first + i;
            memcpy(&x[i], &bits, sizeof bits);
        }
        fill_reference(function);
        for (int variant = 0; variant < VARIANT_COUNT; variant++) {
            run(function, &FLOAT32, VARIANTS[variant].backend, BLOCK, x, NULL, got);
            double error = block_error(fmax(least_scale(function), FLT_MIN));
            if (error <= worst[variant]) continue;
            worst[variant] = error;
            near[variant] = x[0];
        }
    }
    bool good = true;
    printf("| `%s` | %g |", function->name, function->bound);
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        printf(" %.2f |", ceil(worst[variant] * 100) / 100);
        if (worst[variant] <= function->bound) continue;
        good = false;
        fprintf(stderr, "%s, %s: %.2f ULP among the %d floats from %.9g\n", function->name, VARIANTS[variant].name,
                worst[variant], BLOCK, near[variant]);
    }
    puts("");
    fflush(stdout);
    return good;
}

int main(int argc, char **argv) {
    puts("| Function | Bound | float32 | float32, baseline |\n|---|---|---|---|");
    bool good = true;
    for (const Function *function = FUNCTIONS; function < FUNCTIONS + FUNCTION_COUNT; function++) {
        if (is_chosen(function, argc - 1, argv + 1) && function->plain) good &= sweep(function);
    }
    return !good;
}
