/* Where the model's arrays are and its kernels run: on the CPU, or with -DON_GPU on a GPU. */
#include <stdio.h>
#include <stdlib.h>

#include "gpt2.h"

static void require(bool holds, const char *problem) {
    if (holds) return;
    fprintf(stderr, "gpt2: %s\n", problem);
    exit(1);
}

#ifdef ON_GPU
#include "kernelrt_gpu.h"

static kernelrt_gpu *gpu;

#define ARRAYS(...) ((kernelrt_array[]){__VA_ARGS__})
/* It waits only if an output is on the host. */
#define CALL(kernel, ...)                                               \
    kernelrt_gpu_call(gpu, &gpt2__table, #kernel, ARRAYS(__VA_ARGS__), \
                      sizeof ARRAYS(__VA_ARGS__) / sizeof(kernelrt_array), NULL)

static kernelrt_status open_device(void) { return kernelrt_gpu_open(NULL, &gpu); }

static kernelrt_status map_array(const char *location, kernelrt_array *array) {
    return kernelrt_gpu_load(gpu, location, array);
}

static kernelrt_status make_array(size_t rank, const size_t *shape, kernelrt_array *array) {
    return kernelrt_gpu_zeros(gpu, KERNELRT_FLOAT32, rank, shape, array);
}

#define view_array kernelrt_gpu_view

#else
#include "kernelrt_io.h"

#define CALL(kernel, ...) gpt2_##kernel(__VA_ARGS__)

static kernelrt_status open_device(void) { return KERNELRT_OK; }

#define map_array kernelrt_load

static kernelrt_status make_array(size_t rank, const size_t *shape, kernelrt_array *array) {
    size_t length = 1;
    for (size_t axis = 0; axis < rank; axis++) length *= shape[axis];
    *array = kernelrt_dense(KERNELRT_FLOAT32, calloc(length, sizeof(float)), rank, shape);
    require(array->data != NULL, "there is no memory for the model's state");
    return KERNELRT_OK;
}

static kernelrt_status view_array(kernelrt_array array, ptrdiff_t start, size_t rank, const size_t *shape,
                                  const ptrdiff_t *strides, kernelrt_array *view) {
    *view = kernelrt_strided((kernelrt_dtype)array.dtype, (char *)array.data + start, rank, shape, strides);
    return KERNELRT_OK;
}

#endif
