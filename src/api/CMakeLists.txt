iptng_module(api
  SOURCES bulk.cpp config.cpp image.cpp stream.cpp trace_buffer.cpp
  USES buffer bulk stream)
