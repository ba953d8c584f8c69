add_library(pvrdma_waves STATIC)
pvrdma_add_folders(pvrdma_waves waves)
target_link_libraries(pvrdma_waves PUBLIC pvrdma::model)
