# Linux, and any other Unix whose linker takes GNU's options. See ../system.cmake.
if(CMAKE_SYSTEM_NAME MATCHES "^(Linux|Android)$" AND NOT FULMEN_GENERIC_POSIX)
  list(PREPEND os_folders linux)
endif()
set(os_library_flags -fno-semantic-interposition -fno-plt)
set(os_origin "$ORIGIN")
set(os_is_elf ON)

configure_file(cmake/fulmen.map.in fulmen.map @ONLY)

# As in any BLAS, the symbols of ours have no version. Their visibility alone limits them.
function(fulmen_limit_exports target kind)
  set(public_script ${PROJECT_BINARY_DIR}/fulmen.map)
  set(python_script ${PROJECT_SOURCE_DIR}/python/exports.map)
  if(${kind}_script)
    target_link_options(${target} PRIVATE LINKER:--version-script=${${kind}_script})
    set_target_properties(${target} PROPERTIES LINK_DEPENDS ${${kind}_script})
  endif()
  if(kind MATCHES "^(python|apart)$")
    target_link_options(${target} PRIVATE LINKER:-Bsymbolic)
  endif()
endfunction()
