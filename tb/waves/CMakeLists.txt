find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(waves CLI pvrdma_waves nlohmann_json::nlohmann_json)
