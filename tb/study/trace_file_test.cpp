#include "sim/study/trace_file.h"

#include <gmock/gmock.h>

#include "tb/cli/scratch.h"
#include "tb/study/refused.h"

namespace pvrdma::sim {
namespace {

using ::testing::ElementsAre;
using ::testing::FieldsAre;
using ::testing::HasSubstr;

const std::string kHeader = "time,src,dst,op,size\n";
const std::string kCleanTrace =
    kHeader + "0ns,0,1,write,64\n1.5us,1,0,read,4KiB\n2us,0,1,write,8\n";

std::vector<Arrival> arrivals_in(const std::string& text) {
  const Trace::Reader reader = read_trace(save("t.csv", text), {}, 2).open();
  std::vector<Arrival> arrivals;
  while (const std::optional<Arrival> arrival = reader()) arrivals.push_back(*arrival);
  return arrivals;
}

std::string as_utf16(const std::string& ascii) {
  std::string wide = "\xff\xfe";
  for (const char letter : ascii) wide += {letter, '\0'};
  return wide;
}

TEST(TraceFile, HasAFlowForEachSourceDestinationAndOperation) {
  const Scratch scratch;
  const Trace trace = read_trace(save("t.csv", kCleanTrace), {.name = "t", .qps = 3}, 2);
  ASSERT_EQ(trace.flows.size(), 2U);
  EXPECT_EQ(trace.flows[0].name, "t.0.1.write");
  EXPECT_EQ(trace.flows[0].count, 2U);
  EXPECT_THAT(trace.flows[0].sizes, ElementsAre(FieldsAre(8, 64, 1)));
  EXPECT_EQ(trace.flows[1].verb, Verb::read);
  EXPECT_EQ(trace.flows[1].qps, 3U);
}

TEST(TraceFile, ReadsTheSameHoweverItWasSaved) {
  const Scratch scratch;
  const std::string from_a_spreadsheet =
      "\xef\xbb\xbfsep=;\r\nLoad on \"rack 7\";;\r\n\r\nTime (µs);Source;Destination;Operation;"
      "Size [B]\r\n0;0;1;WRITE;64\r\n;;;;\r\n1,5;1;0;Read;4096\r\n2;0;1;write;8";
  const std::string reordered_with_tabs =
      "note\tbytes\top\tdst\tsrc\ttime_ns\ra\t64\twrite\t1\t0\t0\r\t4 KiB\tread\t0\t1\t1.5e3\r"
      "# a comment\rb\t8\twrite\t1\t0\t2000\r";
  const std::string typed_in_latin1 =
      "\"time\", \"src\", \"dst\", \"op\", \"size\",\n0, 0, 1, write, 64,\n"
      "\"1.5 \xb5s\",1.0,0,read,4096\n2 US,0,1,write,8\n\n";
  for (const std::string& text : {kCleanTrace, as_utf16(kCleanTrace), from_a_spreadsheet,
                                  reordered_with_tabs, typed_in_latin1}) {
    EXPECT_THAT(arrivals_in(text), ElementsAre(FieldsAre(0, 0, 64), FieldsAre(1'500'000, 1, 4096),
                                               FieldsAre(2'000'000, 0, 8)))
        << text;
  }
}

TEST(TraceFile, AQuotedCellMayHoldLineBreaks) {
  const Scratch scratch;
  EXPECT_THAT(
      arrivals_in("The 19\" rack\n\"An open title\n\"Time\r\n(us)\",src,dst,op,size,note\r\n"
                  "1,0,1,write,64,\"first\r\n\r\n# second\n2,0,1,write,8,\"\"third\"\"\"\r\n"
                  "# a 5\" comment\n3,0,1,write,32,\n"),
      ElementsAre(FieldsAre(1'000'000, 0, 64), FieldsAre(3'000'000, 0, 32)));
}

TEST(TraceFile, CalendarTimesCountFromTheFirstRowToThePicosecond) {
  const Scratch scratch;
  const std::vector<std::tuple<std::string, std::string, Time>> cases{
      {"1700000000000001000ns", "1700000000000005001ns", 4'001'000},
      {"1700000000.000001s", "1700000000.000001000003s", 3},
      {"1700000000000ms", "1700000000001500us", 1'500'000'000},
      {"1.700000000000001000e+18 ns", "1.700000000000001001E18ns", 1000},
      {"2023-11-14T22:13:20Z", "2023-11-14 23:13:20.000000004 +01:00", 4000},
      {"2023-12-31 23:59:59.5 UTC", "2023-12-31T19:00:00-0500", kSecond / 2},
      {"2024/02/28 12:00:00", "\"2024-03-01 12:00:00,250\"", 2 * 86400 * kSecond + kSecond / 4},
      {"9:59:59.999999", "10:00:00.000001", 2'000'000},
  };
  for (const auto& [first, second, gap] : cases) {
    EXPECT_THAT(arrivals_in(kHeader + first + ",0,1,write,8\n" + second + ",0,1,write,8\n"),
                ElementsAre(FieldsAre(0, 0, 8), FieldsAre(gap, 0, 8)))
        << first;
  }
  EXPECT_THAT(arrivals_in(kHeader + "3600s,0,1,write,8\n"),
              ElementsAre(FieldsAre(3600 * kSecond, 0, 8)));
}

TEST(TraceFile, RefusesWhatIsWrongOrAmbiguous) {
  const Scratch scratch;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "t.csv: found no header row"},
      {"0ns,0,1,write,64\n", "found no header row"},
      {kHeader, "no row under the header"},
      {"time,src,dst,op,szie\n",
       "t.csv:1: there is no column 'size' among: time, src, dst, op, szie"},
      {"time,src,dst,op,size,bytes\n", "more than one column could be 'size'"},
      {kHeader + "5,0,1,write,64\n", "t.csv:2: time: '5' has no unit"},
      {kHeader + "1us,0,1,write,\"1,024\"\n", "t.csv:2: size: '1,024' has a comma"},
      {kHeader + "1us,0,1,write,1.024\n", "not a whole number"},
      {kHeader + "1us,0,1,write,2.000\n", "decimals or thousands"},
      {kHeader + "#VALUE!,0,1,write,8\n", "t.csv:2: time: '#VALUE!' is not a number"},
      {kHeader + "1us,0,1,write,1,024\n", "more cells than the header"},
      {kHeader + "1us,0,1,write\n", "this row has no size"},
      {kHeader + "1us,0,2,write,1\n", "there is no node 2"},
      {kHeader + "1us,0,1,wrte,1\n", "did you mean 'write'?"},
      {kHeader + "1us,0,1,fetch_add,4\n", "atomic"},
      {kHeader + "1us,0,1,\"write,1\n", "quotation mark"},
      {kHeader + "2us,0,1,write,1\n\n1us,0,1,write,1\n", "t.csv:4: time: 1us is before"},
      {"time,src,dst,op,size,note\n1us,0,1,write,1,\"a\nb\"\n2us,0,1,write,1,\"c\n3us,0,1,write,1,"
       "\n",
       "t.csv:4: a quotation mark"},
      {kHeader + "1.7E+18ns,0,1,write,1\n", "lost its last digits"},
      {kHeader + "01/02/2024 10:00:00,0,1,write,1\n", "with the year first"},
      {kHeader + "01/02/24 10:00:00,0,1,write,1\n", "with the year first"},
      {kHeader + "2023-02-30 10:00:00,0,1,write,1\n", "is not a time"},
      {kHeader + "10:00:00 PM,0,1,write,1\n", "is not a time"},
      {kHeader + "0,0,1,write,1\n1700000000s,0,1,write,1\n", "more than 50 days"},
      {kHeader + "2024-01-01 10:00:00,0,1,write,1\n2024-01-01 11:00:00Z,0,1,write,1\n",
       "with a time zone, but the first row has a date"},
  };
  for (const auto& [text, cause] : cases) {
    save("t.csv", text);
    EXPECT_THAT(refusal_of([] { read_trace("t.csv", {}, 2); }), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace pvrdma::sim
