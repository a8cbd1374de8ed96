# Settings for everything built in this directory and below, and helpers that declare targets.

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion $<$<BOOL:${IPTNG_WERROR}>:-Werror>)
endif()

if(IPTNG_SANITIZE)
  add_compile_options(-fsanitize=${IPTNG_SANITIZE} -fno-sanitize-recover=all -Og -g1)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${IPTNG_SANITIZE})
  # The examples are C, and the library that they load needs the checks for C++.
  add_link_options("$<$<LINK_LANG_AND_ID:C,Clang>:-fsanitize-link-c++-runtime;-lstdc++>")
endif()

if(IPTNG_COVERAGE)
  add_compile_options(--coverage)
  add_link_options(--coverage)
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

# The hot functions are a few dozen instructions. They are 5 to 10% faster if they start on a cache
# line, and if the compiler does not pack their scalar stores into vectors.
if(NOT MSVC)
  set(iptng_tuning -falign-functions=64 -fno-tree-slp-vectorize)
endif()

# iptng_build_in_batches()
# Compiles the targets of this directory and below as unity builds, which takes half the time. It is
# for all but the decoders, which are tuned as separate files. -DCMAKE_UNITY_BUILD=OFF overrules it.
macro(iptng_build_in_batches)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set(CMAKE_UNITY_BUILD ON)
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)
  endif()
endmacro()

# iptng_module(NAME SOURCES file... [USES module...])
# Declares the static library iptng_NAME from the current folder, whose headers are included as
# "FOLDER/header.hpp". src/ itself is on no include path: each module has a directory with one link
# to its folder, so a target sees only the headers of what it links. (Not on Windows, where making a
# link takes a privilege.)
function(iptng_module name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  if(CMAKE_HOST_WIN32)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH headers)
  else()
    set(headers ${PROJECT_BINARY_DIR}/modules/${folder})
    file(MAKE_DIRECTORY ${headers})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${headers}/${folder} SYMBOLIC)
  endif()

  list(TRANSFORM arg_USES PREPEND iptng_)
  foreach(used ${arg_USES})
    if(NOT TARGET ${used})
      message(FATAL_ERROR "iptng_${name} may not use ${used}: see src/CMakeLists.txt for the order.")
    endif()
  endforeach()
  add_library(iptng_${name} STATIC ${arg_SOURCES})
  target_include_directories(iptng_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include ${headers})
  target_link_libraries(iptng_${name} PUBLIC ${arg_USES})
  target_compile_options(iptng_${name} PRIVATE ${iptng_tuning})
endfunction()
