# What differs between operating systems. Each file in systems/ changes some of these:
#
#   os_folders           those of src/os/ that serve the system, the most specific first
#   os_libraries         what libfulmen links to
#   os_library_flags     compiler flags for the libraries' files
#   os_origin            how a run path names the folder of the file that holds it
#   os_has_shared        whether it has shared libraries
#   os_has_programs      whether libfulmen_llm and the command can be built for it
#   os_probes_stack      whether its ABI has every large frame touch its pages in turn
#   os_is_elf            whether archives can hide their internal names, and libblas.so.3 is of use
#
# It also defines fulmen_limit_exports(TARGET KIND), where KIND is `public` for Fulmen's own names,
# `blas` for those of a BLAS, `python` for the extension module, or `apart` for a module that has
# its own copy of the engine.
set(os_folders posix fallback)
set(os_libraries m ${CMAKE_DL_LIBS} -pthread)
set(os_library_flags "")
set(os_origin "")
set(os_has_shared ON)
set(os_has_programs ON)
set(os_probes_stack OFF)
set(os_is_elf OFF)

# A build for Apple may name another architecture than the machine's.
set(processor ${CMAKE_SYSTEM_PROCESSOR})
if(APPLE AND CMAKE_OSX_ARCHITECTURES)
  set(processor ${CMAKE_OSX_ARCHITECTURES})
endif()

# The folder of src/kernel/ that has this processor's kernels.
if(processor MATCHES "^(x86_64|AMD64|amd64)$")
  set(kernel_folder x86)
elseif(processor MATCHES "^(aarch64|arm64|ARM64)$")
  set(kernel_folder arm)
elseif(processor STREQUAL "wasm32")
  set(kernel_folder wasm)
else()
  set(kernel_folder portable)
endif()

if(WIN32)
  include(${CMAKE_CURRENT_LIST_DIR}/systems/windows.cmake)
elseif(APPLE)
  include(${CMAKE_CURRENT_LIST_DIR}/systems/macos.cmake)
elseif(CMAKE_SYSTEM_NAME STREQUAL "WASI")
  include(${CMAKE_CURRENT_LIST_DIR}/systems/wasi.cmake)
else()
  include(${CMAKE_CURRENT_LIST_DIR}/systems/elf.cmake)
endif()

# The C files in some folders of `root`, relative to the current folder. Of two with one name, that
# of the earlier folder is taken.
function(fulmen_system_sources result root) # and the folders
  set(sources "")
  set(names "")
  foreach(folder IN LISTS ARGN)
    file(GLOB found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder}/*.c)
    foreach(source IN LISTS found)
      get_filename_component(name ${source} NAME)
      if(NOT name IN_LIST names)
        list(APPEND names ${name})
        list(APPEND sources ${source})
      endif()
    endforeach()
  endforeach()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()
