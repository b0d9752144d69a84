# For the toolchain files that use zig's compiler and its C libraries. They set zig_target.
# `tools/setup.sh ports` installs zig.
get_filename_component(port_scripts ${CMAKE_CURRENT_LIST_DIR}/../../tools/ports ABSOLUTE)
set(CMAKE_C_COMPILER ${port_scripts}/zig-cc.sh)
set(CMAKE_C_FLAGS_INIT "-target ${zig_target}")
set(CMAKE_AR ${port_scripts}/zig-ar.sh CACHE FILEPATH "")
set(CMAKE_RANLIB true CACHE FILEPATH "") # zig's ar writes the index itself

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
