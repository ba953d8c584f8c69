add_test(NAME Includes.FaultsAreFound COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/includes_test.py)
set_tests_properties(Includes.FaultsAreFound PROPERTIES TIMEOUT 300 LABELS tb/ci
                     ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
