iptng_build_in_batches()

iptng_module(recorder
  SOURCES address_space.cpp block.cpp build_id_cache.cpp code_file.cpp complaints.cpp engine.cpp
          follower.cpp generated_code.cpp hardware.cpp machine.cpp output.cpp path_encoder.cpp
          perf_file.cpp perf_map.cpp record.cpp
  USES packet x86 perf perf_writer elf symbols)
target_include_directories(iptng_recorder PRIVATE ../valgrind_tool)

file(RELATIVE_PATH bin_to_libexec ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBEXECDIR})
target_compile_definitions(iptng_recorder PRIVATE
  IPTNG_BIN_TO_LIBEXEC="${bin_to_libexec}"
  IPTNG_VALGRIND_VERSION="$<$<BOOL:${IPTNG_BUILD_RECORDER}>:${IPTNG_VALGRIND_KIT_VERSION}>")
if(IPTNG_BUILD_RECORDER)
  add_dependencies(iptng_recorder iptng_valgrind_tool)
endif()
