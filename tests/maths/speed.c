/* speed [FUNCTION...]: each function against a scalar loop over the C library's, on one thread, in cache. */

#define _POSIX_C_SOURCE 199309L

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "measure.h"

enum { COUNT = 4096, ROUNDS = 20000 };

/* The function, and the range of its first argument. The second argument of pow is from -4 to 4. */
#define RACES(X) \
    X(exp, -20, 20, x[i]) X(log, 0.001, 1000, x[i]) X(sin, -10, 10, x[i]) X(cos, -10, 10, x[i]) X(tanh, -4, 4, x[i]) \
    X(erf, -3, 3, x[i]) X(asin, -1, 1, x[i]) X(pow, 0.001, 1000, x[i], y[i])

#define SCALAR_LOOP(name, type, call) \
    static void name(const void *first, const void *second, void *result) { \
        const type *x = first, *y = second; \
        for (int i = 0; i < COUNT; i++) ((type *)result)[i] = call; \
        (void)y; \
    }
#define SCALAR_LOOPS(name, low, high, ...) \
    SCALAR_LOOP(name##_floats, float, name##f(__VA_ARGS__)) SCALAR_LOOP(name##_doubles, double, name(__VA_ARGS__))
RACES(SCALAR_LOOPS)

typedef void ScalarLoop(const void *x, const void *y, void *result);

typedef struct {
    const char *name;
    double low, high;
    ScalarLoop *floats, *doubles;
} Race;

#define RACE(name, low, high, ...) {#name, low, high, name##_floats, name##_doubles},
static const Race ALL_RACES[] = {RACES(RACE)};

enum { BACKEND_COUNT = 3 };
static const kernelrt_backend BACKENDS[BACKEND_COUNT] = {
    KERNELRT_BACKEND_BASELINE, KERNELRT_BACKEND_CRANELIFT, KERNELRT_BACKEND_AUTO,
};

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e9 + now.tv_nsec;
}

static void race(const Race *race, const Function *function, const Format *format) {
    static _Alignas(64) double x[COUNT], y[COUNT], result[COUNT];
    seed_random();
    for (int i = 0; i < COUNT; i++) {
        store(format, x, i, uniform(race->low, race->high));
        store(format, y, i, uniform(-4, 4));
    }
    /* The contenders take turns, so that they meet the same noise. The last is the C library. */
    double best[BACKEND_COUNT + 1];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i <= BACKEND_COUNT; i++) {
            double start = nanoseconds();
            if (i < BACKEND_COUNT) run(function, format, BACKENDS[i], COUNT, x, y, result);
            else (format == &FLOAT32 ? race->floats : race->doubles)(x, y, result);
            double each = (nanoseconds() - start) / COUNT;
            if (round == 0 || each < best[i]) best[i] = each;
        }
    }
    printf("| `%s` | %s | %.2f |", race->name, format->name, best[BACKEND_COUNT]);
    for (int i = 0; i < BACKEND_COUNT; i++) printf(" %.2f (%.1f×) |", best[i], best[BACKEND_COUNT] / best[i]);
    puts("");
}

int main(int argc, char **argv) {
    puts("| Function | Dtype | C library, ns | `baseline` | `cranelift` | `auto` |\n|---|---|---|---|---|---|");
    for (size_t i = 0; i < sizeof ALL_RACES / sizeof *ALL_RACES; i++) {
        const Function *function = find_function(ALL_RACES[i].name);
        if (!is_chosen(function, argc - 1, argv + 1)) continue;
        race(&ALL_RACES[i], function, &FLOAT32);
        race(&ALL_RACES[i], function, &FLOAT64);
    }
    return 0;
}
