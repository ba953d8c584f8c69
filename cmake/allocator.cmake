# The allocator of the program and the benchmark; an embedder keeps its own. jemalloc packs objects
# of one size together, here on huge pages, which spares hundreds of hosts most of their TLB misses.

if(PVRDMA_SANITIZE)
  add_library(pvrdma_allocator INTERFACE) # AddressSanitizer brings its own.
  return()
endif()

pkg_check_modules(Jemalloc REQUIRED IMPORTED_TARGET GLOBAL jemalloc)
file(CONFIGURE OUTPUT allocator.cpp CONTENT "const char* malloc_conf = \"thp:always\";\n")
add_library(pvrdma_allocator OBJECT ${CMAKE_CURRENT_BINARY_DIR}/allocator.cpp)
target_link_libraries(pvrdma_allocator PUBLIC PkgConfig::Jemalloc)
