pkg_check_modules(SystemC REQUIRED IMPORTED_TARGET GLOBAL systemc)
pkg_check_modules(Isal REQUIRED IMPORTED_TARGET GLOBAL libisal)
find_package(fmt REQUIRED GLOBAL)

add_library(pvrdma_model STATIC)
add_library(pvrdma::model ALIAS pvrdma_model)
pvrdma_add_folders(pvrdma_model model/core model/abi model/roce model/tlm model/dma model/slice)
pvrdma_add_folders(pvrdma_model model/qp model/qp/common model/qp/completion model/qp/transmit
                   model/qp/receive model/objects)
pvrdma_add_folders(pvrdma_model model model/cmd model/pci)
target_include_directories(pvrdma_model PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
# Debian's SystemC is built as C++17 and checks at link time that its users say the same.
target_compile_definitions(pvrdma_model PUBLIC SC_CPLUSPLUS=201703L)
target_link_libraries(pvrdma_model PUBLIC PkgConfig::SystemC fmt::fmt PRIVATE PkgConfig::Isal)
