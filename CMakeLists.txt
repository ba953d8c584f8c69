cmake_minimum_required(VERSION 3.25)
project(pvrdma-sim VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "SystemC model of the PVRDMA adapter, co-simulated with an RTL slice")

option(PVRDMA_TESTS "Build the tests and benchmarks" OFF)
option(PVRDMA_WERROR "Treat compiler warnings as errors" OFF)
option(PVRDMA_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PVRDMA_MODEL_ONLY "Build the adapter alone, which needs no Verilator" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/targets.cmake)

add_subdirectory(model)
if(NOT PVRDMA_MODEL_ONLY)
  add_subdirectory(waves)
  add_subdirectory(rtl)
  add_subdirectory(sim)
endif()
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(cmake/install.cmake)
if(PVRDMA_MODEL_ONLY)
  return()
endif()
include(cmake/data.cmake)
if(PVRDMA_TESTS)
  enable_testing()
  add_subdirectory(tb)
endif()
