#pragma once

// Text in the layouts that perftest prints.

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace pvrdma::sim {

inline const std::string kRule = std::string(87, '-') + "\n";
inline const std::string kBandwidthHeader =
    " #bytes     #iterations    BW peak[MB/sec]    BW average[MB/sec]   MsgRate[Mpps]\n";
inline const std::string kOldLatencyHeader =
    " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]\n";

struct PastedBanner {
  std::string title = "RDMA_Write BW Test";
  std::string connection = "RC";
  std::string link = "IB";
  int mtu = 2048;
  std::string more;
  std::string remote_lid = "0x05";

  std::string text() const {
    return fmt::format(
        "{0}                    {1}\n"
        " Dual-port       : OFF\t\tDevice         : hca0\n"
        " Number of qps   : 1\t\tTransport type : IB\n"
        " Connection type : {2}\t\tUsing SRQ      : OFF\n"
        " Mtu             : {3}[B]\n"
        " Link type       : {4}\n"
        "{5}"
        " rdma_cm QPs\t : OFF\n"
        " Data ex. method : Ethernet\n"
        "{0}"
        " local address: LID 0x04 QPN 0x0048 PSN 0x5e21c0\n"
        " remote address: LID {6} QPN 0x0049 PSN 0x90aa17\n"
        "{0}",
        kRule, title, connection, mtu, link, more, remote_lid);
  }
};

inline std::string pasted_latency(std::string_view title, std::string_view rows) {
  return PastedBanner{.title = std::string(title)}.text() + kOldLatencyHeader + std::string(rows) +
         kRule;
}

}  // namespace pvrdma::sim
