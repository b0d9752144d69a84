# The target test_framework: the installed cmocka, or one that is compiled from the sources in
# CMOCKA_SOURCE_DIR, for a system that has no package of it here.
set(CMOCKA_SOURCE_DIR "" CACHE PATH "The sources of cmocka 1.1, to build it with the tests")
if(CMOCKA_SOURCE_DIR)
  add_library(test_framework STATIC ${CMOCKA_SOURCE_DIR}/src/cmocka.c)
  target_include_directories(test_framework SYSTEM PUBLIC ${CMOCKA_SOURCE_DIR}/include)
  target_compile_definitions(test_framework PRIVATE
    _GNU_SOURCE HAVE_INTTYPES_H HAVE_SIGNAL_H HAVE_STRINGS_H HAVE_GCC_THREAD_LOCAL_STORAGE)
  target_compile_options(test_framework PRIVATE -w)
else()
  find_path(CMOCKA_INCLUDE_DIR cmocka.h REQUIRED)
  find_library(CMOCKA_LIBRARY cmocka REQUIRED)
  add_library(test_framework INTERFACE)
  target_include_directories(test_framework SYSTEM INTERFACE ${CMOCKA_INCLUDE_DIR})
  target_link_libraries(test_framework INTERFACE ${CMOCKA_LIBRARY})
endif()
