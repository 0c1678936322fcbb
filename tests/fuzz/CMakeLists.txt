# The fuzzer is a project of its own, for clang, with only the readers. scripts/fuzz builds it.
cmake_minimum_required(VERSION 3.22)
project(tessera_fuzzer LANGUAGES C)
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
get_filename_component(root ../.. ABSOLUTE)

add_compile_definitions(_GNU_SOURCE)
include_directories(${root}/src ${root}/tests)
add_compile_options(-O2 -gline-tables-only -fno-omit-frame-pointer)

# Guidance by coverage would only slow the checksum down.
add_library(checksum OBJECT ${root}/src/io/md5.c)

file(GLOB sources CONFIGURE_DEPENDS ${root}/src/io/tpr*.c ${root}/src/io/*_read.c
     ${root}/src/io/cpt_*.c ${root}/src/model/*.c ${root}/src/physics/*.c)
list(FILTER sources EXCLUDE REGEX "_write\\.c$")
foreach(name base/error base/pool io/energy_table io/file io/frame_source io/trajectory io/xdr)
    list(APPEND sources ${root}/src/${name}.c)
endforeach()

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_library(readers STATIC ${sources})
target_compile_options(readers PUBLIC ${sanitizers})
add_executable(fuzzer target.c exact_bounds.c ../support/damage.c ../support/readers.c)
target_link_libraries(fuzzer PRIVATE readers checksum m)
target_link_options(fuzzer PRIVATE ${sanitizers} LINKER:--wrap=tsr_pool_alloc,--wrap=mmap,--wrap=munmap)
