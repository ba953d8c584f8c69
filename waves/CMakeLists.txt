add_library(pvrdma_waves STATIC)
pvrdma_add_folders(pvrdma_waves waves)
target_link_libraries(pvrdma_waves PUBLIC pvrdma::model pvrdma_posix)

# The view that is written beside a wave file is made from these.
set(views views/request.gtkw views/doorbell.gtkw views/interrupts.gtkw views/congestion.gtkw)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${views})
foreach(view IN LISTS views)
  file(READ ${view} text)
  string(APPEND all_views "R\"view(${text})view\",\n")
endforeach()
file(CONFIGURE OUTPUT shipped_views.inc CONTENT "@all_views@" @ONLY)
target_include_directories(pvrdma_waves PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
