find_package(GTest REQUIRED)
include(GoogleTest)

add_library(pvrdma_test_main OBJECT)
pvrdma_add_folders(pvrdma_test_main tb/support)
target_link_libraries(pvrdma_test_main PUBLIC pvrdma::model GTest::gmock)

# Builds tb/<folder>/*.cpp as <folder>_test, linked with the other arguments.
function(pvrdma_add_tests folder)
  add_executable(${folder}_test)
  pvrdma_add_folders(${folder}_test tb/${folder})
  # Tests spend their time in the libraries, so optimising them only slows the build.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_compile_definitions(${folder}_test PRIVATE PVRDMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_test PRIVATE pvrdma_test_main ${ARGN})
  gtest_discover_tests(${folder}_test DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       PROPERTIES TIMEOUT 300 LABELS ${folder})
endfunction()

# Each folder of tests declares itself.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
