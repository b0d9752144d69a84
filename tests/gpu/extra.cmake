# What the back ends share is tested on a mock device, which needs no driver.
foreach(name tiles rules)
  target_sources(test_gpu_${name} PRIVATE ${CMAKE_CURRENT_LIST_DIR}/mock_device.c)
endforeach()
foreach(backend cuda wgpu)
  target_sources(test_${backend}_products PRIVATE ${CMAKE_CURRENT_LIST_DIR}/weights.c)
endforeach()
target_link_options(test_gpu_rules PRIVATE LINKER:--wrap=fm_choose_backend)
