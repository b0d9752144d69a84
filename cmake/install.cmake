# What `cmake --install` installs. Every path within it is relative, so the tree may be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The way between two of GNUInstallDirs' folders, each of which may be absolute.
function(fulmen_path_between result from to)
  get_filename_component(from ${from} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX}/)
  get_filename_component(to ${to} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX}/)
  file(RELATIVE_PATH path ${from} ${to})
  set(${result} ${path} PARENT_SCOPE)
endfunction()

function(fulmen_install_pkg_config name description)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "REQUIRES;REQUIRES_PRIVATE;LIBS_PRIVATE" "")
  fulmen_path_between(to_headers ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_INCLUDEDIR})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

set(libraries fulmen fulmen_static fulmen_blas fulmen_blas_static)
set(this_release "fulmen = ${PROJECT_VERSION}")
list(TRANSFORM os_libraries PREPEND -l REGEX "^[^-]" OUTPUT_VARIABLE link_flags)
list(JOIN link_flags " " link_flags)
fulmen_install_pkg_config(fulmen "Fast matrix multiplication" LIBS_PRIVATE "${link_flags}")
fulmen_install_pkg_config(fulmen_blas "BLAS routines on Fulmen" REQUIRES_PRIVATE ${this_release})
if(FULMEN_BUILD_LLM)
  list(APPEND libraries fulmen_llm fulmen_llm_static)
  fulmen_install_pkg_config(fulmen_llm "Language models on Fulmen"
    REQUIRES ${this_release} LIBS_PRIVATE "-lpcre2-8 -lutf8proc -ljansson")
endif()
install(TARGETS ${libraries} EXPORT fulmen INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

if(TARGET fulmen_system_blas)
  install(TARGETS fulmen_system_blas DESTINATION ${CMAKE_INSTALL_LIBDIR}/fulmen-blas)
endif()

file(GLOB headers CONFIGURE_DEPENDS include/fulmen/*.h)
if(NOT FULMEN_BUILD_GPU)
  list(FILTER headers EXCLUDE REGEX "/(cuda|ptx)\\.h$")
endif()
if(NOT FULMEN_BUILD_GGUF)
  list(FILTER headers EXCLUDE REGEX "/gguf\\.h$")
endif()
if(NOT FULMEN_BUILD_LLM)
  list(FILTER headers EXCLUDE REGEX "/(generate|llm|sampler|tokenizer)\\.h$")
endif()
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/fulmen)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fulmen)
configure_file(cmake/fulmen-config.cmake.in config/fulmen-config.cmake @ONLY)
write_basic_package_version_file(config/fulmen-config-version.cmake
  VERSION ${PROJECT_VERSION} COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/config/fulmen-config.cmake
  ${PROJECT_BINARY_DIR}/config/fulmen-config-version.cmake DESTINATION ${package_folder})
install(EXPORT fulmen NAMESPACE fulmen:: FILE fulmen-targets.cmake DESTINATION ${package_folder})

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/doc/fulmen)

if(FULMEN_BUILD_CLI)
  fulmen_path_between(to_libraries ${CMAKE_INSTALL_BINDIR} ${CMAKE_INSTALL_LIBDIR})
  if(top_level)
    fulmen_set_run_path(fulmen_cli "${os_origin}" "${os_origin}/${to_libraries}")
  else() # a parent may build the libraries in any folder
    set_property(TARGET fulmen_cli APPEND PROPERTY INSTALL_RPATH "${os_origin}/${to_libraries}")
  endif()
  install(TARGETS fulmen_cli)
  if(TARGET fulmen_man_page)
    install(FILES ${PROJECT_BINARY_DIR}/fulmen.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  endif()
endif()
