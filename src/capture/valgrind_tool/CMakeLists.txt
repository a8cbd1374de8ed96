# A Valgrind tool is a static program that holds Valgrind's core and no C library. So none of the
# project's options suit it, least of all those for sanitizers and coverage.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "" COMPILE_DEFINITIONS "" LINK_OPTIONS "")

add_executable(iptng_valgrind_tool blocks.c channel.c tool.c)
set_target_properties(iptng_valgrind_tool PROPERTIES
  OUTPUT_NAME iptng-amd64-linux
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/iptng
  POSITION_INDEPENDENT_CODE OFF
  INTERPROCEDURAL_OPTIMIZATION OFF
  SKIP_BUILD_RPATH ON
  UNITY_BUILD OFF)
target_include_directories(iptng_valgrind_tool SYSTEM PRIVATE ${IPTNG_VALGRIND_KIT_INCLUDE_DIRS})
target_compile_definitions(iptng_valgrind_tool PRIVATE
  VGA_amd64 VGO_linux VGP_amd64_linux VGPV_amd64_linux_vanilla)
target_compile_options(iptng_valgrind_tool PRIVATE
  -O2 -Wall -Wextra -Wshadow -Wno-unused-parameter $<$<BOOL:${IPTNG_WERROR}>:-Werror>
  -fno-pie -fno-stack-protector -fno-builtin -fno-strict-aliasing -fno-sanitize=all -fno-lto)

pkg_get_variable(load_address valgrind valt_load_address)
target_link_options(iptng_valgrind_tool PRIVATE
  -static -nodefaultlibs -nostartfiles -fno-sanitize=all
  LINKER:-u,_start,-Ttext-segment=${load_address},--wrap=vgPlain_di_notify_mmap)
target_link_directories(iptng_valgrind_tool PRIVATE ${IPTNG_VALGRIND_KIT_LIBRARY_DIRS})
target_link_libraries(iptng_valgrind_tool PRIVATE
  ${IPTNG_VALGRIND_KIT_LIBRARIES} gcc-sup-amd64-linux)

if(IPTNG_INSTALL)
  install(TARGETS iptng_valgrind_tool DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/iptng COMPONENT tools)
  install(FILES README.md TYPE DOC RENAME LICENSE.valgrind-tool COMPONENT tools)
endif()
