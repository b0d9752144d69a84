if(FULMEN_BUILD_LLM)
  target_sources(test_llm_context PRIVATE
    ${CMAKE_CURRENT_LIST_DIR}/model_file.c ${CMAKE_CURRENT_LIST_DIR}/reference.c)
  target_sources(test_llm_stack PRIVATE ${CMAKE_CURRENT_LIST_DIR}/model_file.c)
  # A model runs on the default kernel, which is fixed for the life of a process.
  set(other_kernels 5x8_portable)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
    list(APPEND other_kernels 6x16_avx2 8x6_avx2)
  endif()
  foreach(kernel IN LISTS other_kernels)
    foreach(name context stack)
      add_test(NAME llm/${name}/${kernel} COMMAND test_llm_${name})
      set_tests_properties(llm/${name}/${kernel} PROPERTIES
        LABELS llm TIMEOUT 900 ENVIRONMENT "FULMEN_KERNEL=${kernel};FULMEN_TEST_QUICK=1")
    endforeach()
  endforeach()
endif()
