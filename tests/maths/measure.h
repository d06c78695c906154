/* The functions under test, their references in the C library, and how to call and judge them. */
#ifndef MEASURE_H
#define MEASURE_H

#include <complex.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernelrt.h"

typedef long double complex Wide;

/* The shape of a function: what it takes, and what it gives. */
typedef enum { REAL, COMPLEX, COMPLEX_TO_REAL } Kind;

typedef struct {
    const char *name;
    Kind kind;
    int arity;
    double bound;             /* In ULP. */
    double range;             /* Many of the sampled arguments are at most this large. */
    Wide (*wide)(Wide, Wide); /* The reference for samples. */
    double (*plain)(double);  /* The reference for every float32, if it takes one real argument. */
} Function;

extern const Function FUNCTIONS[];
extern const size_t FUNCTION_COUNT;

typedef struct {
    const char *name;
    int precision, min_exponent, max_exponent; /* As in <float.h>. */
    kernelrt_dtype real, pair;
} Format;

extern const Format FLOAT32, FLOAT64;

typedef struct {
    const char *name;
    kernelrt_backend backend;
} Variant;

/* The best code for this CPU, and the code for the oldest, which on x86-64 has no FMA. */
enum { VARIANT_COUNT = 2 };
extern const Variant VARIANTS[VARIANT_COUNT];

/* Runs the function's kernel on one thread, or exits with the runtime's message. */
void run(const Function *function, const Format *format, kernelrt_backend backend, size_t count, const void *x,
         const void *y, void *result);

/* Errors are measured in units in the last place of this at least. Near its zeros, lgamma's error is absolute. */
double least_scale(const Function *function);

/* The distance in ULP, normwise if complex. It is infinite if NaN, an infinity or the sign of a zero is wrong. */
double ulp_error(const Format *format, Wide got, Wide wanted, double least_scale);

/* The first function of that name. Exits if there is none. */
const Function *find_function(const char *name);

/* Whether the function is among the names, or there are none. */
bool is_chosen(const Function *function, int count, char **names);

/* Elements of an array of floats or doubles. */
void store(const Format *format, void *array, size_t index, double value);
double load(const Format *format, const void *array, size_t index);

/* The same numbers after each seeding, on every platform. */
void seed_random(void);
uint64_t random_bits(void);
double uniform(double low, double high);

#endif
