#include "measure.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "functions.h"

const Format FLOAT32 = {"float32", FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_EXP, KERNELRT_FLOAT32, KERNELRT_COMPLEX64};
const Format FLOAT64 = {"float64", DBL_MANT_DIG, DBL_MIN_EXP, DBL_MAX_EXP, KERNELRT_FLOAT64, KERNELRT_COMPLEX128};
const Variant VARIANTS[] = {{"auto", KERNELRT_BACKEND_AUTO}, {"baseline", KERNELRT_BACKEND_BASELINE}};

/* Each list has the kernel, the C function, the bound and the range. */
#define UNARY(X) \
    X(exp, exp, 2, 750) X(exp2, exp2, 2, 1080) X(expm1, expm1, 2, 90) X(log, log, 2, 10) X(log2, log2, 2, 10) \
    X(log10, log10, 2, 10) X(log1p, log1p, 2, 10) X(cbrt, cbrt, 2, 10) X(sin, sin, 2, 2e5) X(cos, cos, 2, 2e5) \
    X(tan, tan, 2, 2e6) X(asin, asin, 2, 1) X(acos, acos, 2, 1) X(atan, atan, 2, 10) X(sinh, sinh, 2, 720) \
    X(cosh, cosh, 2, 720) X(tanh, tanh, 2, 25) X(asinh, asinh, 2, 10) X(acosh, acosh, 2, 10) X(atanh, atanh, 2, 1) \
    X(erf, erf, 2, 7) X(erfc, erfc, 8, 30) X(gamma, tgamma, 8, 190) X(lgamma, lgamma, 8, 40)
#define BINARY(X) X(pow, pow, 2, 20) X(atan2, atan2, 2, 10) X(hypot, hypot, 2, 10) X(fmod, fmod, 0, 100)
#define COMPLEX_UNARY(X) \
    X(sqrt, csqrt, 4, 10) X(exp, cexp, 4, 750) X(log, clog, 4, 10) X(sin, csin, 4, 750) X(cos, ccos, 4, 750) \
    X(tan, ctan, 4, 30) X(sinh, csinh, 4, 750) X(cosh, ccosh, 4, 750) X(tanh, ctanh, 4, 30)
#define COMPLEX_BINARY(X) X(multiply, product, 4, 10) X(divide, quotient, 4, 10) X(pow, cpow, 4, 10)
#define COMPLEX_MEASURES(X) X(abs, cabs, 2, 10) X(angle, carg, 2, 10)

#define productl(x, y) ((x) * (y))
#define quotientl(x, y) ((x) / (y))
#define ONE_ARGUMENT(name, c, bound, range) \
    static Wide wide_##c(Wide x, Wide y) { return (void)y, c##l(x); }
#define TWO_ARGUMENTS(name, c, bound, range) \
    static Wide wide_##c(Wide x, Wide y) { return c##l(x, y); }
UNARY(ONE_ARGUMENT)
BINARY(TWO_ARGUMENTS)
COMPLEX_UNARY(ONE_ARGUMENT)
COMPLEX_BINARY(TWO_ARGUMENTS)
COMPLEX_MEASURES(ONE_ARGUMENT)

#define UNARY_ROW(name, c, bound, range) {#name, REAL, 1, bound, range, wide_##c, c},
#define BINARY_ROW(name, c, bound, range) {#name, REAL, 2, bound, range, wide_##c, NULL},
#define COMPLEX_UNARY_ROW(name, c, bound, range) {#name, COMPLEX, 1, bound, range, wide_##c, NULL},
#define COMPLEX_BINARY_ROW(name, c, bound, range) {#name, COMPLEX, 2, bound, range, wide_##c, NULL},
#define MEASURE_ROW(name, c, bound, range) {#name, COMPLEX_TO_REAL, 1, bound, range, wide_##c, NULL},
const Function FUNCTIONS[] = {
    UNARY(UNARY_ROW) BINARY(BINARY_ROW)
    COMPLEX_BINARY(COMPLEX_BINARY_ROW) COMPLEX_UNARY(COMPLEX_UNARY_ROW) COMPLEX_MEASURES(MEASURE_ROW)
};
const size_t FUNCTION_COUNT = sizeof FUNCTIONS / sizeof *FUNCTIONS;

void run(const Function *function, const Format *format, kernelrt_backend backend, size_t count, const void *x,
         const void *y, void *result) {
    kernelrt_dtype input = function->kind == REAL ? format->real : format->pair;
    kernelrt_array args[3] = {kernelrt_vector(input, x, count), kernelrt_vector(input, y, count)};
    args[function->arity] = kernelrt_vector(function->kind == COMPLEX ? format->pair : format->real, result, count);
    kernelrt_options options = kernelrt_default_options();
    options.backend = backend;
    options.threads = 1;
    if (kernelrt_call(&functions__table, function->name, args, function->arity + 1, &options) != KERNELRT_OK) {
        fprintf(stderr, "%s: %s\n", function->name, kernelrt_error());
        exit(1);
    }
}

double least_scale(const Function *function) { return strcmp(function->name, "lgamma") == 0; }

/* An infinity counts as the first power of two past the largest float, so that overflowing early or late is an
 * error of the size that it has. */
static long double bounded(const Format *format, long double x) {
    long double top = ldexpl(1, format->max_exponent);
    return fabsl(x) > top ? copysignl(top, x) : x;
}

static long double part_error(const Format *format, long double got, long double wanted) {
    if (isnan(got) || isnan(wanted)) return isnan(got) && isnan(wanted) ? 0 : INFINITY;
    if (isinf(wanted)) return got == wanted ? 0 : INFINITY;
    if (got == 0 && wanted == 0) return !signbit(got) == !signbit(wanted) ? 0 : INFINITY;
    return bounded(format, got) - bounded(format, wanted);
}

static long double part_size(const Format *format, long double x) { return isfinite(x) ? bounded(format, x) : 0; }

double ulp_error(const Format *format, Wide got, Wide wanted, double least_scale) {
    long double size = hypotl(part_size(format, creall(wanted)), part_size(format, cimagl(wanted)));
    int exponent = ilogbl(fmaxl(fmaxl(size, least_scale), ldexpl(1, format->min_exponent - 1))) + 1;
    long double error = hypotl(part_error(format, creall(got), creall(wanted)),
                               part_error(format, cimagl(got), cimagl(wanted)));
    return ldexpl(error, format->precision - (exponent < format->max_exponent ? exponent : format->max_exponent));
}

const Function *find_function(const char *name) {
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        if (strcmp(FUNCTIONS[i].name, name) == 0) return &FUNCTIONS[i];
    }
    fprintf(stderr, "there is no function named '%s'\n", name);
    exit(2);
}

bool is_chosen(const Function *function, int count, char **names) {
    bool chosen = count == 0;
    for (int i = 0; i < count; i++) chosen |= strcmp(function->name, find_function(names[i])->name) == 0;
    return chosen;
}

void store(const Format *format, void *array, size_t index, double value) {
    if (format == &FLOAT32) ((float *)array)[index] = value;
    else ((double *)array)[index] = value;
}

double load(const Format *format, const void *array, size_t index) {
    return format == &FLOAT32 ? ((const float *)array)[index] : ((const double *)array)[index];
}

static uint64_t state;

void seed_random(void) { state = 1; }

/* SplitMix64. */
uint64_t random_bits(void) {
    uint64_t z = state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

double uniform(double low, double high) { return low + (high - low) * (random_bits() * 0x1p-64L); }
