#pragma once

#include <string>

#include "model/qp/receive/receive_context.h"
#include "model/qp/transmit/egress.h"
#include "model/qp/transmit/send_work.h"

namespace pvrdma {

/// A line for each QP, or for each with unfinished work, that ends with what it waits for.
std::string dump_qps(const SendContexts& sends, const ReceiveContexts& receives,
                     const SendWork& work, const Egress& egress, bool only_waiting);

}  // namespace pvrdma
