find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(design CLI pvrdma::cosim nlohmann_json::nlohmann_json)
add_dependencies(design_test pvrdma_tools pvrdma_dpi) # All else that is installed comes with the program.
