add_executable(dense_layer dense_layer.c)
target_link_libraries(dense_layer PRIVATE fulmen)
add_test(NAME example_dense_layer COMMAND dense_layer)

# It needs a model, so tests/cli/test_run.py runs it.
if(FULMEN_BUILD_LLM)
  add_executable(generate generate.c)
  target_link_libraries(generate PRIVATE fulmen_llm)
endif()

add_executable(vector_add vector_add.c)
target_link_libraries(vector_add PRIVATE fulmen)
if(ptxsim IN_LIST test_folders)
  add_test(NAME example_vector_add COMMAND vector_add)
  set_tests_properties(example_vector_add PROPERTIES
    ENVIRONMENT LD_LIBRARY_PATH=${PROJECT_BINARY_DIR}/ptxsim
    PASS_REGULAR_EXPRESSION "The sum is 11 22 33"
    FAIL_REGULAR_EXPRESSION Sanitizer
    DISABLED ${CMAKE_CROSSCOMPILING}) # the emulator sets its own library path
endif()
