# What `cpack` makes: a tarball, and on Debian and its kin a .deb.
set(CPACK_PACKAGE_NAME fulmen)
set(CPACK_PACKAGE_VERSION ${PROJECT_VERSION})
string(TOLOWER ${CMAKE_SYSTEM_NAME} system)
set(CPACK_PACKAGE_FILE_NAME fulmen-${PROJECT_VERSION}-${system}-${processor})
set(CPACK_PACKAGE_CONTACT "The Fulmen authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "fast matrix multiplication")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_SOURCE_IGNORE_FILES "^${PROJECT_SOURCE_DIR}/(build[^/]*|[.]git|[.]tools)(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "A small C library that is fast on every shape, gives the same bits on any
number of threads, and can check its own results. This package has the shared
and static libraries, their headers, and the command.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(control ${PROJECT_BINARY_DIR}/config)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
file(WRITE ${control}/triggers "activate-noawait ldconfig\n")
if(TARGET fulmen_system_blas)
  foreach(script postinst prerm)
    configure_file(cmake/${script}.in ${control}/${script} @ONLY)
    list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/${script})
  endforeach()
endif()
if(FULMEN_BUILD_LLM)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libpcre2-dev, libutf8proc-dev, libjansson-dev") # to link libfulmen_llm.a
endif()

# dpkg describes this machine, so it cannot package a cross build.
set(CPACK_GENERATOR TGZ)
if(EXISTS /etc/debian_version AND NOT CMAKE_CROSSCOMPILING)
  list(APPEND CPACK_GENERATOR DEB)
endif()

include(CPack)
