pvrdma_add_tests(roce CLI pvrdma_report PkgConfig::Pcap)
