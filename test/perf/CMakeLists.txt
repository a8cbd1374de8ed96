iptng_test(perf SOURCES parse.cpp attribution.cpp container.cpp finding_code.cpp format.cpp
  LINK iptng_recording iptng_perf iptng_perf_writer ipt-sb ${IPTNG_ZSTD})
target_include_directories(perf_test SYSTEM PRIVATE ${IPTNG_ZSTD_INCLUDE_DIR})
