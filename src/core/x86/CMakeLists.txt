iptng_module(x86
  SOURCES instruction.cpp
  USES platform)
