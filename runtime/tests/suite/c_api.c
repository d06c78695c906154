/* Uses the whole C API, and is valid C and C++. table.h has the bytes of a table and the places of its loops. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernelrt.h"
#include "table.h"

#define CHECK(condition)                                                            \
    if (!(condition)) {                                                             \
        fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, kernelrt_error()); \
        exit(1);                                                                    \
    }
#define FAILS(call, status, text) CHECK((call) == (status) && strstr(kernelrt_error(), text))
#define AT(type, arg, offset) (*(type *)(void *)(args[arg] + i * steps[arg] + (offset)))
#define TABLE ((const kernelrt_table *)(const void *)table)

/* a: ... * float32, b: ... * float32 -> ... * float32 */
static int32_t add(char **args, const intptr_t *dimensions, const intptr_t *steps, void *data) {
    for (intptr_t i = 0; i < dimensions[0]; i++) AT(float, 2, 0) = AT(float, 0, 0) + AT(float, 1, 0);
    return !data;
}

/* x: ... * N * float64 -> (... * float64, ... * M * float64): the sum, and the first M elements */
static int32_t head(char **args, const intptr_t *dimensions, const intptr_t *steps, void *data) {
    if (dimensions[2] > dimensions[1]) return 2;
    for (intptr_t i = 0; i < dimensions[0]; i++) {
        AT(double, 1, 0) = 0;
        for (intptr_t n = 0; n < dimensions[1]; n++) AT(double, 1, 0) += AT(double, 0, n * steps[3]);
        for (intptr_t m = 0; m < dimensions[2]; m++) AT(double, 2, m * steps[4]) = AT(double, 0, m * steps[3]);
    }
    return !data;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrival = PTHREAD_COND_INITIALIZER;
static int arrivals;

/* x: ... * float32. It returns only once three threads are in it. */
static int32_t meet(char **args, const intptr_t *dimensions, const intptr_t *steps, void *data) {
    pthread_mutex_lock(&lock);
    arrivals++;
    pthread_cond_broadcast(&arrival);
    while (arrivals < 3) pthread_cond_wait(&arrival, &lock);
    pthread_mutex_unlock(&lock);
    return !(args && dimensions && steps && data);
}

static kernelrt_status call_add(kernelrt_array a, kernelrt_array b, kernelrt_array out) {
    kernelrt_array args[] = {a, b, out};
    return kernelrt_call(TABLE, "add", args, 3, NULL);
}

static void plain_calls(void) {
    float x[] = {1, 2, 3}, y[3];
    int8_t small[] = {-1, 0, 1};
    int64_t list[] = {7, 8, 9};
    CHECK(call_add(kernelrt_f32(x, 3), kernelrt_float(0.5), kernelrt_f32(y, 3)) == KERNELRT_OK && y[2] == 3.5f);
    CHECK(!call_add(kernelrt_int(2), kernelrt_i8(small, 3), kernelrt_f32(y, 3)) && y[0] == 1);
    kernelrt_array literal = kernelrt_i64(list, 3), reversed = kernelrt_f32(x + 2, 3);
    const ptrdiff_t backwards = -4;
    literal.flags = KERNELRT_LITERAL;
    reversed.strides = &backwards;
    CHECK(!call_add(literal, reversed, kernelrt_f32(x, 3)) && x[0] == 10 && x[1] == 10 && x[2] == 10);
    CHECK(!call_add(kernelrt_f32(NULL, 0), kernelrt_int(1), kernelrt_f32(NULL, 0)));

    CHECK(!strcmp(kernelrt_kernel_name(TABLE, 1), "head") && !kernelrt_kernel_name(TABLE, 3));
    CHECK(!strcmp(kernelrt_signature(TABLE, "add", 0), "... * float32, ... * float32 -> ... * float32"));
    CHECK(!kernelrt_signature(TABLE, "add", 1) && kernelrt_dtype_size(KERNELRT_COMPLEX128) == 16);
}

static void results(void) {
    double x[] = {1, 2, 3, 4, 5, 6}, sums[2], first[4];
    size_t shape[] = {2, 3}, size = 2;
    const char *name = "M";
    kernelrt_options options = kernelrt_default_options();
    options.size_names = &name;
    options.size_values = &size;
    options.size_count = 1;
    options.backend = KERNELRT_BACKEND_BASELINE;

    kernelrt_array y;
    kernelrt_array args[] = {kernelrt_dense(KERNELRT_FLOAT64, x, 2, shape), kernelrt_f64(sums, 2), kernelrt_new(&y)};
    CHECK(!kernelrt_call(TABLE, "head", args, 3, &options) && sums[1] == 15);
    CHECK(y.dtype == KERNELRT_FLOAT64 && y.rank == 2 && y.shape[1] == 2 && y.length == 4 && ((double *)y.data)[3] == 5);
    kernelrt_free(&y);
    kernelrt_free(&y);

    size = 4;
    FAILS(kernelrt_call(TABLE, "head", args, 3, &options), KERNELRT_ERROR_ASSERTION, "k.k:3:5: not");
    FAILS(kernelrt_call(TABLE, "head", args, 3, NULL), KERNELRT_ERROR_SHAPE, "M appears only in results");
    size = SIZE_MAX / 64;
    FAILS(kernelrt_call(TABLE, "head", args, 3, &options), KERNELRT_ERROR_MEMORY, "cannot allocate");
    CHECK(!y.data && !y.owner);

    size = 2;
    CHECK(!kernelrt_result_shapes(TABLE, "head", args, 3, &options) && !y.data && y.length == 4 && y.shape[0] == 2);
    y.data = first;
    args[2] = y;
    CHECK(!kernelrt_call(TABLE, "head", args, 3, NULL) && first[2] == 4);
    kernelrt_free(&y);
    options.backend = KERNELRT_BACKEND_AVX2;
    options.size_count = 0;
    args[2] = kernelrt_dense(KERNELRT_FLOAT64, first, 2, shape);
    shape[1] = 2;
    FAILS(kernelrt_call(TABLE, "head", args, 3, &options), KERNELRT_ERROR_BACKEND, "avx2");
    options.backend = KERNELRT_BACKEND_AVX512;
    FAILS(kernelrt_call(TABLE, "head", args, 3, &options), KERNELRT_ERROR_BACKEND, "avx512");
}

static void mistakes(void) {
    float x[3] = {0};
    double wide[3] = {0};
    const kernelrt_array good = kernelrt_f32(x, 3);
    kernelrt_array bad = good, args[] = {good, good, good};
    FAILS(kernelrt_call(TABLE, "sub", args, 3, NULL), KERNELRT_ERROR_NOT_FOUND, "add, head");
    FAILS(kernelrt_call(NULL, "add", args, 3, NULL), KERNELRT_ERROR_TABLE, "table");
    FAILS(kernelrt_call(TABLE, NULL, args, 3, NULL), KERNELRT_ERROR_ARGUMENT, "null");
    FAILS(kernelrt_call(TABLE, "add", NULL, 3, NULL), KERNELRT_ERROR_ARGUMENT, "null");
    FAILS(kernelrt_call(TABLE, "add", args, 2, NULL), KERNELRT_ERROR_ARGUMENT, "got 2 arguments");
    FAILS(call_add(good, kernelrt_f64(wide, 3), good), KERNELRT_ERROR_TYPE, "`b`: float64");
    FAILS(call_add(good, kernelrt_f32(x, 2), good), KERNELRT_ERROR_SHAPE, "both 3 and 2");
    FAILS(call_add(good, kernelrt_f32(NULL, 3), good), KERNELRT_ERROR_ARGUMENT, "add: `b`: its data is null");
    FAILS(call_add(good, kernelrt_f32(x, (size_t)-3), good), KERNELRT_ERROR_OVERFLOW, "too large");
    FAILS(call_add(good, good, kernelrt_float(1)), KERNELRT_ERROR_ARGUMENT, "read-only");
    FAILS(call_add(good, good, kernelrt_new(NULL)), KERNELRT_ERROR_ARGUMENT, "null");
    FAILS(call_add(kernelrt_new(&bad), good, good), KERNELRT_ERROR_ARGUMENT, "`a` is a parameter");
    bad = good, bad.flags = KERNELRT_READ_ONLY;
    FAILS(call_add(good, good, bad), KERNELRT_ERROR_ARGUMENT, "read-only");
    bad = good, bad.dtype = 99;
    FAILS(call_add(good, bad, good), KERNELRT_ERROR_ARGUMENT, "99 is not a kernelrt_dtype");
    bad = good, bad.rank = 2;
    FAILS(call_add(good, bad, good), KERNELRT_ERROR_ARGUMENT, "shape is null");
    bad = good, bad.size = 0;
    FAILS(call_add(bad, good, good), KERNELRT_ERROR_ARGUMENT, "the size 0");
}

static void structs_may_grow(void) {
    float x[] = {1, 2};
    struct {
        kernelrt_array array;
        uint64_t later;
    } args[3];
    for (int i = 0; i < 3; i++) {
        args[i].array = kernelrt_f32(x, 2);
        args[i].array.size = sizeof args[i];
    }
    CHECK(!kernelrt_call(TABLE, "add", &args[0].array, 3, NULL) && x[1] == 4);
}

static void workspace(void) {
    /* A row that is cast goes through scratch memory. */
    static float x[5000] = {1, 2};
    double total, first;
    kernelrt_array args[] = {kernelrt_f32(x, 5000), kernelrt_scalar(KERNELRT_FLOAT64, &total), kernelrt_f64(&first, 1)};
    kernelrt_options options = kernelrt_default_options();
    CHECK(!kernelrt_workspace_new(&options.workspace));
    for (int turn = 0; turn < 2; turn++) CHECK(!kernelrt_call(TABLE, "head", args, 3, &options) && total == 3);
    kernelrt_workspace_free(options.workspace);
    kernelrt_workspace_free(NULL);
    FAILS(kernelrt_workspace_new(NULL), KERNELRT_ERROR_ARGUMENT, "null");

    /* The first release's options end before it. */
    options.size = offsetof(kernelrt_options, workspace);
    CHECK(!kernelrt_call(TABLE, "head", args, 3, &options) && first == 1);
}

static void ragged(void) {
    float values[] = {9, 1, 2, 7, 3}, each_row[] = {10, 20, 30};
    int32_t offsets[] = {1, 3, 4, 5};
    size_t column[] = {3, 1};
    uint8_t present = 5 << 2;
    kernelrt_axis axes[] = {kernelrt_fixed(3), kernelrt_offsets32(offsets, 3)};
    axes[0].validity = &present;
    axes[0].validity_offset = 2;
    kernelrt_array x = kernelrt_ragged(kernelrt_f32(values, 5), axes, 2), y, z;
    CHECK(!call_add(x, kernelrt_dense(KERNELRT_FLOAT32, each_row, 2, column), kernelrt_new(&y)));
    CHECK(y.axis_count == 2 && y.axes[0].validity[0] == 5 && y.axes[1].length == 3 && y.axes[1].offsets32[3] == 3);
    CHECK(!call_add(x, y, kernelrt_new(&z)) && z.length == 3 && ((float *)z.data)[2] == 36);
    kernelrt_free(&y);
    kernelrt_free(&z);
    offsets[3] = 6;
    FAILS(call_add(x, x, kernelrt_new(&y)), KERNELRT_ERROR_ARGUMENT, "`a`: the last axis reaches to offset 6");
    axes[1].length = 2;
    FAILS(call_add(x, x, kernelrt_new(&y)), KERNELRT_ERROR_ARGUMENT, "3 offsets for 3 rows");
}

static kernelrt_status call_meet(void) {
    static float x[1 << 20];
    kernelrt_array arg = kernelrt_f32(x, sizeof x / sizeof *x);
    arrivals = 0;
    return kernelrt_call(TABLE, "meet", &arg, 1, NULL);
}

static void *fail_elsewhere(void *unused) {
    CHECK(!*kernelrt_error());
    FAILS(kernelrt_call(TABLE, "elsewhere", NULL, 0, NULL), KERNELRT_ERROR_NOT_FOUND, "elsewhere");
    return unused;
}

/* KERNELRT_THREADS is 3. The alarms only end a test that has failed. */
static void threads(void) {
    pthread_t other;
    FAILS(kernelrt_call(TABLE, "here", NULL, 0, NULL), KERNELRT_ERROR_NOT_FOUND, "`here`");
    CHECK(!pthread_create(&other, NULL, fail_elsewhere, NULL) && !pthread_join(other, NULL));
    CHECK(strstr(kernelrt_error(), "`here`"));

    int status = -1;
    alarm(120);
    for (int i = 0; i < 100; i++) CHECK(!call_meet());
    pid_t child = fork();
    if (!child) {
        alarm(60);
        _exit(call_meet());
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0 && !call_meet());
}

#ifdef DLPACK_HEADER
#include DLPACK_HEADER

static void count_deletion(struct DLManagedTensorVersioned *tensor) { ++*(int *)tensor->manager_ctx; }

static void dlpack(void) {
    float x[] = {0, 1, 2, 3, 4, 5};
    int64_t shape[] = {3, 2}, strides[] = {-1, 3};
    int deleted = 0;
    struct DLManagedTensorVersioned in = {
        {1, 1}, &deleted, count_deletion, DLPACK_FLAG_BITMASK_READ_ONLY,
        {x, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 8}}, *out;
    kernelrt_array a, y;
    CHECK(!kernelrt_from_dlpack(&in, &a) && a.flags == KERNELRT_READ_ONLY);
    CHECK(!call_add(a, kernelrt_int(10), kernelrt_new(&y)) && !deleted);
    kernelrt_free(&a);
    CHECK(deleted == 1 && !kernelrt_to_dlpack(&y, &out) && !y.owner && out->version.major == 1 && !out->flags);
    DLTensor *tensor = &out->dl_tensor;
    CHECK(tensor->device.device_type == kDLCPU && tensor->ndim == 2 && tensor->shape[0] == 3 && tensor->strides[0] == 2);
    CHECK(tensor->dtype.code == kDLFloat && ((float *)tensor->data)[0] == 12 && ((float *)tensor->data)[5] == 13);
    out->deleter(out);

    const uint8_t codes[] = {kDLBool, kDLInt, kDLUInt, kDLInt, kDLUInt, kDLInt, kDLUInt, kDLInt, kDLUInt,
                             kDLFloat, kDLBfloat, kDLFloat, kDLFloat, kDLComplex, kDLComplex};
    for (uint32_t dtype = 0; dtype <= KERNELRT_COMPLEX128; dtype++) {
        a = kernelrt_scalar((kernelrt_dtype)dtype, x);
        CHECK(!kernelrt_to_dlpack(&a, &out) && out->dl_tensor.dtype.code == codes[dtype]);
        CHECK(!kernelrt_from_dlpack(out, &y) && y.dtype == dtype && y.data == x && y.rank == 0);
        kernelrt_free(&y);
    }

    in.dl_tensor.strides = NULL;
    CHECK(!kernelrt_borrow_dlpack(&in.dl_tensor, &a) && a.data == x + 2 && !a.strides && a.length == 6);
    kernelrt_free(&a);
    in.dl_tensor.dtype.lanes = 4;
    FAILS(kernelrt_from_dlpack(&in, &a), KERNELRT_ERROR_TYPE, "4 lanes");
    in.dl_tensor.device.device_type = kDLCUDA;
    FAILS(kernelrt_from_dlpack(&in, &a), KERNELRT_ERROR_ARGUMENT, "not in host memory");
    in.version.major = 2;
    FAILS(kernelrt_from_dlpack(&in, &a), KERNELRT_ERROR_ARGUMENT, "DLPack 2.1");
    CHECK(deleted == 4);
    const ptrdiff_t odd = 5;
    a = kernelrt_f32(x, 2), a.strides = &odd;
    FAILS(kernelrt_to_dlpack(&a, &out), KERNELRT_ERROR_ARGUMENT, "whole elements");
}
#endif

int main(void) {
    table[slots[0]] = (uintptr_t)add;
    table[slots[1]] = (uintptr_t)head;
    table[slots[2]] = (uintptr_t)meet;
    plain_calls();
    results();
    mistakes();
    structs_may_grow();
    workspace();
    ragged();
    threads();
#ifdef DLPACK_HEADER
    dlpack();
#endif
    return 0;
}
