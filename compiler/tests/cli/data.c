/* Uses every function of kernelrt_io.h. Its argument is a name for a segment. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "kernelrt_io.h"
#include "kernels.h"

#define OK(call) assert((call) == KERNELRT_OK || (fputs(kernelrt_error(), stderr), 0))

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

static const double negative[] = {-1, -2, -3}, positive[] = {1, 2, 3};
static const size_t shape[] = {3};
static int releases;

static void expect(kernelrt_array *array, const double *values) {
    assert(array->dtype == KERNELRT_FLOAT64 && array->length == 3 && !memcmp(array->data, values, sizeof positive));
    kernelrt_free(array);
}

static int fetch(void *file, uint64_t offset, void *buffer, size_t length) {
    return !file || fseek(file, (long)offset, SEEK_SET) || fread(buffer, 1, length, file) != length;
}

static void files(void) {
    kernelrt_array x, y;
    kernelrt_output *output;
    OK(kernelrt_save("x.safetensors:weights", kernelrt_f64(negative, 3)));
    OK(kernelrt_load("x.safetensors:weights", &x));
    assert(kernels_abs(x, x) == KERNELRT_ERROR_ARGUMENT);
    OK(kernelrt_output_create("y.npy", KERNELRT_FLOAT64, 1, shape, &output, &y));
    OK(kernels_abs(x, y));
    kernelrt_free(&y);
    assert(kernelrt_load("y.npy", &y) == KERNELRT_ERROR_IO && strstr(kernelrt_error(), "y.npy"));
    kernelrt_free(&y);
    OK(kernelrt_output_commit(output));
    expect(&x, negative);

    OK(kernelrt_output_create("y.npy", KERNELRT_FLOAT64, 1, shape, &output, &y));
    kernelrt_free(&y);
    kernelrt_output_discard(output);

    char bytes[1000];
    FILE *file = fopen("y.npy", "rb");
    size_t size = fread(bytes, 1, sizeof bytes, file);
    OK(kernelrt_load_memory(bytes, size, NULL, &y));
    assert(y.data == bytes + size - sizeof positive);
    expect(&y, positive);
    OK(kernelrt_load_ranges(fetch, file, size, NULL, &y));
    expect(&y, positive);
    assert(kernelrt_load_ranges(fetch, NULL, size, NULL, &y) == KERNELRT_ERROR_IO);
    OK(kernelrt_save("kept.safetensors:bias", kernelrt_f64(positive, 3)));
    assert(kernelrt_save("kept.safetensors", kernelrt_f64(negative, 3)) == KERNELRT_ERROR_IO);
    OK(kernelrt_load("kept.safetensors:bias", &y));
    expect(&y, positive);
    assert(kernelrt_load(NULL, &y) == KERNELRT_ERROR_ARGUMENT);
    fclose(file);
}

static void shared_memory(const char *name) {
    kernelrt_array created, attached;
    OK(kernelrt_shm_create(name, KERNELRT_FLOAT64, 1, shape, &created));
    OK(kernelrt_shm_attach(name, &attached));
    OK(kernelrt_shm_unlink(name));
    OK(kernels_abs(kernelrt_f64(negative, 3), attached));
    kernelrt_free(&attached);
    expect(&created, positive);
    assert(kernelrt_shm_attach(name, &attached) == KERNELRT_ERROR_IO);
}

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }

static void release_array(struct ArrowArray *array) {
    array->release = NULL;
    releases++;
}

/* Pairs, with an offset at both levels and an unknown count of nulls: [[-3, -4], [null, -6]]. */
static void arrow(void) {
    static const double values[] = {0, -1, -2, -3, -4, -5, -6};
    static const uint8_t validity[] = {0x5f};
    const void *inner_buffers[] = {validity, values}, *outer_buffers[] = {NULL};
    struct ArrowSchema element = {"g", "", NULL, 2, 0, NULL, NULL, release_schema, NULL}, *elements = &element;
    struct ArrowSchema schema = {"+w:2", "", NULL, 2, 1, &elements, NULL, release_schema, NULL};
    struct ArrowArray inner = {6, -1, 1, 2, 0, inner_buffers, NULL, NULL, release_array, NULL}, *children = &inner;
    struct ArrowArray outer = {2, -1, 1, 1, 1, outer_buffers, &children, NULL, release_array, NULL};

    kernelrt_array x, y;
    OK(kernelrt_from_arrow(&schema, &outer, &x));
    assert(!outer.release && x.data == values + 3);
    OK(kernels_abs(x, kernelrt_new(&y)));
    assert(releases == 0);
    kernelrt_free(&x);
    assert(releases == 1);
    OK(kernelrt_save("sliced.arrow", y));

    const void *results = y.data;
    OK(kernelrt_to_arrow(&y, &schema, &outer));
    assert(!y.owner && !strcmp(schema.format, "+w:2") && outer.length == 2);
    /* A consumer may move a child out and release its parent. */
    inner = *outer.children[0];
    outer.children[0]->release = NULL;
    outer.release(&outer);
    assert(inner.null_count == 1 && inner.buffers[1] == results && ((const double *)results)[3] == 6);
    inner.release(&inner);
    schema.release(&schema);
    assert(!outer.release && !inner.release && !schema.release);
}

int main(int argc, char **argv) {
    assert(argc == 2);
    files();
    shared_memory(argv[1]);
    arrow();
    return 0;
}
