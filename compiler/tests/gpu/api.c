/* Every function of kernelrt_gpu.h, on the kernels beside this file. x.npy holds the int32s 3, 6 and 9. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernelrt_gpu.h"
#include "kernels.h"

#define CHECK(condition) \
    if (!(condition)) exit(fprintf(stderr, "line %d: %s\n%s\n", __LINE__, #condition, kernelrt_error()) > 0)
#define OK(call) CHECK((call) == KERNELRT_OK)
#define FAILS(call, kind, words) CHECK((call) == KERNELRT_ERROR_##kind && strstr(kernelrt_error(), words))

static kernelrt_gpu *gpu;

static kernelrt_status mix(kernelrt_array a, kernelrt_array b, kernelrt_array result) {
    kernelrt_array args[] = {a, b, result};
    return kernelrt_gpu_launch(gpu, &kernels__table, "mix", args, 3, NULL);
}

static bool holds(kernelrt_array array, int32_t a, int32_t b, int32_t c) {
    const int32_t expected[] = {a, b, c};
    kernelrt_array host;
    OK(kernelrt_gpu_download(array, &host));
    bool same = host.length == 3 && !memcmp(host.data, expected, sizeof expected);
    kernelrt_free(&host);
    return same;
}

int main(void) {
    FAILS(kernelrt_gpu_open("no such chip", &gpu), BACKEND, "no such chip");
    FAILS(kernelrt_gpu_wait(gpu), ARGUMENT, "null");
    OK(kernelrt_gpu_open(NULL, &gpu));
    CHECK(strlen(kernelrt_gpu_name(gpu)) > 0);

    int32_t values[] = {1, 2, 3};
    size_t three = 3;
    kernelrt_array x, y, zeros, file, host;
    OK(kernelrt_gpu_upload(gpu, kernelrt_i32(values, 3), &x));
    OK(kernelrt_gpu_zeros(gpu, KERNELRT_INT32, 1, &three, &zeros));
    OK(kernelrt_gpu_load(gpu, "x.npy", &file));
    OK(mix(file, x, kernelrt_new(&y)));
    CHECK(y.flags == KERNELRT_ON_GPU && y.shape[0] == 3 && holds(y, 8, 16, 24));
    OK(mix(y, kernelrt_int(4), y));
    OK(mix(y, zeros, kernelrt_i32(values, 3)));
    CHECK(values[0] == 60 && values[2] == 204);

    kernelrt_array in_place[] = {y, y}, to_host[] = {y, kernelrt_new(&host)};
    OK(kernelrt_gpu_call(gpu, &kernels__table, "flip", in_place, 2, NULL));
    OK(kernelrt_gpu_call(gpu, &kernels__table, "total", to_host, 2, NULL));
    CHECK(host.flags == 0 && *(int32_t *)host.data == 132);
    OK(kernelrt_gpu_wait(gpu));

    kernelrt_array backwards, outside;
    ptrdiff_t back = -4;
    OK(kernelrt_gpu_view(x, 8, 1, &three, &back, &backwards));
    CHECK(holds(backwards, 3, 2, 1));
    FAILS(kernelrt_gpu_view(x, 4, 1, &three, NULL, &outside), INDEX, "outside");
    FAILS(kernelrt_gpu_view(x, 1, 0, NULL, NULL, &outside), ARGUMENT, "whole elements");
    kernelrt_free(&backwards);

    kernelrt_array longer = x, failed, inout_twice[] = {x, kernelrt_u8(NULL, 0), x};
    size_t four = 4;
    longer.shape = &four;
    FAILS(mix(longer, kernelrt_int(1), kernelrt_new(&failed)), ARGUMENT, "have changed");
    FAILS(mix(x, x, file), ARGUMENT, "read-only");
    FAILS(kernels_mix(x, x, y), ARGUMENT, "is on a GPU");
    FAILS(kernelrt_gpu_upload(gpu, x, &failed), ARGUMENT, "is on a GPU");
    FAILS(kernelrt_gpu_download(host, &failed), ARGUMENT, "not on a GPU");
    FAILS(kernelrt_gpu_load(gpu, "absent.npy", &failed), IO, "absent.npy");
    FAILS(kernelrt_gpu_call(gpu, &kernels__table, "tally", inout_twice, 3, NULL), OVERLAP, "inout");

    kernelrt_gpu_close(gpu);
    CHECK(holds(y, 68, 44, 20));
    kernelrt_array *all[] = {&x, &y, &zeros, &file, &host, &failed};
    for (size_t n = 0; n < 6; n++) kernelrt_free(all[n]);
    return 0;
}
