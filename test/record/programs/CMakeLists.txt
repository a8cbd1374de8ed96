# Valgrind runs these, and cannot run a program that has sanitizers.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "-O0;-Wall;-Wextra" LINK_OPTIONS "")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(recorded_programs)
foreach(source covered.c dlopen.c exceptions.cpp faults.c fork-exec.c function-pointers.c
               includes.c longjmp.c recursion.c signals.c threads.c)
  get_filename_component(name ${source} NAME_WE)
  add_executable(recorded-${name} ${source})
  set_target_properties(recorded-${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(recorded-${name} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_dependencies(recorded_programs recorded-${name})
endforeach()
target_compile_options(recorded-covered PRIVATE -g)
target_compile_options(recorded-includes PRIVATE -g)
