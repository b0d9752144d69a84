# Cross-compiles for Windows with Debian's or Ubuntu's mingw-w64, and runs the tests under wine.
# `tools/setup.sh ports` installs both.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR x86_64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-win32)
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)

set(CMAKE_FIND_ROOT_PATH /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)

get_filename_component(wine_script ${CMAKE_CURRENT_LIST_DIR}/../../tools/ports/wine.sh ABSOLUTE)
set(CMAKE_CROSSCOMPILING_EMULATOR ${wine_script})
