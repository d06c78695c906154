/* Arrays in files, shared memory and Arrow. It is C99 and C++11.
 *
 * libkernelrt_io.a contains the runtime, so link it in place of libkernelrt.a. Failures have their message in
 * kernelrt_error(). Release every array that these functions give with kernelrt_free, which is harmless after a failure. */
#ifndef KERNELRT_IO_H
#define KERNELRT_IO_H

#include "kernelrt.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Reading. The arrays are read-only, and may be misaligned. ---- */

/* Maps "x.npy", "x.npz:name", "x.safetensors:name", "x.arrow:column" or "shm:name". */
kernelrt_status kernelrt_load(const char *location, kernelrt_array *array);

/* Finds an array in the bytes of such a file, which must outlive it. `name` may be NULL if the file has only one. */
kernelrt_status kernelrt_load_memory(const void *bytes, size_t size, const char *name, kernelrt_array *array);

/* Fills `buffer` with `length` bytes from `offset`, and returns 0 if it could. */
typedef int kernelrt_fetch(void *context, uint64_t offset, void *buffer, size_t length);

/* Copies an array out of a file of `size` bytes, of which it fetches only the ranges that it needs. */
kernelrt_status kernelrt_load_ranges(kernelrt_fetch *fetch, void *context, uint64_t size, const char *name,
                                     kernelrt_array *array);

/* ---- Writing. What was at the location stays until the new array is whole. An output replaces its whole file, so
 * one that holds an array of another name is refused. ---- */

/* Writes to a .npy, .safetensors or .arrow file, or to "shm:name". */
kernelrt_status kernelrt_save(const char *location, kernelrt_array array);

typedef struct kernelrt_output kernelrt_output;

/* Starts a .npy or .safetensors file or a segment. `*array` is its pages, for a kernel to write a result of any size
 * into, and is valid until the output is committed or discarded. */
kernelrt_status kernelrt_output_create(const char *location, kernelrt_dtype dtype, size_t rank, const size_t *shape,
                                       kernelrt_output **output, kernelrt_array *array);

/* Both release the output, even on a failure. Discarding NULL does nothing. */
kernelrt_status kernelrt_output_commit(kernelrt_output *output);
void kernelrt_output_discard(kernelrt_output *output);

/* ---- Shared memory, in jumpboot's layout. The arrays are writable, and freeing one leaves its name. ---- */

/* Makes a segment of zeros, in place of any of that name. */
kernelrt_status kernelrt_shm_create(const char *name, kernelrt_dtype dtype, size_t rank, const size_t *shape,
                                    kernelrt_array *array);
kernelrt_status kernelrt_shm_attach(const char *name, kernelrt_array *array);
kernelrt_status kernelrt_shm_unlink(const char *name);

/* ---- The Arrow C data interface. No values are copied but bools, and permuted tensors among ragged or missing data.
 * Of the extension types, only arrow.fixed_shape_tensor is taken. ---- */

struct ArrowSchema;
struct ArrowArray;

/* Moves from `source`, even on a failure. `schema` stays the caller's to release. */
kernelrt_status kernelrt_from_arrow(const struct ArrowSchema *schema, struct ArrowArray *source, kernelrt_array *array);

/* What `*array` owns passes to `target`, or is freed on a failure, and it is left empty. Memory that it only borrows
 * must outlive `target`. */
kernelrt_status kernelrt_to_arrow(kernelrt_array *array, struct ArrowSchema *schema, struct ArrowArray *target);

#ifdef __cplusplus
}
#endif

#endif
