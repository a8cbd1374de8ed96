iptng_module(buffer
  SOURCES format.cpp trace.cpp)
