# Hosts, fabric and workloads: what an embedder links.
add_library(pvrdma_sim STATIC)
pvrdma_add_folders(pvrdma_sim sim/host sim/fabric sim/system sim/verbs)
pvrdma_add_folders(pvrdma_sim sim/workload sim/measure)
add_library(pvrdma::sim ALIAS pvrdma_sim)
target_link_libraries(pvrdma_sim PUBLIC pvrdma::cosim)

# The rest needs more libraries, which FetchContent is spared.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET GLOBAL libpcap)
find_library(PVRDMA_LIBCSV csv REQUIRED)
find_file(PVRDMA_CHART_JS chart.min.js PATHS /usr/share/javascript/chart.js REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(PVRDMA_NLOPT nlopt_cxx REQUIRED)
find_package(tomlplusplus REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/allocator.cmake)

add_library(pvrdma_guest STATIC)
pvrdma_add_folders(pvrdma_guest sim/guest)
target_link_libraries(pvrdma_guest PUBLIC pvrdma::sim)

add_library(pvrdma_report STATIC)
pvrdma_add_folders(pvrdma_report sim/report)
target_link_libraries(pvrdma_report PUBLIC pvrdma::sim
                      PRIVATE PkgConfig::Pcap ${PVRDMA_LIBCSV}
                              $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_definitions(pvrdma_report PRIVATE PVRDMA_CHART_JS="${PVRDMA_CHART_JS}"
                           PUBLIC PVRDMA_VERSION="${PROJECT_VERSION}")

add_library(pvrdma_study STATIC)
pvrdma_add_folders(pvrdma_study sim/study)
target_link_libraries(pvrdma_study PUBLIC pvrdma_report
                      PRIVATE tomlplusplus::tomlplusplus ${PVRDMA_LIBCSV} ${CMAKE_DL_LIBS})

add_library(pvrdma_tools STATIC)
add_library(pvrdma::tools ALIAS pvrdma_tools)
pvrdma_add_folders(pvrdma_tools sim/tools)
target_link_libraries(pvrdma_tools PUBLIC pvrdma::sim PRIVATE pvrdma_study)
target_compile_definitions(pvrdma_tools PUBLIC
  $<BUILD_INTERFACE:PVRDMA_DATA_FOLDER="${PROJECT_BINARY_DIR}/share/pvrdma-sim">
  $<INSTALL_INTERFACE:PVRDMA_DATA_FOLDER="$<INSTALL_PREFIX>/share/pvrdma-sim">)

add_library(pvrdma_calibrate STATIC)
pvrdma_add_folders(pvrdma_calibrate sim/calibrate)
target_link_libraries(pvrdma_calibrate PUBLIC pvrdma_study
                      PRIVATE ${PVRDMA_NLOPT} nlohmann_json::nlohmann_json)

add_executable(pvrdma-sim)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  pkg_check_modules(Seccomp REQUIRED IMPORTED_TARGET GLOBAL libseccomp)
  add_library(pvrdma_exec STATIC)
  pvrdma_add_folders(pvrdma_exec sim/exec sim/exec/calls sim/exec/cm sim/exec/nodes sim/exec/rdma
                     sim/exec/threads sim/exec/time sim/exec/trace)
  target_link_libraries(pvrdma_exec PUBLIC pvrdma_report PRIVATE PkgConfig::Seccomp)
  # Its time goes to the kernel.
  target_compile_options(pvrdma_exec PRIVATE -Og)
  target_link_libraries(pvrdma-sim PRIVATE pvrdma_exec)
endif()
pvrdma_add_folders(pvrdma-sim sim/cli)
target_link_libraries(pvrdma-sim PRIVATE pvrdma_calibrate pvrdma_guest pvrdma_verify CLI11::CLI11
                      pvrdma_allocator)
# A user's RTL finds the harness and Verilator's run-time library here, and a plug-in its registry.
set_target_properties(pvrdma-sim PROPERTIES ENABLE_EXPORTS ON)

# Nothing here is hot, and optimising the parsers' templates is most of their build time.
target_compile_options(pvrdma_guest PRIVATE -Og)
target_compile_options(pvrdma_tools PRIVATE -Og)
target_compile_options(pvrdma_report PRIVATE -Og)
target_compile_options(pvrdma_study PRIVATE -Og)
target_compile_options(pvrdma_calibrate PRIVATE -Og)
target_compile_options(pvrdma-sim PRIVATE -O0)
set_source_files_properties(cli/flags.cpp report/json.cpp study/toml_file.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The results of hundreds of flows pass through it twice.
set_source_files_properties(report/json.cpp PROPERTIES COMPILE_OPTIONS -O2)
