iptng_module(api
  SOURCES image.cpp stream.cpp trace_buffer.cpp
  USES buffer stream)
