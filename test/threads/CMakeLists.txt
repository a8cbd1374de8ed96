iptng_test(threads SOURCES shared_cache.cpp LINK Threads::Threads)
