find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(design CLI pvrdma::cosim nlohmann_json::nlohmann_json)
