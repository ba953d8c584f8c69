#include "model/qp/transmit/qp_costs.h"

namespace pvrdma {
namespace {

double rate_or(std::uint64_t rate, double otherwise) {
  return rate != 0 ? static_cast<double>(rate) : otherwise;
}

double send_rate_of(const QpEnvironment& env) {
  return rate_or(env.params.send_rate, static_cast<double>(env.port_rate));
}

}  // namespace

QpCosts::QpCosts(const QpEnvironment& env)
    : params_(env.params),
      send_clock_(send_rate_of(env)),
      read_clock_(rate_or(env.params.read_rate, send_rate_of(env))),
      waited_(env.scope, "qp.wait_ps.own_costs") {}

void QpCosts::charge(SendContext& context, const roce::OpcodeInfo& info,
                     std::uint32_t payload_size) const {
  if (!info.has(roce::OpcodeInfo::kPayload)) return;
  const bool answers = info.is_response();
  const Time of_request =
      info.family == roce::Family::write ? params_.write_time : params_.send_time;
  const Time per_message = answers ? params_.read_time : of_request;
  if (per_message == 0 && params_.send_rate == 0 && (!answers || params_.read_rate == 0)) return;
  context.busy_until = now() + (answers ? read_clock_ : send_clock_)(payload_size) +
                       (info.has(roce::OpcodeInfo::kLast) ? per_message : 0);
}

}  // namespace pvrdma
