# A separate project that embeds the core: the installed package or, given SOFTROOT_SOURCE, a copy.
cmake_minimum_required(VERSION 3.21)
project(softroot_embedder CXX)
enable_testing()

if(SOFTROOT_SOURCE)
  add_subdirectory(${SOFTROOT_SOURCE} softroot)
else()
  find_package(softroot REQUIRED)
endif()

# Fully optimised and instrumented, the unrolled kernels take five times as long to compile.
# AddressSanitizer still checks each of their loads and stores.
if(SOFTROOT_SOURCE AND CMAKE_CXX_FLAGS MATCHES "-fsanitize=")
  get_directory_property(kernels DIRECTORY ${SOFTROOT_SOURCE} BUILDSYSTEM_TARGETS)
  list(FILTER kernels INCLUDE REGEX kernels)
  foreach(target IN LISTS kernels)
    target_compile_options(${target} PRIVATE -O1 -fno-sanitize-address-use-after-scope
                           -fno-sanitize=null,alignment,pointer-overflow,object-size,vptr)
  endforeach()
endif()

file(GLOB programs CONFIGURE_DEPENDS *.cpp ${MORE_PROGRAMS}/more_*.cpp)
# Tests of inner classes need the private headers, which only the source has.
if(SOFTROOT_SOURCE)
  file(GLOB inner_programs CONFIGURE_DEPENDS inner/*.cpp)
endif()

foreach(source IN LISTS programs inner_programs)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE softroot::softroot)
  if(source IN_LIST inner_programs)
    target_include_directories(${name} PRIVATE .)
    target_include_directories(${name} SYSTEM PRIVATE $<TARGET_PROPERTY:softroot,INCLUDE_DIRECTORIES>)
    target_compile_definitions(${name} PRIVATE $<TARGET_PROPERTY:softroot,COMPILE_DEFINITIONS>)
  endif()
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=thread" AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_sources(${name} PRIVATE support/plain_threads.cpp)
  endif()
  if(NOT MSVC)
    target_compile_options(${name} PRIVATE -Wall -Wextra -Werror)
  endif()
  if(NOT name STREQUAL both_jobs)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
