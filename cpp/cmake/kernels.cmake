# One kernel source, compiled for each instruction set and precision and chosen at run time.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "softroot's kernels use the vector types of GCC and Clang. "
                      "With Visual Studio, add its Clang tools and pass -T ClangCL.")
endif()

include(CheckCXXSourceCompiles)
check_cxx_source_compiles("#ifndef __x86_64__\n#error\n#endif\nint main() {}" SOFTROOT_X86)

set(levels baseline)
if(SOFTROOT_X86)
  list(APPEND levels avx2 avx512)
  set(avx2_flags -mavx2 -mfma)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512vl -mavx512bw)
  target_compile_definitions(softroot PRIVATE SOFTROOT_X86_KERNELS)
endif()

foreach(level IN LISTS levels)
  foreach(real float double)
    set(target softroot_kernels_${level}_${real})
    add_library(${target} OBJECT cpp/src/kernels/kernel_table.cpp)
    softroot_configure(${target})
    target_include_directories(${target} PRIVATE cpp/include)
    target_compile_definitions(${target} PRIVATE SOFTROOT_REAL=${real}
                               SOFTROOT_TABLE=kernels_${level}_${real})
    # Always optimised and never link-time optimised: an inline function left out of line could be
    # picked by the linker for code that must run on an older processor.
    set(flags -O3 -ffp-contract=fast -fno-math-errno ${${level}_flags})
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
      list(APPEND flags -fno-tree-ter)  # It would undo the interleaving of a Strip's vectors.
    elseif(MSVC)
      list(TRANSFORM flags PREPEND /clang:)
    endif()
    target_compile_options(${target} PRIVATE ${flags})
    set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
    target_sources(softroot PRIVATE $<TARGET_OBJECTS:${target}>)
  endforeach()
endforeach()
