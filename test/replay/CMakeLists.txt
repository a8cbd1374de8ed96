# The oracle, random recordings, and the comparison. The fuzzer and the tests of calls use them too.
set(sources comparison.cpp random_machine.cpp serial/images.cpp serial/lane.cpp serial/merger.cpp)
add_library(iptng_test_replay STATIC ${sources})
target_link_libraries(iptng_test_replay PUBLIC iptng_api_perf iptng_test_support)
target_compile_options(iptng_test_replay PRIVATE -O1)
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set_target_properties(iptng_test_replay PROPERTIES UNITY_BUILD ON)
endif()

iptng_test(replay SOURCES agreement.cpp cursors.cpp mappings.cpp LINK iptng_test_replay)
# The tests name only those fields of a C structure that matter.
target_compile_options(replay_test PRIVATE -Wno-missing-field-initializers)
# Under a sanitizer or an emulator they take up to twenty times as long, and try fewer recordings.
if(IPTNG_SANITIZE OR CMAKE_CROSSCOMPILING)
  target_compile_definitions(replay_test PRIVATE IPTNG_THINNING=4)
else()
  target_compile_definitions(replay_test PRIVATE IPTNG_THINNING=1)
endif()
