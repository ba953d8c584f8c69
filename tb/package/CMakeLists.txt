find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(package CLI nlohmann_json::nlohmann_json)
