if(TARGET test_blas_routines)
  find_library(NETLIB_BLAS libblas.so.3 PATH_SUFFIXES blas)
  target_compile_definitions(test_blas_routines PRIVATE
    NETLIB_BLAS="$<$<BOOL:${NETLIB_BLAS}>:${NETLIB_BLAS}>")
endif()

add_executable(test_blas_own_handlers_static tests/blas/test_own_handlers.c)
target_link_libraries(test_blas_own_handlers_static PRIVATE test_support fulmen_blas_static)
add_test(NAME blas/own_handlers_static COMMAND test_blas_own_handlers_static)
set_tests_properties(blas/own_handlers_static PROPERTIES LABELS blas)
add_dependencies(tests_blas test_blas_own_handlers_static)
target_link_options(test_blas_own_handlers PRIVATE ${export_all_symbols})
