/* sample COUNT [FUNCTION...]: the largest error of each function at special values and at COUNT seeded points. */

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

_Static_assert(LDBL_MANT_DIG >= 64, "the reference needs a long double that is wider than double");

enum { BATCH = 4096, SPECIALS = 32 };

/* The real and imaginary parts of both arguments. */
typedef struct {
    double part[2][2];
} Point;

typedef struct {
    double error;
    Point at;
    Wide got, wanted;
} Worst;

static double either_sign(double x) { return random_bits() & 1 ? x : -x; }
static double by_exponent(double low, double high) { return either_sign(exp2(uniform(low, high))); }
static double narrow(const Format *format, double x) { return format == &FLOAT32 ? (float)x : x; }

/* A mixture that reaches every binade, and the places where functions have zeros, poles and cancellation. */
static double random_argument(const Function *function, const Format *format) {
    switch (random_bits() % 8) {
    case 0: return by_exponent(format->min_exponent - format->precision, format->max_exponent - 1e-6);
    case 1: return by_exponent(-format->precision - 4, format->precision + 4);
    case 2: return either_sign(1 + by_exponent(-format->precision, 0));
    case 3: return round(by_exponent(0, format->precision - 2)) * acosl(0);
    case 4: return round(uniform(-80, 80)) / 2 + by_exponent(-format->precision - 20, -2);
    case 5: return uniform(-function->range, function->range);
    case 6: return uniform(-function->range, function->range) / 8;
    default: return uniform(-2, 2);
    }
}

static double special_argument(const Format *format, size_t index) {
    double least = ldexp(1, format->min_exponent - format->precision), normal = ldexp(1, format->min_exponent - 1);
    double last_odd = ldexp(1, format->precision) - 1, most = ldexp(last_odd, format->max_exponent - format->precision);
    double sizes[SPECIALS / 2] = {0,   least, normal - least, normal, 0.5,  1,        1.5, 2,
                                  2.5, 3,     last_odd,       most / 2, most, INFINITY, NAN, last_odd + 1};
    return (index & 1 ? -1 : 1) * sizes[index % SPECIALS / 2];
}

static bool is(const Function *function, const char *name) { return strcmp(function->name, name) == 0; }

/* C recovers infinities in complex arithmetic where NumPy and kernelc do not, so those get finite points only. */
static size_t special_count(const Function *function) {
    if (function->arity == 2) return function->kind == REAL ? SPECIALS * SPECIALS : 0;
    return function->kind == REAL ? SPECIALS : SPECIALS * SPECIALS;
}

static Point make_point(const Function *function, const Format *format, size_t index) {
    Point point = {0};
    int parts = function->kind == REAL ? 1 : 2;
    bool special = index < special_count(function);
    for (int i = 0; i < function->arity * parts; i++, index /= SPECIALS) {
        double value = special ? special_argument(format, index) : random_argument(function, format);
        point.part[i / parts][i % parts] = narrow(format, value);
    }
    double *x = point.part[0], *y = point.part[1];
    if (special) return point;
    if (is(function, "pow") && function->kind == REAL && random_bits() & 1) {
        /* Results of every size, up to just past overflow. */
        y[0] = narrow(format, uniform(-1.2, 1.02) * format->max_exponent / log2(fabs(x[0])));
        if (x[0] < 0) y[0] = round(y[0]);
    } else if (is(function, "pow") && function->kind == COMPLEX) {
        /* The documented domain of the bound, where the reference is good too. */
        for (int i = 0; i < 2; i++) {
            x[i] = narrow(format, by_exponent(-12, 12));
            y[i] = narrow(format, uniform(-4, 4));
        }
    } else if (is(function, "multiply")) {
        /* As in NumPy, a product of parts may overflow. */
        for (int i = 0; i < 2; i++) y[i] = fabs(y[i]) * hypot(x[0], x[1]) < 0x1p126 ? y[i] : 0.25;
    }
    return point;
}

static Wide unsigned_parts(Wide z) { return CMPLXL(fabsl(creall(z)), fabsl(cimagl(z))); }

/* C leaves signs open where a part of the argument, or the angle that it stands for, is unknown. */
static bool has_open_signs(const Function *function, const Point *point) {
    const double *z = point->part[0];
    bool turned = is(function, "sin") || is(function, "cos") || is(function, "tan");
    bool periodic = !is(function, "sqrt") && !is(function, "log");
    return function->kind == COMPLEX && (isnan(z[0]) || isnan(z[1]) || (periodic && isinf(z[turned ? 0 : 1])));
}

static double judge(const Function *function, const Format *format, const Point *point, Wide got, Wide wanted) {
    if (has_open_signs(function, point)) return ulp_error(format, unsigned_parts(got), unsigned_parts(wanted), 0);
    if (function->kind == COMPLEX && function->arity == 2) {
        /* The sign of a zero part depends on the formula here. Adding 0 makes it positive. */
        return ulp_error(format, got + CMPLXL(0, 0), wanted + CMPLXL(0, 0), 0);
    }
    return ulp_error(format, got, wanted, least_scale(function));
}

static void measure_batch(const Function *function, const Format *format, size_t first, size_t count, Worst *worst) {
    static Point points[BATCH];
    static Wide wanted[BATCH];
    static double arguments[2][2 * BATCH], results[2 * BATCH];
    int parts = function->kind == REAL ? 1 : 2;
    for (size_t i = 0; i < count; i++) {
        points[i] = make_point(function, format, first + i);
        double *x = points[i].part[0], *y = points[i].part[1];
        wanted[i] = function->wide(CMPLXL(x[0], x[1]), CMPLXL(y[0], y[1]));
        for (int part = 0; part < parts; part++) {
            store(format, arguments[0], parts * i + part, x[part]);
            store(format, arguments[1], parts * i + part, y[part]);
        }
    }
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        run(function, format, VARIANTS[variant].backend, count, arguments[0], arguments[1], results);
        for (size_t i = 0; i < count; i++) {
            Wide got = function->kind == COMPLEX
                           ? CMPLXL(load(format, results, 2 * i), load(format, results, 2 * i + 1))
                           : load(format, results, i);
            double error = judge(function, format, &points[i], got, wanted[i]);
            if (error > worst[variant].error) worst[variant] = (Worst){error, points[i], got, wanted[i]};
        }
    }
}

/* Prints the function's cells for one format, and says whether they are within its bound. */
static bool measure(const Function *function, const Format *format, size_t count) {
    Worst worst[VARIANT_COUNT] = {0};
    seed_random();
    count += special_count(function);
    for (size_t first = 0; first < count; first += BATCH) {
        measure_batch(function, format, first, count - first < BATCH ? count - first : BATCH, worst);
    }
    bool good = true;
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
        const Worst *w = &worst[variant];
        printf(" %.2f |", ceil(w->error * 100) / 100);
        if (w->error <= function->bound) continue;
        good = false;
        fprintf(stderr, "%s, %s, %s: %.2f ULP at (%.17g%+.17gi, %.17g%+.17gi): %.17Lg%+.17Lgi, not %.20Lg%+.20Lgi\n",
                function->name, format->name, VARIANTS[variant].name, w->error, w->at.part[0][0], w->at.part[0][1],
                w->at.part[1][0], w->at.part[1][1], creall(w->got), cimagl(w->got), creall(w->wanted),
                cimagl(w->wanted));
    }
    return good;
}

int main(int argc, char **argv) {
    char *end = NULL;
    long long count = argc < 2 ? 0 : strtoll(argv[1], &end, 10);
    if (count <= 0 || *end) {
        fputs("usage: sample COUNT [FUNCTION...]\n", stderr);
        return 2;
    }
    puts("| Function | Bound | float32 | float32, baseline | float64 | float64, baseline |\n|---|---|---|---|---|---|");
    bool good = true;
    for (const Function *function = FUNCTIONS; function < FUNCTIONS + FUNCTION_COUNT; function++) {
        if (!is_chosen(function, argc - 2, argv + 2)) continue;
        printf("| %s`%s` | %g |", function->kind == REAL ? "" : "complex ", function->name, function->bound);
        good &= measure(function, &FLOAT32, count);
        good &= measure(function, &FLOAT64, count);
        puts("");
        fflush(stdout);
    }
    return !good;
}
