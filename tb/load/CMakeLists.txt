find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(load CLI pvrdma::sim nlohmann_json::nlohmann_json)
