# Compiles sources once for each instruction set of the architecture (src/base/isa.h), and adds the
# objects to a target:
#
#     tsr_add_simd_sources(TARGET SOURCE...)

function(tsr_add_simd_sources target)
    if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
        set(sets avx2 avx512)
    elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
        set(sets neon)
    endif()
    set(avx2_flags -mavx2 -mfma)
    set(avx512_flags -march=skylake-avx512)
    foreach(set IN LISTS sets)
        add_library(${target}_${set} OBJECT ${ARGN})
        target_compile_options(${target}_${set} PRIVATE ${${set}_flags} -ffp-contract=fast -fopenmp-simd)
        target_include_directories(${target}_${set} PRIVATE ${PROJECT_SOURCE_DIR}/src)
        target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${set}>)
    endforeach()
endfunction()
