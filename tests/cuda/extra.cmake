# The CUDA tests run on the real driver where there is a GPU, and on tools/ptxsim otherwise.
include(bench/gpu/report.cmake)

add_library(mock_cublas SHARED ${CMAKE_CURRENT_LIST_DIR}/mock_cublas.c)
target_link_libraries(mock_cublas PRIVATE fulmen)
set_target_properties(mock_cublas PROPERTIES
  OUTPUT_NAME cublas SOVERSION 13 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/cuda)

foreach(name failures host products)
  target_sources(test_cuda_${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/which_driver.c)
  target_compile_definitions(test_cuda_${name} PRIVATE
    SIMULATED_DRIVER="$<TARGET_FILE:ptxsim_driver>" SHARED_LIBRARY="$<TARGET_FILE:fulmen>")
  add_dependencies(test_cuda_${name} ptxsim_driver)
endforeach()
add_dependencies(test_cuda_failures fulmen)

file(GLOB cuda_header CONFIGURE_DEPENDS .tools/cuda/toolkit/include/cuda.h)
if(cuda_header)
  target_compile_definitions(test_cuda_declarations PRIVATE HAS_TOOLKIT)
  target_include_directories(test_cuda_declarations SYSTEM PRIVATE .tools/cuda/toolkit/include)
endif()
