find_package(GTest REQUIRED)
include(GoogleTest)

add_library(pvrdma_test_main OBJECT)
pvrdma_add_folders(pvrdma_test_main tb/support)
target_link_libraries(pvrdma_test_main PUBLIC pvrdma::model pvrdma_posix GTest::gmock)
# Tests spend their time in the libraries, so optimising them only slows the build.
target_compile_options(pvrdma_test_main PUBLIC -O0)
target_precompile_headers(pvrdma_test_main PRIVATE <gmock/gmock.h> <systemc> <tlm> <fmt/format.h>
                          <filesystem> <fstream>)

# Builds tb/<folder>/*.cpp as <folder>_test, linked with the other arguments. With CLI among them,
# the program is built too, and PVRDMA_SIM_BINARY is its path. Suites named Slow*, Guest* and
# Long* get the labels slow, guest and long, which tb/run leaves out.
function(pvrdma_add_tests folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg CLI "" "")
  set(target ${folder}_test)
  add_executable(${target})
  pvrdma_add_folders(${target} tb/${folder})
  target_precompile_headers(${target} REUSE_FROM pvrdma_test_main)
  target_compile_definitions(${target} PRIVATE PVRDMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE pvrdma_test_main ${arg_UNPARSED_ARGUMENTS})
  if(arg_CLI)
    target_compile_definitions(${target} PRIVATE PVRDMA_SIM_BINARY="$<TARGET_FILE:pvrdma-sim>")
    add_dependencies(${target} pvrdma-sim)
  endif()
  set(discovery ${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  gtest_discover_tests(${discovery} TEST_FILTER "-Slow*:*/Slow*:Guest*:*/Guest*:Long*"
                       PROPERTIES TIMEOUT 300 LABELS tb/${folder})
  gtest_discover_tests(${discovery} TEST_FILTER "Slow*:*/Slow*" PROPERTIES TIMEOUT 900 LABELS slow)
  gtest_discover_tests(${discovery} TEST_FILTER "Guest*:*/Guest*"
                       PROPERTIES TIMEOUT 1200 LABELS guest RUN_SERIAL ON)
  gtest_discover_tests(${discovery} TEST_FILTER "Long*" PROPERTIES TIMEOUT 3600 LABELS long)
endfunction()

# Each folder of tests declares itself.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
