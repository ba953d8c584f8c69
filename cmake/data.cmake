# The program finds its data in ../share/pvrdma-sim from its own folder. In the build tree that
# holds links to the sources, and in an installation copies.

function(pvrdma_add_data name folder)
  set(shared ${PROJECT_BINARY_DIR}/share/pvrdma-sim)
  file(MAKE_DIRECTORY ${shared})
  file(CREATE_LINK ${folder} ${shared}/${name} SYMBOLIC)
  install(DIRECTORY ${folder}/ DESTINATION share/pvrdma-sim/${name} USE_SOURCE_PERMISSIONS)
endfunction()

pvrdma_add_data(presets ${PROJECT_SOURCE_DIR}/sim/presets)
pvrdma_add_data(examples ${PROJECT_SOURCE_DIR}/sim/examples)
pvrdma_add_data(page ${PROJECT_SOURCE_DIR}/sim/report/page)
pvrdma_add_data(guest ${PROJECT_SOURCE_DIR}/sim/guest/scripts)
pvrdma_add_data(rtl ${PROJECT_SOURCE_DIR}/rtl)
pvrdma_add_data(slice ${PVRDMA_SLICE_SOURCE})
