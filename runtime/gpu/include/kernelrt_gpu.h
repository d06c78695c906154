/* Runs kernels on a GPU. It is C99 and C++11.
 *
 * libkernelrt_gpu.a contains the runtime and the functions of kernelrt_io.h, so link it in place of libkernelrt.a.
 * Failures have their message in kernelrt_error(). Release every array that these functions give with kernelrt_free,
 * which is harmless after a failure. Any thread may use a GPU and its arrays. */
#ifndef KERNELRT_GPU_H
#define KERNELRT_GPU_H

#include "kernelrt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Devices ---- */

typedef struct kernelrt_gpu kernelrt_gpu;

/* `choice` is a number that `kernelc devices` prints, or part of a name. NULL: the environment's KERNELRT_GPU, or else
 * the first. */
kernelrt_status kernelrt_gpu_open(const char *choice, kernelrt_gpu **gpu);

/* Its arrays stay valid. Closing NULL does nothing. */
void kernelrt_gpu_close(kernelrt_gpu *gpu);

/* It lives until the GPU is closed. */
const char *kernelrt_gpu_name(const kernelrt_gpu *gpu);

/* Returns once all calls so far have run, with the first failure among them that has not been reported. */
kernelrt_status kernelrt_gpu_wait(const kernelrt_gpu *gpu);

/* ---- Arrays that stay on a GPU. They have the flag KERNELRT_ON_GPU. Read their fields, but change none. ---- */

kernelrt_status kernelrt_gpu_zeros(const kernelrt_gpu *gpu, kernelrt_dtype dtype, size_t rank, const size_t *shape,
                                   kernelrt_array *array);

/* Copies a dense array of any strides. */
kernelrt_status kernelrt_gpu_upload(const kernelrt_gpu *gpu, kernelrt_array host, kernelrt_array *array);

/* Maps a location, as kernelrt_load does. A GPU that shares the host's memory reads it in place, and to any other it
 * is uploaded. The array is read-only. */
kernelrt_status kernelrt_gpu_load(const kernelrt_gpu *gpu, const char *location, kernelrt_array *array);

/* Other elements of an array's memory, which stays for as long as either does. `start` leads from the array's first
 * element to the view's. It and the strides count bytes, and are whole elements of any sign. NULL strides: C order. */
kernelrt_status kernelrt_gpu_view(kernelrt_array array, ptrdiff_t start, size_t rank, const size_t *shape,
                                  const ptrdiff_t *strides, kernelrt_array *view);

/* Gives a copy on the host, in C order, once the calls before it have run, or the failure of one of those. */
kernelrt_status kernelrt_gpu_download(kernelrt_array array, kernelrt_array *host);

/* ---- Calls. As kernelrt_call, with each argument on the host or on this GPU. ---- */

/* kernelrt_new results are allocated on the host. */
kernelrt_status kernelrt_gpu_call(const kernelrt_gpu *gpu, const kernelrt_table *table, const char *kernel,
                                  const kernelrt_array *args, size_t count, const kernelrt_options *options);

/* kernelrt_new results are allocated on the GPU. A call whose outputs are all there does not wait, so a failure in the
 * kernel's body is reported by the next wait or download. */
kernelrt_status kernelrt_gpu_launch(const kernelrt_gpu *gpu, const kernelrt_table *table, const char *kernel,
                                    const kernelrt_array *args, size_t count, const kernelrt_options *options);

#ifdef __cplusplus
}
#endif

#endif
