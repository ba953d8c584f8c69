# What `cmake --install` and `cpack` deliver.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Every installed header is a promise, so none is installed just because another includes it.
set(libraries model)
set(headers model/adapter.h model/sockets.h model/dma/blocking_bridge.h model/slice/slice_factory.h
    model/core/congestion_control.h model/core/diagnostic.h model/core/policies.h
    model/core/reports.h model/core/setting.h model/core/time.h
    model/abi/attributes.h model/abi/commands.h model/abi/options.h model/abi/registers.h
    model/abi/ring.h model/abi/shared_region.h model/abi/work.h)
if(NOT PVRDMA_MODEL_ONLY)
  # The last four only complete the link of pvrdma::cosim.
  list(APPEND libraries cosim sim waves posix verilator_runtime large_rtl)
  list(APPEND headers rtl/cosim/slice_factory.h waves/recorder.h waves/wave_options.h
       sim/verbs/cluster.h sim/verbs/verbs.h sim/host/stepping.h sim/host/verbs_types.h
       sim/fabric/ethernet_cable.h sim/tools/data_folder.h sim/tools/preset_settings.h
       sim/tools/profiler.h)
  install(TARGETS pvrdma-sim DESTINATION bin)
  install(TARGETS pvrdma_dpi)
  # sim/run builds only the program, and must leave all that is installed.
  add_dependencies(pvrdma-sim pvrdma_dpi pvrdma_tools)
  # The program writes these from its own declarations.
  set(generated ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${generated})
  install(CODE "
    execute_process(COMMAND \"$<TARGET_FILE:pvrdma-sim>\" --manual-page
                    OUTPUT_FILE \"${generated}/pvrdma-sim.1\" COMMAND_ERROR_IS_FATAL ANY)
    execute_process(COMMAND \"$<TARGET_FILE:pvrdma-sim>\" --bash-completion
                    OUTPUT_FILE \"${generated}/pvrdma-sim\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${generated}/pvrdma-sim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${generated}/pvrdma-sim
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pvrdma/${folder})
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/pvrdma)
function(pvrdma_export name)
  foreach(library IN LISTS ARGN)
    set_target_properties(pvrdma_${library} PROPERTIES EXPORT_NAME ${library})
    install(TARGETS pvrdma_${library} EXPORT ${name}
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/pvrdma)
  endforeach()
  install(EXPORT ${name} NAMESPACE pvrdma:: DESTINATION ${package_folder})
endfunction()
pvrdma_export(pvrdma-targets ${libraries})
if(NOT PVRDMA_MODEL_ONLY)
  # A component of its own, so that only its users need its libraries. The last two complete its link.
  pvrdma_export(pvrdma-tools-targets tools study report)
endif()
write_basic_package_version_file(pvrdma-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/pvrdma-config.cmake ${PROJECT_BINARY_DIR}/pvrdma-config-version.cmake
        DESTINATION ${package_folder})
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The pvrdma-sim project")
set(CPACK_PACKAGE_DESCRIPTION
    "The simulator with its presets and examples, and the libraries, headers and CMake package.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION electronics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libjs-chart.js, libsystemc-dev, libfmt-dev, libisal-dev, pkgconf, iproute2, ibverbs-providers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
    "g++, gtkwave, libcsv-dev, libpcap-dev, libtomlplusplus-dev, verilator")
execute_process(COMMAND bash -c "source cmake/setup.sh && packages_of formal guest mpich | xargs"
                WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE suggested
                OUTPUT_STRIP_TRAILING_WHITESPACE)
string(REPLACE " " ", " CPACK_DEBIAN_PACKAGE_SUGGESTS "${suggested}")
include(CPack)
