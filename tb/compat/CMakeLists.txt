find_package(nlohmann_json REQUIRED)
pvrdma_add_tests(compat CLI pvrdma_study nlohmann_json::nlohmann_json)
