windward_pytest(slurm test_jobscripts.py THROUGH ${CMAKE_CURRENT_SOURCE_DIR}/with-slurm TIMEOUT 900
                LABELS slurm ENV WINDWARD_BUILD=${PROJECT_BINARY_DIR})
# It mostly sleeps, so it starts first.
set_tests_properties(slurm PROPERTIES COST 200)
