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

iptng_test(symbols SOURCES dwarf.cpp names.cpp symbols.cpp LINK iptng_symbols)
add_dependencies(symbols_test sample sample-ibt)
target_compile_definitions(symbols_test PRIVATE
  IPTNG_SAMPLES="${CMAKE_CURRENT_BINARY_DIR}/" IPTNG_OBJCOPY="${IPTNG_OBJCOPY}")
