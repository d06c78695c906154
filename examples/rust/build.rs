fn main() {
    kernelc_build::compile("../kernels.k");
}
