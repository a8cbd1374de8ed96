iptng_tool(ptxed
  SOURCES block_text.cpp check.cpp code.cpp disassembler.cpp event_text.cpp listing.cpp
    newer_instructions.cpp settings.cpp
  LINK iptng_tools_sideband iptng_x86 Zydis::Zydis ${IPTNG_LIBELF})
target_include_directories(ptxed SYSTEM PRIVATE ${IPTNG_LIBELF_INCLUDE_DIR})
