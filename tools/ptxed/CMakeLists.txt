iptng_tool(ptxed
  SOURCES block_text.cpp check.cpp code.cpp event_text.cpp listing.cpp
    newer_instructions.cpp settings.cpp
  LINK iptng_tools_sideband iptng_disassembly iptng_elf iptng_x86)
