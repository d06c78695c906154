/* The runtime for kernels that kernelc compiles. It is C99 and C++11.
 *
 *     double x[] = {-1, 2, -3}, y[3];
 *     if (kernels_abs(kernelrt_f64(x, 3), kernelrt_f64(y, 3)) != KERNELRT_OK) puts(kernelrt_error());
 *
 * Every function may be called from any thread, and none unwinds or aborts. Structs begin with their size and only
 * grow at the end: make them with the functions here, which set it. */
#ifndef KERNELRT_H
#define KERNELRT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Errors ---- */

typedef enum kernelrt_status {
    KERNELRT_OK = 0,
    KERNELRT_ERROR_TABLE = 1,     /* The dispatch table is damaged, or newer than this runtime. */
    KERNELRT_ERROR_NOT_FOUND = 2, /* No kernel has that name. */
    KERNELRT_ERROR_ARGUMENT = 3,  /* An argument or option is malformed, missing, or read-only where it is written. */
    KERNELRT_ERROR_TYPE = 4,      /* No loop takes these dtypes. */
    KERNELRT_ERROR_SHAPE = 5,     /* Ranks or sizes disagree. */
    KERNELRT_ERROR_OVERLAP = 6,   /* An output overlaps itself or another, or an inout overlaps any argument. */
    KERNELRT_ERROR_BACKEND = 7,   /* The back end that was asked for cannot run. */
    KERNELRT_ERROR_MEMORY = 8,
    KERNELRT_ERROR_ASSERTION = 9, /* An assert in the kernel failed. */
    KERNELRT_ERROR_INDEX = 10,    /* An index was out of bounds. */
    KERNELRT_ERROR_VALUE = 11,    /* An operation is undefined for a value, or an element of a core is missing. */
    KERNELRT_ERROR_OVERFLOW = 12, /* An integer or a size does not fit its type. */
    KERNELRT_ERROR_IO = 13        /* An array could not be read or written, by a function of kernelrt_io.h. */
} kernelrt_status;

/* The message of this thread's latest failure, valid until its next. One from a kernel's body starts with
 * FILE:LINE:COLUMN. */
const char *kernelrt_error(void);

/* ---- Arrays ---- */

typedef enum kernelrt_dtype {
    KERNELRT_BOOL = 0,
    KERNELRT_INT8 = 1,
    KERNELRT_UINT8 = 2,
    KERNELRT_INT16 = 3,
    KERNELRT_UINT16 = 4,
    KERNELRT_INT32 = 5,
    KERNELRT_UINT32 = 6,
    KERNELRT_INT64 = 7,
    KERNELRT_UINT64 = 8,
    KERNELRT_FLOAT16 = 9,
    KERNELRT_BFLOAT16 = 10,
    KERNELRT_FLOAT32 = 11,
    KERNELRT_FLOAT64 = 12,
    KERNELRT_COMPLEX64 = 13,
    KERNELRT_COMPLEX128 = 14
} kernelrt_dtype;

enum {
    KERNELRT_READ_ONLY = 1, /* Passing it as a result or an inout is an error. */
    KERNELRT_LITERAL = 2,   /* Its elements match any dtype that holds them, as Python's numbers do. */
    KERNELRT_NUMBER = 4,    /* It is the literal in `number`. */
    KERNELRT_NEW = 8,       /* It is a result to allocate, and `data` is the kernelrt_array that receives it. */
    KERNELRT_ON_GPU = 16    /* A function of kernelrt_gpu.h made it, and `data` is a handle. */
};

/* One dimension of an array with ragged or missing data, in Arrow's layout. Its items are the rows of the next axis,
 * or the values if it is the last. */
typedef struct kernelrt_axis {
    size_t size;
    size_t length;            /* Without offsets, the items in each row. With them, the number of rows. */
    const int32_t *offsets32; /* Row i has the items from offsets[i] to offsets[i + 1]. At most one is set. */
    const int64_t *offsets64;
    const uint8_t *validity; /* Item i is present if bit validity_offset + i is set, LSB first. NULL: all are. */
    size_t validity_offset;
} kernelrt_axis;

/* Describes an argument. It borrows all that it points to, unless `owner` is set. */
typedef struct kernelrt_array {
    size_t size;
    void *data;     /* Element (0, 0, ...), at any alignment. */
    uint32_t dtype; /* A kernelrt_dtype. */
    uint32_t flags;
    size_t rank;
    const size_t *shape;       /* May be NULL for rank 0, and for rank 1, whose size is then `length`. */
    const ptrdiff_t *strides;  /* In bytes, of any sign. NULL: C order. */
    size_t length;             /* The runtime sets it to the number of elements. */
    const kernelrt_axis *axes; /* If there are any, the fields above describe the vector of values. */
    size_t axis_count;
    void *owner; /* What kernelrt_free releases. */
    union {
        double f[2];
        int64_t i;
        uint64_t u;
    } number;
} kernelrt_array;

/* These functions do not read `data`, so GCC should not warn when it is an output that has no values yet. */
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__)
#define KERNELRT_UNREAD(argument) __attribute__((access(none, argument)))
#else
#define KERNELRT_UNREAD(argument)
#endif

/* Any array. `shape` and `strides` must outlive it. */
KERNELRT_UNREAD(2)
static inline kernelrt_array kernelrt_strided(kernelrt_dtype dtype, const void *data, size_t rank, const size_t *shape,
                                              const ptrdiff_t *strides) {
    kernelrt_array array = {
        sizeof array, (void *)(uintptr_t)data, (uint32_t)dtype, 0, rank, shape, strides, 0, NULL, 0, NULL, {{0, 0}}};
    return array;
}

/* An array in C order. `shape` must outlive it. */
KERNELRT_UNREAD(2)
static inline kernelrt_array kernelrt_dense(kernelrt_dtype dtype, const void *data, size_t rank, const size_t *shape) {
    return kernelrt_strided(dtype, data, rank, shape, NULL);
}

/* One element with no dimensions, such as the result of a dot product. */
KERNELRT_UNREAD(2)
static inline kernelrt_array kernelrt_scalar(kernelrt_dtype dtype, const void *data) {
    return kernelrt_dense(dtype, data, 0, NULL);
}

KERNELRT_UNREAD(2)
static inline kernelrt_array kernelrt_vector(kernelrt_dtype dtype, const void *data, size_t length) {
    kernelrt_array array = kernelrt_dense(dtype, data, 1, NULL);
    array.length = length;
    return array;
}

/* Vectors whose element type the C compiler checks: kernelrt_f64(const double *data, size_t length) and so on. */
#define KERNELRT_VECTOR_OF(name, type, dtype)                            \
    KERNELRT_UNREAD(1)                                                   \
    static inline kernelrt_array name(const type *data, size_t length) { \
        return kernelrt_vector(dtype, data, length);                     \
    }
KERNELRT_VECTOR_OF(kernelrt_bool, bool, KERNELRT_BOOL)
KERNELRT_VECTOR_OF(kernelrt_i8, int8_t, KERNELRT_INT8)
KERNELRT_VECTOR_OF(kernelrt_u8, uint8_t, KERNELRT_UINT8)
KERNELRT_VECTOR_OF(kernelrt_i16, int16_t, KERNELRT_INT16)
KERNELRT_VECTOR_OF(kernelrt_u16, uint16_t, KERNELRT_UINT16)
KERNELRT_VECTOR_OF(kernelrt_i32, int32_t, KERNELRT_INT32)
KERNELRT_VECTOR_OF(kernelrt_u32, uint32_t, KERNELRT_UINT32)
KERNELRT_VECTOR_OF(kernelrt_i64, int64_t, KERNELRT_INT64)
KERNELRT_VECTOR_OF(kernelrt_u64, uint64_t, KERNELRT_UINT64)
KERNELRT_VECTOR_OF(kernelrt_f32, float, KERNELRT_FLOAT32)
KERNELRT_VECTOR_OF(kernelrt_f64, double, KERNELRT_FLOAT64)
#undef KERNELRT_VECTOR_OF
#undef KERNELRT_UNREAD

/* Numbers, which take the dtype that the arrays choose, as Python's do. */
static inline kernelrt_array kernelrt_int(int64_t value) {
    kernelrt_array array = kernelrt_scalar(KERNELRT_INT64, NULL);
    array.flags = KERNELRT_NUMBER;
    array.number.i = value;
    return array;
}

static inline kernelrt_array kernelrt_complex(double re, double im) {
    kernelrt_array array = kernelrt_scalar(KERNELRT_COMPLEX128, NULL);
    array.flags = KERNELRT_NUMBER;
    array.number.f[0] = re;
    array.number.f[1] = im;
    return array;
}

static inline kernelrt_array kernelrt_float(double value) {
    kernelrt_array array = kernelrt_complex(value, 0);
    array.dtype = KERNELRT_FLOAT64;
    return array;
}

/* Stands for a result that the call allocates, in C order, and describes in `*result`. Free that with kernelrt_free,
 * which is harmless if the call failed. */
static inline kernelrt_array kernelrt_new(kernelrt_array *result) {
    kernelrt_array array = kernelrt_scalar(KERNELRT_BOOL, result);
    array.flags = KERNELRT_NEW;
    if (result) *result = kernelrt_vector(KERNELRT_BOOL, NULL, 0);
    return array;
}

/* Releases what an array owns, and leaves it empty. It does nothing to NULL or to an array that only borrows. */
void kernelrt_free(kernelrt_array *array);

/* ---- Ragged and missing data ---- */

/* An axis whose rows all have `length` items. The first axis is of this kind, and has one row. */
static inline kernelrt_axis kernelrt_fixed(size_t length) {
    kernelrt_axis axis = {sizeof axis, length, NULL, NULL, NULL, 0};
    return axis;
}

/* An axis with `rows` + 1 offsets. */
static inline kernelrt_axis kernelrt_offsets32(const int32_t *offsets, size_t rows) {
    kernelrt_axis axis = kernelrt_fixed(rows);
    axis.offsets32 = offsets;
    return axis;
}

static inline kernelrt_axis kernelrt_offsets64(const int64_t *offsets, size_t rows) {
    kernelrt_axis axis = kernelrt_fixed(rows);
    axis.offsets64 = offsets;
    return axis;
}

/* Nests a vector of values in axes, from the outermost, which must outlive it. Each call checks the offsets. */
static inline kernelrt_array kernelrt_ragged(kernelrt_array values, const kernelrt_axis *axes, size_t axis_count) {
    values.axes = axes;
    values.axis_count = axis_count;
    return values;
}

/* ---- Calls ---- */

/* A library's dispatch table. Its generated header declares it. */
typedef struct kernelrt_table kernelrt_table;

typedef enum kernelrt_backend {
    KERNELRT_BACKEND_DEFAULT = 0, /* The environment's KERNELRT_BACKEND, or else auto. */
    KERNELRT_BACKEND_AUTO = 1,
    KERNELRT_BACKEND_CRANELIFT = 2,
    KERNELRT_BACKEND_BASELINE = 3,
    KERNELRT_BACKEND_AVX2 = 4,
    KERNELRT_BACKEND_AVX512 = 5
} kernelrt_backend;

/* Scratch memory that calls leave for later ones. Any number of calls may share it, on any threads. */
typedef struct kernelrt_workspace kernelrt_workspace;

/* Makes an empty one, which grows to what its calls need. Freeing NULL does nothing. */
kernelrt_status kernelrt_workspace_new(kernelrt_workspace **workspace);
void kernelrt_workspace_free(kernelrt_workspace *workspace);

typedef struct kernelrt_options {
    size_t size;
    uint32_t backend; /* A kernelrt_backend. */
    uint32_t threads; /* The most to use. 0: the environment's KERNELRT_THREADS, or else one for each CPU. */
    /* Sizes of named dimensions, for those that appear only in results which the call allocates. */
    const char *const *size_names;
    const size_t *size_values;
    size_t size_count;
    kernelrt_workspace *workspace; /* NULL: each call frees its scratch memory. */
} kernelrt_options;

static inline kernelrt_options kernelrt_default_options(void) {
    kernelrt_options options = {sizeof options, KERNELRT_BACKEND_DEFAULT, 0, NULL, NULL, 0, NULL};
    return options;
}

/* Runs a kernel. `args` are its parameters, then all its results. `options` may be NULL. After a failure the contents
 * of outputs are unspecified, and nothing stays allocated. */
kernelrt_status kernelrt_call(const kernelrt_table *table, const char *kernel, const kernelrt_array *args, size_t count,
                              const kernelrt_options *options);

/* Checks that call, and runs it only as far as a size depends on it. Each kernelrt_new result receives its dtype, rank,
 * shape and length, and no data. Point `data` at memory of your own to pass it to kernelrt_call; kernelrt_free then
 * releases only the shape. */
kernelrt_status kernelrt_result_shapes(const kernelrt_table *table, const char *kernel, const kernelrt_array *args,
                                       size_t count, const kernelrt_options *options);

/* The name of a table's kernel, and the signature of a kernel's loop. They live as long as the table. Past the last
 * one, or on an error, these give NULL and set the message. */
const char *kernelrt_kernel_name(const kernelrt_table *table, size_t index);
const char *kernelrt_signature(const kernelrt_table *table, const char *kernel, size_t index);

/* Bytes in one element, or 0 for what is not a dtype. */
size_t kernelrt_dtype_size(uint32_t dtype);

/* ---- DLPack ---- */

struct DLManagedTensorVersioned;

/* Describes a DLTensor in host memory, without copying or taking it. Free `*array` with kernelrt_free. */
kernelrt_status kernelrt_borrow_dlpack(const void *tensor, kernelrt_array *array);

/* Takes a tensor in host memory, without copying it: kernelrt_free calls its deleter. A failure calls it too. */
kernelrt_status kernelrt_from_dlpack(struct DLManagedTensorVersioned *tensor, kernelrt_array *array);

/* Makes a tensor of a dense array, without copying it. What the array owns passes to the tensor, whose deleter frees
 * it, and such an array is left empty. Memory that it only borrows must outlive the tensor. */
kernelrt_status kernelrt_to_dlpack(kernelrt_array *array, struct DLManagedTensorVersioned **tensor);

#ifdef __cplusplus
}
#endif

#endif
