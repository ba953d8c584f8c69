# Run as a script: Verilates the RTL in `dir` into `out`, and writes `out`/build.cpp.
# Also takes `verilator`, `name`, `prefix`, and the lists `sizes` (NAME=VALUE) and `flags`.

foreach(size IN LISTS sizes)
  string(REPLACE "=" ";" pair ${size})
  set(${pair})
  list(APPEND flags -G${size})
endforeach()

file(GLOB packages RELATIVE ${dir} ${dir}/*_pkg.sv)
file(GLOB modules RELATIVE ${dir} ${dir}/*.sv ${dir}/*.v)
list(FILTER modules EXCLUDE REGEX "_pkg\\.sv$")

set(checker ${CMAKE_CURRENT_LIST_DIR}/../checker)

file(REMOVE_RECURSE ${out})
file(MAKE_DIRECTORY ${out})
# Warnings differ between versions of Verilator, so they stop `verify` and not the build.
execute_process(COMMAND ${verilator} --cc --top-module pvrdma_slice --prefix ${prefix} --Mdir ${out}
                        -O3 --assert -Wno-fatal ${flags} ${packages} ${modules}
                        -y ${checker} ${checker}/bind_checker.svh
                WORKING_DIRECTORY ${dir} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

file(GLOB includes RELATIVE ${out} ${out}/*.cpp)
list(TRANSFORM includes REPLACE "(.+)" "#include \"\\1\"")
list(JOIN includes "\n" includes)
configure_file(${CMAKE_CURRENT_LIST_DIR}/build.cpp.in ${out}/build.cpp @ONLY)
