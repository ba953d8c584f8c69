#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "model/dma/directory_reader.h"
#include "model/qp/transmit/retirement.h"
#include "model/qp/transmit/send_engine.h"

namespace pvrdma {

/// Executes the WQEs that send nothing: FAST_REG_MR and LOCAL_INV.
class FastRegistration {
 public:
  FastRegistration(QpEnvironment& env, const SendEngines& engines, Retirement& retirement)
      : objects_(env.objects),
        directories_(env.dma, env.scope),
        engines_(engines),
        retirement_(retirement) {}

  /// Executes and completes the QP's oldest WQE.
  void execute(SendContext& context);

 private:
  void on_page_list(SendContext& context, std::vector<std::uint64_t> pages);
  void finish(SendContext& context, const std::string& problem);

  const ObjectTables& objects_;
  DirectoryReader directories_;
  const SendEngines& engines_;
  Retirement& retirement_;
};

}  // namespace pvrdma
