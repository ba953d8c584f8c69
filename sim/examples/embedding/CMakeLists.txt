# A project of its own: copy this folder to start yours.
cmake_minimum_required(VERSION 3.25)
project(pvrdma-examples LANGUAGES CXX)

set(PVRDMA_GIT_URL "" CACHE STRING "Fetch pvrdma-sim from here instead of finding it installed")
if(PVRDMA_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(pvrdma GIT_REPOSITORY ${PVRDMA_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(pvrdma)
else()
  find_package(pvrdma 0.1 REQUIRED COMPONENTS tools)
endif()

foreach(example foreign_platform own_walker)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE pvrdma::model)
endforeach()

if(TARGET pvrdma::sim)
  add_executable(own_workload own_workload.cpp)
  target_link_libraries(own_workload PRIVATE pvrdma::sim)
endif()

if(TARGET pvrdma::tools)
  foreach(example two_adapters profiled_workload)
    add_executable(${example} ${example}.cpp)
    target_link_libraries(${example} PRIVATE pvrdma::tools)
  endforeach()
endif()
