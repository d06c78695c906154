# The link line comes from pkg-config, and the depfile has Make watch whatever kernels.k imports.

example: ../c/main.c build/libkernels.a
	$(CC) $< $$(pkg-config --cflags --libs build/kernels.pc) -o $@

build/libkernels.a: ../kernels.k
	kernelc build $< --depfile build/kernels.d

-include build/kernels.d
