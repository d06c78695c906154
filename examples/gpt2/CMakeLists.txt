cmake_minimum_required(VERSION 3.20)
project(gpt2 C)

find_package(kernelc 0.1 REQUIRED COMPONENTS io)
kernelc_add_library(gpt2 gpt2.k --gpu none)

add_executable(generate main.c)
target_link_libraries(generate PRIVATE gpt2)
