find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(slice CLI pvrdma_verify pvrdma::sim nlohmann_json::nlohmann_json)

# Copies the released RTL to `name`, with each text in the list that follows replaced by the next.
function(pvrdma_edit_rtl name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/released/*.sv)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  foreach(source IN LISTS sources)
    file(READ ${source} text)
    set(edits ${ARGN})
    while(edits)
      list(POP_FRONT edits old new)
      string(REGEX REPLACE "${old}" "${new}" text "${text}")
    endwhile()
    cmake_path(GET source FILENAME file)
    file(CONFIGURE OUTPUT ${name}/${file} CONTENT "@text@" @ONLY)
  endforeach()
endfunction()

# Links the program again, with the objects of other RTL ahead of those in its libraries.
function(pvrdma_add_program name)
  add_executable(pvrdma-sim-${name} $<TARGET_OBJECTS:pvrdma-sim>)
  get_target_property(libraries pvrdma-sim LINK_LIBRARIES)
  list(REMOVE_ITEM libraries CLI11::CLI11) # Headers only, and not visible from this folder.
  target_link_libraries(pvrdma-sim-${name} PRIVATE ${ARGN} ${libraries})
  add_dependencies(slice_test pvrdma-sim-${name})
  foreach(rtl IN LISTS ARGN)
    target_compile_options(${rtl} PRIVATE -O0)
  endforeach()
endfunction()

# A slice that publishes the producer index from before the CQE.
pvrdma_edit_rtl(wrong "producer_o +<= producer" "producer_o <= entry.producer")
pvrdma_add_rtl(wrong_large NAME large DIR ${CMAKE_CURRENT_BINARY_DIR}/wrong
               SIZES ${PVRDMA_LARGE_SIZES} FLAGS --trace --trace-structs --no-trace-params)
pvrdma_add_program(wrong wrong_large)

# A correct slice with a register in front of each input.
pvrdma_edit_rtl(deeper
  "\\.((uar|setup|completion|reply)_[a-z0-9_]+)_([io])," ".\\1_\\3(\\1_staged),"
  "assign idle_o = (doorbell_idle)"
  "`include \"input_stages.svh\"\n  assign idle_o = stages_idle && \\1")
configure_file(input_stages.svh deeper/input_stages.svh COPYONLY)
pvrdma_add_rtl(deeper_large NAME large DIR ${CMAKE_CURRENT_BINARY_DIR}/deeper
               SIZES ${PVRDMA_LARGE_SIZES})
pvrdma_add_rtl(deeper_small NAME small DIR ${CMAKE_CURRENT_BINARY_DIR}/deeper
               SIZES ${PVRDMA_SMALL_SIZES})
pvrdma_add_program(deeper deeper_large deeper_small)
