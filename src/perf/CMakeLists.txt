iptng_build_in_batches()

iptng_module(perf
  SOURCES bpf.cpp events.cpp features.cpp filter.cpp inflater.cpp parse.cpp settings.cpp
  USES platform_files)
target_include_directories(iptng_perf SYSTEM PRIVATE ${IPTNG_ZSTD_INCLUDE_DIR})
target_link_libraries(iptng_perf PRIVATE ${IPTNG_ZSTD})

# Only the recorder writes, so this stays out of libipt-sb.
iptng_module(perf_writer SOURCES write.cpp USES perf)
target_include_directories(iptng_perf_writer SYSTEM PRIVATE ${IPTNG_ZSTD_INCLUDE_DIR})
target_link_libraries(iptng_perf_writer PRIVATE ${IPTNG_ZSTD})
