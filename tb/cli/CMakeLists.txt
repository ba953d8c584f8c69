find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(cli CLI nlohmann_json::nlohmann_json)
