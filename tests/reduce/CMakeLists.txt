if(WINDWARD_WITH_CUDA)
  windward_test_program(device_sum_tests)
  windward_test(exact.cuda COMMAND $<TARGET_FILE:device_sum_tests> BACKEND cuda LABELS unit)
endif()
