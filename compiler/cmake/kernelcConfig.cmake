# kernelc_add_library(NAME FILE.k [OPTION...]) makes a target NAME to link with. It brings NAME.h, the kernels and the
# runtime. Any options go to `kernelc build`.
#
# To cross-compile, set KERNELC_TARGET to a triple and KERNELC_RUNTIME to a libkernelrt.a for it.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.31)

find_program(KERNELC_EXECUTABLE kernelc HINTS "${CMAKE_CURRENT_LIST_DIR}/../../../bin" DOC "The kernelc command")
if(NOT KERNELC_EXECUTABLE)
  set(kernelc_FOUND FALSE)
  set(kernelc_NOT_FOUND_MESSAGE "kernelc is not on the PATH. Set KERNELC_EXECUTABLE to it.")
endif()

function(kernelc_add_library name source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernelc")
  set(options ${ARGN})
  set(outputs "${folder}/lib${name}.a" "${folder}/${name}.h" "${folder}/kernelrt.h")
  if(KERNELC_TARGET)
    list(APPEND options --target "${KERNELC_TARGET}")
  endif()
  if(KERNELC_RUNTIME)
    set(runtime "${KERNELC_RUNTIME}")
  elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "To cross-compile ${name}, set KERNELC_TARGET and KERNELC_RUNTIME.")
  else()
    set(runtime "${folder}/libkernelrt.a")
    list(APPEND outputs "${runtime}")
  endif()

  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${KERNELC_EXECUTABLE}" build "${source}" "--name=${name}" -o "${folder}" --depfile "${folder}/${name}.d"
            ${options}
    DEPENDS "${source}" "${KERNELC_EXECUTABLE}"
    DEPFILE "${folder}/${name}.d"
    COMMENT "Compiling the kernels of ${name}"
    VERBATIM)
  add_custom_target("${name}_kernelc" DEPENDS ${outputs})

  add_library("${name}" INTERFACE)
  add_dependencies("${name}" "${name}_kernelc")
  target_include_directories("${name}" INTERFACE "${folder}")
  target_link_libraries("${name}" INTERFACE "${folder}/lib${name}.a" "${runtime}" $<$<NOT:$<PLATFORM_ID:Windows>>:m>)
endfunction()

cmake_policy(POP)
