# The preset "fuzz" instruments what these programs test. Without that they mutate almost blindly,
# which is enough to keep them working, and are not worth optimising.
if(IPTNG_SANITIZE MATCHES fuzzer)
  add_compile_options(-Og)
endif()

add_library(iptng_fuzzer OBJECT execution.cpp folder.cpp fuzzer.cpp)
target_link_libraries(iptng_fuzzer PUBLIC iptng_test_support)

# The judges need speed, and their branches should not guide the search.
if(IPTNG_SANITIZE MATCHES fuzzer)
  foreach(judge iptng_fuzzer iptng_test_counts iptng_test_replay iptng_test_support)
    target_compile_options(${judge} PRIVATE -O1 -fno-sanitize=fuzzer-no-link)
  endforeach()
endif()

add_custom_target(fuzzers)

# iptng_fuzzer(NAME [target...])
# Declares the program fuzzers/NAME, from NAME.cpp.
function(iptng_fuzzer name)
  add_executable(${name}_fuzzer ${name}.cpp)
  set_target_properties(${name}_fuzzer PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  target_compile_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN} iptng_fuzzer)
  add_dependencies(fuzzers ${name}_fuzzer)
endfunction()

iptng_fuzzer(packets iptng_packet)
iptng_fuzzer(x86 iptng_x86 Zydis::Zydis)
iptng_fuzzer(flow iptng_api)
iptng_fuzzer(bulk iptng_test_counts)
iptng_fuzzer(stream)
iptng_fuzzer(api)
iptng_fuzzer(sideband ipt-sb)
iptng_fuzzer(perf_data ipt-sb)
iptng_fuzzer(kernel_code iptng_elf LibLZMA::LibLZMA ${IPTNG_ZSTD})
iptng_fuzzer(replay iptng_test_replay)

iptng_fuzzer(pttc iptng_pttc)
target_compile_definitions(pttc_fuzzer PRIVATE
  IPTNG_CASES="${PROJECT_SOURCE_DIR}/test/ptt" IPTNG_YASM="${IPTNG_YASM}")

iptng_fuzzer(symbols iptng_symbols LibLZMA::LibLZMA)
target_compile_definitions(symbols_fuzzer PRIVATE IPTNG_SAMPLES="$<TARGET_FILE_DIR:sample>/")
add_dependencies(symbols_fuzzer sample sample-ibt optimised-samples)

iptng_fuzzer(shard iptng_analysis nlohmann_json::nlohmann_json)
target_compile_definitions(shard_fuzzer PRIVATE IPTNG_PROGRAM="$<TARGET_FILE:recorded-covered>")
add_dependencies(shard_fuzzer recorded-covered)
