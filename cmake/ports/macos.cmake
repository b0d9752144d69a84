# Cross-compiles for macOS with zig, which needs no SDK. Linux cannot run the results.
# MACOS_PROCESSOR is arm64 or x86_64.
set(CMAKE_SYSTEM_NAME Darwin)
set(CMAKE_SYSTEM_VERSION 22.0) # of Darwin, in macOS 13
set(MACOS_PROCESSOR arm64 CACHE STRING "arm64 or x86_64")
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES MACOS_PROCESSOR)
set(CMAKE_SYSTEM_PROCESSOR ${MACOS_PROCESSOR})
string(REPLACE arm64 aarch64 zig_target ${MACOS_PROCESSOR}-macos)
include(${CMAKE_CURRENT_LIST_DIR}/zig.cmake)
set(CMAKE_INSTALL_NAME_TOOL false CACHE FILEPATH "") # CMake insists on one; building needs none
