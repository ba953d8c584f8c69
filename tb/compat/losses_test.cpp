#include "tb/compat/losses.h"

#include <gmock/gmock.h>

namespace pvrdma::sim {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(Losses, OfJsonAreKeysTypesAndWorkloadsButNotFigures) {
  const std::string released = R"({"r": [{"ns": 1, "workload": {"qps": 2}}], "load": null})";
  const auto losses = [&](const char* today) { return json_losses(released, today); };
  EXPECT_THAT(losses(R"({"r": [{"ns": 9, "new": 1, "workload": {"qps": 2}}], "load": {}})"),
              IsEmpty());
  EXPECT_THAT(losses(R"({"r": [{"ns": 1, "workload": {"qps": 2}}]})"), ElementsAre(".load"));
  EXPECT_THAT(losses(R"({"r": [{"ns": "1", "workload": {"qps": 2}}], "load": null})"),
              ElementsAre(".r[].ns: number"));
  EXPECT_THAT(losses(R"({"r": [{"ns": 1, "workload": {"qps": 1}}], "load": null})"),
              ElementsAre(".r[].workload.qps = 2"));
}

TEST(Losses, OfCsvAreColumnsAndRowsButNotFigures) {
  const std::string released = "flow,ns\na,1\nb,2\n";
  EXPECT_THAT(csv_losses(released, "flow,unit,ns\nb,0,7\nc,0,8\na,0,9\n"), IsEmpty());
  EXPECT_THAT(csv_losses(released, "flow,us\na,1\nb,2\n"), ElementsAre("column ns"));
  EXPECT_THAT(csv_losses(released, "flow,ns\na,1\n"), Contains("row b"));
}

}  // namespace
}  // namespace pvrdma::sim
