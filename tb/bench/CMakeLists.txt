find_package(benchmark REQUIRED)

add_executable(pvrdma-bench)
pvrdma_add_folders(pvrdma-bench tb/bench)
target_link_libraries(pvrdma-bench PRIVATE pvrdma_study benchmark::benchmark pvrdma_allocator)
target_compile_definitions(pvrdma-bench PRIVATE PVRDMA_SIM_BINARY="$<TARGET_FILE:pvrdma-sim>"
                           PVRDMA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(pvrdma-bench pvrdma-sim)

# Debian's CMake and pkg-config files for ns-3 name libraries that its packages do not depend on.
find_library(NS3_CORE ns3-core)
if(NS3_CORE)
  pvrdma_add_folders(pvrdma-bench tb/bench/ns3)
  target_link_libraries(pvrdma-bench PRIVATE ns3-core ns3-network ns3-internet ns3-point-to-point)
  target_compile_definitions(pvrdma-bench PRIVATE PVRDMA_HAS_NS3)
endif()
