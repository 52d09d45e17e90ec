find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(FAST_FLOAT_INCLUDE_DIR fast_float/fast_float.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)

add_library(grapnel_private INTERFACE)
target_include_directories(grapnel_private INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(grapnel_private SYSTEM INTERFACE
  ${RANDOM123_INCLUDE_DIR} ${FAST_FLOAT_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(grapnel_private INTERFACE XXH_INLINE_ALL)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.cpp)
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/*.c)
list(FILTER sources EXCLUDE REGEX "/kernels/[^/]*$")

add_library(libgrapnel STATIC ${sources})
set_target_properties(libgrapnel PROPERTIES OUTPUT_NAME grapnel
                      ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(libgrapnel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(libgrapnel PRIVATE $<BUILD_INTERFACE:grapnel_private>
                      PUBLIC ZLIB::ZLIB Threads::Threads m)

# Every kernel source is compiled once per instruction set. Nothing else gets these flags.
set(flags_portable "")
set(flags_avx2 -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
set(flags_avx512 ${flags_avx2} -mavx512f -mavx512bw -mavx512dq -mavx512vl
                 -mprefer-vector-width=512)
set(instruction_sets portable)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
endif()
foreach(isa IN LISTS instruction_sets)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_link_libraries(kernels_${isa} PRIVATE grapnel_private)
  target_compile_definitions(kernels_${isa} PRIVATE KERNEL_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${flags_${isa}} -ffp-contract=fast)
  target_sources(libgrapnel PRIVATE $<TARGET_OBJECTS:kernels_${isa}>)
endforeach()

include(packaging/install.cmake)
