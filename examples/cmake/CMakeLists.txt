cmake_minimum_required(VERSION 3.20)
project(example C)

find_package(kernelc 0.1 REQUIRED)
kernelc_add_library(kernels ../kernels.k)

add_executable(example ../c/main.c)
target_link_libraries(example PRIVATE kernels)
