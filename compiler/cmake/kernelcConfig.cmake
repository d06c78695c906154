# kernelc_add_library(NAME FILE.k [OPTION...]) makes a static library NAME. It holds the kernels and the runtime, and
# brings NAME.h. Any options go to `kernelc build`.
#
# With the component `io` or `gpu`, that runtime is the one in each library. Both come in the release archive.
# To cross-compile, set KERNELC_TARGET to a triple and KERNELC_RUNTIME to a libkernelrt.a for it.

cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.31)

cmake_path(SET kernelc_PREFIX NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../../")
find_program(KERNELC_EXECUTABLE kernelc HINTS "${kernelc_PREFIX}bin" DOC "The kernelc command")
if(NOT KERNELC_EXECUTABLE)
  set(kernelc_FOUND FALSE)
  set(kernelc_NOT_FOUND_MESSAGE "kernelc is not on the PATH. Set KERNELC_EXECUTABLE to it.")
endif()

foreach(kernelc_part IN LISTS kernelc_FIND_COMPONENTS)
  if(EXISTS "${kernelc_PREFIX}lib/libkernelrt_${kernelc_part}.a")
    set("kernelc_${kernelc_part}_FOUND" TRUE)
  elseif(kernelc_FIND_REQUIRED_${kernelc_part})
    set(kernelc_FOUND FALSE)
    set(kernelc_NOT_FOUND_MESSAGE
        "${kernelc_PREFIX}lib has no libkernelrt_${kernelc_part}.a. The release archive has the components io and gpu.")
  endif()
endforeach()

function(kernelc_add_library name source)
  cmake_path(ABSOLUTE_PATH source NORMALIZE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${name}.kernelc")
  set(options ${ARGN})
  set(headers "${folder}/${name}.h" "${folder}/kernelrt.h")
  # The depfile names the first of these.
  set(outputs "${folder}/lib${name}.a" "${folder}/${name}.o" ${headers})
  set(includes "$<BUILD_INTERFACE:${folder}>")
  set(system $<$<NOT:$<PLATFORM_ID:Windows>>:m>)
  if(KERNELC_TARGET)
    list(APPEND options --target "${KERNELC_TARGET}")
  endif()

  # Each of these runtimes contains the one before.
  set(runtime "${folder}/libkernelrt.a")
  if(kernelc_io_FOUND OR kernelc_gpu_FOUND)
    set(runtime "${kernelc_PREFIX}lib/libkernelrt_io.a")
    list(APPEND headers "${kernelc_PREFIX}include/kernelrt_io.h")
    list(APPEND includes "$<BUILD_INTERFACE:${kernelc_PREFIX}include>")
  endif()
  if(kernelc_gpu_FOUND)
    set(runtime "${kernelc_PREFIX}lib/libkernelrt_gpu.a")
    list(APPEND headers "${kernelc_PREFIX}include/kernelrt_gpu.h")
    foreach(framework Metal Foundation QuartzCore CoreGraphics)
      list(APPEND system "$<$<PLATFORM_ID:Darwin>:-Wl,-framework,${framework}>")
    endforeach()
  endif()
  if(KERNELC_RUNTIME)
    cmake_path(ABSOLUTE_PATH KERNELC_RUNTIME OUTPUT_VARIABLE runtime)
  elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "To cross-compile ${name}, set KERNELC_TARGET and KERNELC_RUNTIME.")
  endif()
  set(inputs "${source}" "${KERNELC_EXECUTABLE}")
  if(NOT runtime STREQUAL "${folder}/libkernelrt.a")
    list(APPEND inputs "${runtime}")
  endif()

  add_custom_command(
    OUTPUT ${outputs}
    COMMAND "${KERNELC_EXECUTABLE}" build "${source}" "--name=${name}" -o "${folder}" --depfile "${folder}/${name}.d"
            ${options}
    DEPENDS ${inputs}
    DEPFILE "${folder}/${name}.d"
    COMMENT "Compiling the kernels of ${name}"
    VERBATIM)

  add_library("${name}" STATIC ${outputs})
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(REMOVE_ITEM languages NONE RC)
  list(GET languages 0 language)
  set_target_properties("${name}" PROPERTIES LINKER_LANGUAGE "${language}" PUBLIC_HEADER "${headers}")
  include(GNUInstallDirs)
  target_include_directories("${name}" INTERFACE ${includes} "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries("${name}" INTERFACE ${system})

  # With the runtime inside, an installed library needs nothing of kernelc. A linker takes only the first copy.
  add_custom_command(
    TARGET "${name}" POST_BUILD
    COMMAND "${KERNELC_EXECUTABLE}" cmake-join "$<TARGET_FILE:${name}>" "${runtime}"
    VERBATIM)
endfunction()

cmake_policy(POP)
