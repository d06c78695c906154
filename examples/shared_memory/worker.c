/* Attaches to the segment that owner.py made, and runs a kernel on it in place. */
#include <stdio.h>

#include "kernelrt_io.h"
#include "kernels.h"

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s SEGMENT\n", argv[0]);
        return 2;
    }
    kernelrt_array samples;
    kernelrt_status status = kernelrt_shm_attach(argv[1], &samples);
    if (status == KERNELRT_OK) status = kernels_abs(samples, samples);
    if (status != KERNELRT_OK) fprintf(stderr, "%s\n", kernelrt_error());
    kernelrt_free(&samples);
    return status != KERNELRT_OK;
}
