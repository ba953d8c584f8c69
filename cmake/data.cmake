# The program finds its data in ../share/pvrdma-sim from its own folder. In the build tree that
# holds links to the sources, and in an installation copies.

# Further arguments are for install().
function(pvrdma_add_data name folder)
  set(shared ${PROJECT_BINARY_DIR}/share/pvrdma-sim)
  cmake_path(GET name PARENT_PATH parent)
  file(MAKE_DIRECTORY ${shared}/${parent})
  file(CREATE_LINK ${folder} ${shared}/${name} SYMBOLIC)
  install(DIRECTORY ${folder}/ DESTINATION share/pvrdma-sim/${name} USE_SOURCE_PERMISSIONS ${ARGN})
endfunction()

pvrdma_add_data(presets ${PROJECT_SOURCE_DIR}/sim/presets)
pvrdma_add_data(examples ${PROJECT_SOURCE_DIR}/sim/examples)
pvrdma_add_data(page ${PROJECT_SOURCE_DIR}/sim/report/page)
pvrdma_add_data(guest ${PROJECT_SOURCE_DIR}/sim/guest/scripts)
pvrdma_add_data(exec ${PROJECT_SOURCE_DIR}/sim/exec/scripts)
pvrdma_add_data(rtl ${PROJECT_SOURCE_DIR}/rtl)
pvrdma_add_data(slice ${PVRDMA_SLICE_SOURCE})
# The harness includes these when --rtl compiles it. They are not part of the interface.
pvrdma_add_data(model/core ${PROJECT_SOURCE_DIR}/model/core FILES_MATCHING PATTERN *.h)
pvrdma_add_data(model/slice ${PROJECT_SOURCE_DIR}/model/slice FILES_MATCHING PATTERN *.h)
pvrdma_add_data(waves/views ${PROJECT_SOURCE_DIR}/waves/views)
pvrdma_add_data(waves/filters ${PROJECT_SOURCE_DIR}/waves/filters)
