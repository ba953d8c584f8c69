pvrdma_add_tests(roce pvrdma_report PkgConfig::Pcap)
