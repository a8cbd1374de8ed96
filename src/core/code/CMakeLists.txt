iptng_module(code
  SOURCES arena.cpp memory.cpp navigator.cpp run_draft.cpp section_code.cpp
  USES x86 image)
