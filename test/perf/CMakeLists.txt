iptng_test(perf SOURCES parse.cpp attribution.cpp container.cpp LINK iptng_perf ipt-sb ${IPTNG_ZSTD})
target_include_directories(perf_test SYSTEM PRIVATE ${IPTNG_ZSTD_INCLUDE_DIR})
