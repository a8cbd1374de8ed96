iptng_test(sideband SOURCES perf_effects.cpp perf_files.cpp session.cpp LINK ipt-sb)
