cmake_minimum_required(VERSION 3.18)
project(grapnel VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Gene regulatory networks from expression data")

option(GRAPNEL_PROGRAM "Build the program as well as the library (needs MPI and HDF5)" ON)
option(GRAPNEL_TESTS "Build the tests and benchmarks (needs cmocka)" OFF)
option(GRAPNEL_WERROR "Treat warnings as errors" OFF)
option(GRAPNEL_SANITIZE "Build with ASan and UBSan" OFF)
option(GRAPNEL_SANITIZE_THREADS "Build with ThreadSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
include(GNUInstallDirs)

add_compile_definitions(_GNU_SOURCE)
# Contraction is left to the kernels, so that other code rounds alike on every processor.
add_compile_options(-fno-math-errno -ffp-contract=off -fno-semantic-interposition
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_link_options(LINKER:--as-needed)
if(GRAPNEL_WERROR)
  add_compile_options(-Werror)
endif()
if(GRAPNEL_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
elseif(GRAPNEL_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
endif()

find_package(PkgConfig REQUIRED)
add_subdirectory(src)
if(GRAPNEL_PROGRAM)
  add_subdirectory(mpi)
endif()
if(GRAPNEL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
