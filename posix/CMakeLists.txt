add_library(pvrdma_posix STATIC)
pvrdma_add_folders(pvrdma_posix posix)
target_include_directories(pvrdma_posix PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_link_libraries(pvrdma_posix PRIVATE fmt::fmt)
