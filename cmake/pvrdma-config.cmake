include(CMakeFindDependencyMacro)
find_dependency(PkgConfig)
find_dependency(Threads)
find_dependency(fmt)
pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET systemc)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET libisal)

include(${CMAKE_CURRENT_LIST_DIR}/pvrdma-targets.cmake)

if(tools IN_LIST pvrdma_FIND_COMPONENTS)
  find_dependency(tomlplusplus)
  pkg_check_modules(Pcap REQUIRED IMPORTED_TARGET libpcap)
  include(${CMAKE_CURRENT_LIST_DIR}/pvrdma-tools-targets.cmake)
endif()
