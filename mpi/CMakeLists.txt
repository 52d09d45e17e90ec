set(HDF5_PREFER_PARALLEL ON)
set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON)
find_package(MPI REQUIRED COMPONENTS C)
find_package(HDF5 REQUIRED COMPONENTS C)
# HDF5_IS_PARALLEL misses HDF5 2, so the library's own header is asked.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${HDF5_C_INCLUDE_DIRS})
check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h HDF5_HAS_MPI)
if(NOT HDF5_HAS_MPI)
  message(FATAL_ERROR "grapnel needs HDF5 built for MPI (Debian: libhdf5-openmpi-dev)")
endif()
find_library(CJSON_LIBRARY cjson REQUIRED)
find_path(CJSON_INCLUDE_DIR cJSON.h PATH_SUFFIXES cjson REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
# Code under plugin/ is loaded on demand, and is built by its module.
list(FILTER sources EXCLUDE REGEX "/mpi/(main\\.c$|[^/]+/plugin/)")

add_library(program STATIC ${sources})
target_include_directories(program PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}
                           ${PROJECT_SOURCE_DIR}/src)
target_include_directories(program SYSTEM PUBLIC ${HDF5_C_INCLUDE_DIRS}
                           ${XXHASH_INCLUDE_DIR} ${CJSON_INCLUDE_DIR})
target_compile_definitions(program PUBLIC GRAPNEL_VERSION="${PROJECT_VERSION}" XXH_INLINE_ALL)
target_link_libraries(program PUBLIC libgrapnel MPI::MPI_C ${HDF5_C_LIBRARIES} ${CJSON_LIBRARY})

add_executable(grapnel main.c)
target_link_libraries(grapnel PRIVATE program)

# A module that needs more than its sources says so in its own module.cmake.
file(GLOB modules CONFIGURE_DEPENDS */module.cmake)
foreach(module IN LISTS modules)
  include(${module})
endforeach()
