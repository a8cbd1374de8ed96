iptng_test(compat SOURCES arguments.cpp version.cpp)
