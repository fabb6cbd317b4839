windward_test_program(unit_tests)
windward_test(unit COMMAND $<TARGET_FILE:unit_tests> LABELS unit)
