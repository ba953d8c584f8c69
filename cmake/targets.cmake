# How every target of the project is compiled.

set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# -O3 doubles the build time and gains nothing here.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
# Packing two fields into one load stalls if they have just been stored one by one, as ours mostly have.
string(APPEND CMAKE_CXX_FLAGS_RELEASE " -fno-tree-slp-vectorize")

find_package(PkgConfig REQUIRED)

if(PVRDMA_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

# Adds every source of each folder, named from the repository root, to a target. A folder is one
# translation unit, because parsing SystemC's headers is most of the cost of a small file.
function(pvrdma_add_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers $<$<BOOL:${PVRDMA_WERROR}>:-Werror>)
  # Unoptimised and sanitized, a simulation takes forty times as long. The rest stays quick to compile.
  if(PVRDMA_SANITIZE AND target MATCHES "^pvrdma_(model|sim)$")
    target_compile_options(${target} PRIVATE -O1)
  endif()
  get_target_property(type ${target} TYPE)
  if(PVRDMA_SANITIZE AND type STREQUAL EXECUTABLE)
    target_sources(${target} PRIVATE ${PROJECT_SOURCE_DIR}/tb/sanitize/thread_stacks.cpp)
  endif()
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()
