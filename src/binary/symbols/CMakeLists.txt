iptng_build_in_batches()

iptng_module(symbols
  SOURCES binary.cpp debug_file.cpp demangle.cpp elf_symbols.cpp function_map.cpp names.cpp
          perf_rules.cpp plt.cpp symbol_lists.cpp symbol_table.cpp unwind_tables.cpp
          dwarf/code_ranges.cpp dwarf/debug_info.cpp dwarf/dwarf_file.cpp dwarf/line_program.cpp
          dwarf/split_units.cpp dwarf/unit_functions.cpp
  USES elf perf)
target_include_directories(iptng_symbols PRIVATE
  ${IPTNG_LIBDW_INCLUDE_DIR} ${IPTNG_LIBIBERTY_INCLUDE_DIR})
target_link_libraries(iptng_symbols PRIVATE ${IPTNG_LIBDW} ${IPTNG_LIBIBERTY})
