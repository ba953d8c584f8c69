#include "model/core/parameters.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/adapter_params.h"
#include "model/core/input_error.h"

namespace pvrdma {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Quantity, ReadsWhatPeopleType) {
  EXPECT_EQ(parse_quantity("250ns", Unit::time), 250'000U);
  EXPECT_EQ(parse_quantity(" 1.5\u00a0\u00b5s ", Unit::time), 1'500'000U);
  EXPECT_EQ(parse_quantity("0", Unit::time), 0U);
  EXPECT_EQ(parse_quantity("86400.000000000001 S", Unit::time), 86'400'000'000'000'001U);
  EXPECT_EQ(parse_quantity("4 kib", Unit::size), 4096U);
  EXPECT_EQ(parse_quantity("1.5M", Unit::size), 1'572'864U);
  EXPECT_EQ(parse_quantity("2.5Gb/s", Unit::bit_rate), 2'500'000'000U);
  EXPECT_EQ(parse_quantity("500MHz", Unit::frequency), 500'000'000U);
  EXPECT_EQ(parse_quantity("1e6", Unit::count), 1'000'000U);
  EXPECT_EQ(parse_fraction("1 %"), 0.01);
}

TEST(Quantity, RefusesWhatIsWrongOrAmbiguous) {
  const auto refusal = [](const char* text, Unit unit) {
    return [=] { parse_quantity(text, unit); };
  };
  EXPECT_THAT(refusal("10", Unit::time), ThrowsMessage<InputError>(HasSubstr("ps, ns, us, ms, s")));
  EXPECT_THAT(refusal("4KB", Unit::size), ThrowsMessage<InputError>(HasSubstr("KiB")));
  EXPECT_THAT(refusal("10GB/s", Unit::bit_rate),
              ThrowsMessage<InputError>(HasSubstr("bytes per second")));
  EXPECT_THAT(refusal("1,500ns", Unit::time), ThrowsMessage<InputError>(HasSubstr("comma")));
  EXPECT_THAT(refusal("-1ns", Unit::time), ThrowsMessage<InputError>(HasSubstr("negative")));
  EXPECT_THAT(refusal("nan", Unit::count), ThrowsMessage<InputError>(HasSubstr("not a number")));
  EXPECT_THAT(refusal("1e9s", Unit::time), ThrowsMessage<InputError>(HasSubstr("too large")));
  EXPECT_THAT(refusal("1.5", Unit::count), ThrowsMessage<InputError>(HasSubstr("whole")));
}

TEST(Quantity, PrintsTheShortestExactText) {
  EXPECT_EQ(format_quantity(1'500'000, Unit::time), "1.5us");
  EXPECT_EQ(format_quantity(1'000'001, Unit::time), "1000.001ns");
  EXPECT_EQ(format_quantity(4097, Unit::size), "4097B");
  EXPECT_EQ(format_quantity(1 << 20, Unit::size), "1MiB");
  EXPECT_EQ(format_quantity(100'000'000'000, Unit::bit_rate), "100Gbps");
}

TEST(Parameters, EveryDefaultIsInsideItsRange) {
  AdapterParams params;
  ParameterTable table;
  params.declare(table);
  for (const Parameter& parameter : table.all()) {
    const std::string value = parameter.get();
    table.set(parameter.name, value);
    EXPECT_EQ(parameter.get(), value);
  }
}

TEST(Parameters, ARefusedValueChangesNothingAndNamesTheWayOut) {
  AdapterParams params;
  ParameterTable table;
  params.declare(table);
  table.set("device.mtu", "1KiB");
  EXPECT_THAT([&] { table.set("device.mtu", "1500"); },
              ThrowsMessage<InputError>(HasSubstr("256B to 4KiB, a power of two")));
  EXPECT_EQ(params.device.mtu, 1024U);
  EXPECT_THAT([&] { table.set("dma.tbl_entries", "1"); },
              ThrowsMessage<InputError>(HasSubstr("'dma.tlb_entries'")));
  EXPECT_THAT([&] { table.set("clock", "1"); },
              ThrowsMessage<InputError>(HasSubstr("'slice.clock'")));
}

}  // namespace
}  // namespace pvrdma
