# Cross-builds for i386 with Debian's compiler. An x86-64 kernel runs the tests as they are.
# `scripts/test i386` unpacks the libraries that they need into build/i386-packages.

set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR i686)
set(CMAKE_C_COMPILER i686-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER i686-linux-gnu-g++)

get_filename_component(CMAKE_FIND_ROOT_PATH ../build/i386-packages
  ABSOLUTE BASE_DIR ${CMAKE_CURRENT_LIST_DIR})
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

# Debian's own libipt is not among them, or the tests would load it in place of ours.
set(i386_usr_lib ${CMAKE_FIND_ROOT_PATH}/usr/lib/i386-linux-gnu)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-L${i386_usr_lib} -Wl,--disable-new-dtags,-rpath,${i386_usr_lib}")
