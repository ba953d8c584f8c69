find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(network CLI pvrdma::sim nlohmann_json::nlohmann_json)
