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
if(PVRDMA_SANITIZE AND NOT PVRDMA_FUZZ)
  add_library(pvrdma_sanitizer_hooks OBJECT tb/sanitize/defaults.cpp tb/sanitize/thread_stacks.cpp)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    # Only a shared runtime can be wrapped.
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    add_link_options(-shared-libsan LINKER:-rpath,${resources}/lib/linux)
  endif()
endif()

# Adds every source of some folders, named from the repository root, to a target. Those of one call
# are one translation unit, because SystemC's headers are most of the cost of a small one.
function(pvrdma_add_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow
                         -Wno-missing-field-initializers $<$<BOOL:${PVRDMA_WERROR}>:-Werror>)
  # Unoptimised and sanitized, a simulation takes forty times as long. The rest stays quick to compile.
  if(PVRDMA_SANITIZE AND target MATCHES "^pvrdma_(model|sim|cosim)$")
    target_compile_options(${target} PRIVATE -O1)
  endif()
  get_target_property(type ${target} TYPE)
  get_target_property(unsanitized ${target} PVRDMA_UNSANITIZED)
  if(unsanitized)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  elseif(TARGET pvrdma_sanitizer_hooks AND type STREQUAL EXECUTABLE)
    target_link_libraries(${target} PRIVATE pvrdma_sanitizer_hooks)
  endif()
  string(MAKE_C_IDENTIFIER "${ARGV1}" group)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()
