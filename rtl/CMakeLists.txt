set(PVRDMA_RTL_DIR "" CACHE PATH "A folder with another pvrdma_slice, to use in place of rtl/")
set(PVRDMA_RTL_SIZES "" CACHE STRING "Parameters of the RTL to change, such as NumCqs=65536")

set(large_sizes NumQps=65536 NumCqs=8192 NumSrqs=4096 NumPages=4096 MaxCqLog2=22 NumTimers=4096)
# Sizes that are not powers of two leave handles that a port can name and a table cannot hold.
set(small_sizes NumQps=6 NumCqs=5 NumSrqs=3 NumPages=4 MaxCqLog2=3 NumTimers=3)
foreach(size IN LISTS PVRDMA_RTL_SIZES)
  if(NOT size MATCHES "^(NumQps|NumCqs|NumSrqs|NumPages|MaxCqLog2|NumTimers)=[1-9][0-9]*$")
    message(FATAL_ERROR "PVRDMA_RTL_SIZES: '${size}' is not like one of ${large_sizes}")
  endif()
  list(TRANSFORM large_sizes REPLACE "^${CMAKE_MATCH_1}=.*" ${size})
endforeach()

set(rtl_dir ${CMAKE_CURRENT_SOURCE_DIR})
if(PVRDMA_RTL_DIR)
  get_filename_component(rtl_dir ${PVRDMA_RTL_DIR} ABSOLUTE BASE_DIR ${PROJECT_SOURCE_DIR})
endif()
if(NOT EXISTS ${rtl_dir}/pvrdma_slice.sv)
  message(FATAL_ERROR "PVRDMA_RTL_DIR: there is no pvrdma_slice.sv in '${rtl_dir}'")
endif()
set(PVRDMA_SLICE_SOURCE ${rtl_dir} PARENT_SCOPE)
set(PVRDMA_LARGE_SIZES ${large_sizes} PARENT_SCOPE)
set(PVRDMA_SMALL_SIZES ${small_sizes} PARENT_SCOPE)

add_custom_target(lint_rtl COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/verify/lint ${rtl_dir} VERBATIM)

find_program(PVRDMA_VERILATOR verilator REQUIRED)
find_package(Threads REQUIRED)
execute_process(COMMAND ${PVRDMA_VERILATOR} --getenv VERILATOR_ROOT OUTPUT_VARIABLE verilator_root
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

# Verilator's run-time library, once for all builds of the RTL. What the RTL prints goes to
# standard error, since results may be going to standard output.
file(CONFIGURE OUTPUT verilator_runtime.cpp CONTENT [[
#include <cstdio>
#define VL_PRINTF(...) std::fprintf(stderr, __VA_ARGS__)
#define VL_VPRINTF(...) std::vfprintf(stderr, __VA_ARGS__)
#include <verilated.cpp>
#include <verilated_cov.cpp>
#include <verilated_threads.cpp>
#include <verilated_vcd_c.cpp>
]])
add_library(pvrdma_verilator_runtime OBJECT ${CMAKE_CURRENT_BINARY_DIR}/verilator_runtime.cpp)
target_include_directories(pvrdma_verilator_runtime SYSTEM
                           PUBLIC ${verilator_root}/include ${verilator_root}/include/vltstd)
target_compile_definitions(pvrdma_verilator_runtime PUBLIC VL_TIME_CONTEXT)
target_compile_features(pvrdma_verilator_runtime PUBLIC cxx_std_20)
# Its tracer stores 64-bit values in an array of 32-bit ones.
target_compile_options(pvrdma_verilator_runtime PRIVATE -w -O1 -fno-sanitize=alignment)

# Makes `target`, objects that define NAME_rtl() from the RTL in DIR.
function(pvrdma_add_rtl target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NAME;DIR" "SIZES;FLAGS;DEPENDS")
  set(out ${CMAKE_CURRENT_BINARY_DIR}/${target}_verilated)
  set(tools ${PROJECT_SOURCE_DIR}/rtl/verilator)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_DIR}/*.sv ${arg_DIR}/*.svh ${arg_DIR}/*.v
       ${arg_DIR}/*.vh ${PROJECT_SOURCE_DIR}/rtl/checker/*)
  add_custom_command(
    OUTPUT ${out}/build.cpp
    COMMAND ${CMAKE_COMMAND} -Dverilator=${PVRDMA_VERILATOR} -Ddir=${arg_DIR} -Dout=${out}
            -Dname=${arg_NAME} -Dprefix=V${target} "-Dsizes=${arg_SIZES}" "-Dflags=${arg_FLAGS}"
            -P ${tools}/verilate.cmake
    DEPENDS ${sources} ${arg_DEPENDS} ${tools}/verilate.cmake ${tools}/build.cpp.in
    COMMENT "Verilating ${target}" VERBATIM)
  add_library(${target} OBJECT ${out}/build.cpp)
  target_link_libraries(${target} PRIVATE pvrdma_verilator_runtime)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  if(--trace IN_LIST arg_FLAGS)
    target_compile_definitions(${target} PRIVATE VM_TRACE=1)
  endif()
  target_compile_options(${target} PRIVATE -w -fno-sanitize=alignment) # As for the runtime.
endfunction()

set(trace_flags --trace --trace-structs --no-trace-params --trace-max-array 2)
set(large_flags ${trace_flags})
set(small_flags ${trace_flags} --coverage-line --coverage-toggle --coverage-user)
pvrdma_add_rtl(pvrdma_large_rtl NAME large DIR ${rtl_dir} SIZES ${large_sizes} FLAGS ${large_flags})
target_compile_options(pvrdma_large_rtl PRIVATE $<$<BOOL:${PVRDMA_SANITIZE}>:-O1>)

add_library(pvrdma_cosim STATIC)
add_library(pvrdma::cosim ALIAS pvrdma_cosim)
pvrdma_add_folders(pvrdma_cosim rtl/cosim rtl/design)
pvrdma_add_folders(pvrdma_cosim rtl/verilator) # Verilator's headers change after SystemC's.
target_link_libraries(pvrdma_cosim PUBLIC pvrdma_waves
                      PRIVATE pvrdma_verilator_runtime pvrdma_large_rtl Threads::Threads
                              PkgConfig::Isal ${CMAKE_DL_LIBS})

foreach(size small large)
  list(TRANSFORM ${size}_sizes PREPEND -G OUTPUT_VARIABLE parameters)
  string(JOIN " " ${size}_recipe ${parameters} ${${size}_flags})
endforeach()
execute_process(COMMAND ${PVRDMA_VERILATOR} --version OUTPUT_VARIABLE verilator_version
                COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCH "[0-9]+\\.[0-9]+" verilator_version "${verilator_version}")
set(built_in_name built-in)
if(PVRDMA_RTL_DIR)
  string(APPEND built_in_name " (from ${rtl_dir})")
endif()
configure_file(design/recipes.h.in rtl_recipes.h @ONLY)
target_include_directories(pvrdma_cosim PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

pvrdma_add_rtl(pvrdma_small_rtl NAME small DIR ${rtl_dir} SIZES ${small_sizes} FLAGS ${small_flags})
target_compile_options(pvrdma_small_rtl PRIVATE -O1)

add_library(pvrdma_verify STATIC)
pvrdma_add_folders(pvrdma_verify rtl/verify)
target_link_libraries(pvrdma_verify PUBLIC pvrdma::cosim PRIVATE pvrdma_small_rtl)

# Other simulators load this, so it has its own copy of the units and the checkers, without SystemC.
add_library(pvrdma_dpi SHARED dpi/reference.cpp)
foreach(source ../model/slice/cq_unit ../model/slice/doorbell_unit ../model/slice/streams
        cosim/checker cosim/cq_ports cosim/doorbell_ports cosim/mismatch cosim/port_checker
        cosim/scoreboard cosim/step_history)
  target_sources(pvrdma_dpi PRIVATE ${source}.cpp)
endforeach()
pvrdma_add_folders(pvrdma_dpi)
set_target_properties(pvrdma_dpi PROPERTIES UNITY_BUILD_MODE BATCH UNITY_BUILD_BATCH_SIZE 0
                      CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(pvrdma_dpi PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(pvrdma_dpi PRIVATE fmt::fmt)
target_link_options(pvrdma_dpi PRIVATE LINKER:--no-undefined)

add_executable(pvrdma-mutant-bench EXCLUDE_FROM_ALL)
pvrdma_add_folders(pvrdma-mutant-bench rtl/verify/mutation)
# A mutant finds Verilator's run-time library here.
set_target_properties(pvrdma-mutant-bench PROPERTIES ENABLE_EXPORTS ON)
target_link_libraries(pvrdma-mutant-bench PRIVATE pvrdma_verify ${CMAKE_DL_LIBS})
file(GENERATE OUTPUT mutation-settings.txt CONTENT "rtl=${rtl_dir}
bench=$<TARGET_FILE:pvrdma-mutant-bench>
compiler=${CMAKE_CXX_COMPILER}
verilator=${PVRDMA_VERILATOR}
verilator_root=${verilator_root}
small=${small_sizes}
large=${large_sizes}
")
