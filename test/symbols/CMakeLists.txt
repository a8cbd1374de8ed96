# One library in several forms. Its code is never run. Tests damage it byte by byte, so its bytes do
# not depend on where it is built.
set(fixed_paths
  -fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=/source -fdebug-prefix-map=${PROJECT_BINARY_DIR}=/build)
function(iptng_sample_library name)
  add_library(${name} MODULE sample.cpp)
  set_target_properties(${name} PROPERTIES
    COMPILE_OPTIONS "-O0;-g;-fcf-protection=full;${fixed_paths}"
    LINK_OPTIONS "LINKER:--build-id;${ARGN}"
    CXX_VISIBILITY_PRESET default PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
iptng_sample_library(sample)
iptng_sample_library(sample-ibt LINKER:-z,ibtplt)
add_custom_command(TARGET sample POST_BUILD
  COMMAND ${CMAKE_OBJCOPY} --only-keep-debug --compress-debug-sections sample.so sample.debug
  COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=sample.debug sample.so stripped.so)

# A library of two optimised units, with its DWARF whole, in .dwo files, and in a package of those.
# GNU's dwp knows only DWARF 4, and LLVM's never ends on some of GCC's DWARF 5.
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  find_program(IPTNG_DWP llvm-dwp)
  set(package_versions 4,5)
else()
  find_program(IPTNG_DWP dwp)
  set(package_versions 4)
endif()
set(whole_options)
set(split_options -gsplit-dwarf)
foreach(version 4 5)
  foreach(form whole split)
    set(name ${form}-${version})
    set(compile ${CMAKE_C_COMPILER} -O2 -fPIC -gdwarf-${version} ${${form}_options}
      -fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=/source
      -fdebug-prefix-map=${CMAKE_CURRENT_BINARY_DIR}=/build -c ${CMAKE_CURRENT_SOURCE_DIR}/inlined.c)
    add_custom_command(OUTPUT ${name}.so DEPENDS inlined.c
      COMMAND ${compile} -DENTRY=first -o ${name}-first.o
      COMMAND ${compile} -DENTRY=second -o ${name}-second.o
      COMMAND ${CMAKE_C_COMPILER} -shared ${name}-first.o ${name}-second.o -o ${name}.so)
    list(APPEND optimised ${name}.so)
  endforeach()
  if(IPTNG_DWP AND package_versions MATCHES ${version})
    add_custom_command(OUTPUT package-${version}.dwp DEPENDS ${name}.so
      COMMAND ${IPTNG_DWP} ${name}-first.dwo ${name}-second.dwo -o package-${version}.dwp)
    list(APPEND optimised package-${version}.dwp)
  endif()
endforeach()
add_custom_target(optimised-samples DEPENDS ${optimised})

iptng_test(symbols SOURCES debug_info.cpp dwarf.cpp functions.cpp names.cpp symbols.cpp
  LINK iptng_symbols LibLZMA::LibLZMA)
add_dependencies(symbols_test sample sample-ibt optimised-samples)
target_compile_definitions(symbols_test PRIVATE
  IPTNG_SAMPLES="${CMAKE_CURRENT_BINARY_DIR}/" IPTNG_OBJCOPY="${IPTNG_OBJCOPY}")
if(IPTNG_DWP)
  target_compile_definitions(symbols_test PRIVATE IPTNG_PACKAGE_VERSIONS=${package_versions})
endif()
