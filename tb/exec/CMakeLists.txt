if(NOT TARGET pvrdma_exec)
  return()
endif()

# Ordinary programs, which the tests run under the supervisor. A sanitizer would trace them too.
add_executable(scenes)
set_target_properties(scenes PROPERTIES PVRDMA_UNSANITIZED ON)
pvrdma_add_folders(scenes tb/exec/scenes)
target_include_directories(scenes PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(scenes PRIVATE -O1)
target_link_libraries(scenes PRIVATE ibverbs rdmacm)

find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(exec CLI pvrdma_exec nlohmann_json::nlohmann_json)
target_compile_definitions(exec_test PRIVATE PVRDMA_SCENES="$<TARGET_FILE:scenes>")
add_dependencies(exec_test scenes)
