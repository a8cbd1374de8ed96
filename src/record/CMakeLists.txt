iptng_build_in_batches()

iptng_module(record
  SOURCES code.cpp engine.cpp follower.cpp log.cpp machine.cpp path_encoder.cpp perf_file.cpp
          perf_records.cpp record.cpp
  USES packet x86 perf)
target_include_directories(iptng_record PRIVATE ${IPTNG_LIBELF_INCLUDE_DIR})
target_link_libraries(iptng_record PUBLIC ipt PRIVATE ${IPTNG_LIBELF})
