iptng_test(buffer SOURCES trace.cpp writers.cpp LINK Threads::Threads)
