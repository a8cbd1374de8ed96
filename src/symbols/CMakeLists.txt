iptng_build_in_batches()

iptng_module(symbols
  SOURCES binary.cpp debug_file.cpp debug_info.cpp demangle.cpp dwarf_file.cpp elf_file.cpp
          elf_symbols.cpp names.cpp perf_rules.cpp plt.cpp symbol_lists.cpp symbol_table.cpp)
target_include_directories(iptng_symbols PRIVATE
  ${IPTNG_LIBELF_INCLUDE_DIR} ${IPTNG_LIBDW_INCLUDE_DIR} ${IPTNG_LIBIBERTY_INCLUDE_DIR})
target_link_libraries(iptng_symbols PRIVATE ${IPTNG_LIBDW} ${IPTNG_LIBELF} ${IPTNG_LIBIBERTY} fmt::fmt)
