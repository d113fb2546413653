#include "pm4/decoder.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace wavemeter::pm4 {
namespace {

using namespace std::string_literals;
using ::testing::IsSubstring;
using Lines = std::vector<std::string>;

std::string single_spaced(std::string_view line) {
  std::string text;
  for (const std::string_view word : split(line, ' ')) text.append(text.empty() ? "" : " ").append(word);
  return text;
}

struct Decoded {
  Lines listing;
  Lines faults;
  Lines summary;
  std::string error;
};

Decoded decode(std::string_view input, std::string_view target = "", DumpFormat format = DumpFormat::kAuto) {
  Decoded out;
  Decoder decoder(find_target(target), [&](std::string_view line) { out.listing.push_back(single_spaced(line)); });
  const auto read = read_dump(input, format, [&](const Section& section) { decoder.decode(section); });
  if (!read) out.error = read.error().message;
  out.faults = decoder.faults();
  const std::string summary = decoder.summary();
  for (const std::string_view line : split(summary, '\n')) out.summary.push_back(single_spaced(line));
  return out;
}

TEST(Decoder, NamesPacketsAndTheirOperands) {
  const std::vector<std::pair<const char*, Lines>> cases = {
      {"c0023f00 15000 ffff8001 900150", {"0 INDIRECT_BUFFER address=0xffff800100015000 dwords=336 chain valid"}},
      {"c0022000 40100 2000 8001", {"0 SET_PREDICATION op=bool32 run_if=visible address=0x800100002000"}},
      {"c0022000 0 0 0", {"0 SET_PREDICATION op=clear run_if=not_visible address=0x0"}},
      {"c0031502 40 2 1 45", {"0 DISPATCH_DIRECT x=64 y=2 z=1 initiator=0x45"}},
      {"c0031503 1 1 1 8045", {"0 DISPATCH_DIRECT (predicated) x=1 y=1 z=1 initiator=0x8045 wave32"}},
      {"c0027600 207 40 1", {"0 SET_SH_REG COMPUTE_NUM_THREAD_X = 0x40", "COMPUTE_NUM_THREAD_Y = 0x1"}},
      {"c0019b00 30000216 ff", {"0 SET_SH_REG_INDEX COMPUTE_STATIC_THREAD_MGMT_SE0 = 0xff"}},
      {"c003ba04 20c 1234 242 7", {"0 SET_SH_REG_PAIRS COMPUTE_PGM_LO = 0x1234", "COMPUTE_USER_DATA_2 = 0x7"}},
      {"c003bb04 2 0242020c 1234 7",
       {"0 SET_SH_REG_PAIRS_PACKED COMPUTE_PGM_LO = 0x1234", "COMPUTE_USER_DATA_2 = 0x7"}},
      {"c0016900 0 1", {"0 SET_CONTEXT_REG DB_RENDER_CONTROL = 0x1"}},
      {"c0017900 3ffe 1", {"0 SET_UCONFIG_REG register 0xfffe = 0x1"}},
      {"c0017900 200 20030005", {"0 SET_UCONFIG_REG GRBM_GFX_INDEX = 0x20030005 (se 3, every sa, instance 5)"}},
      {"c0017900 1808 402", {"0 SET_UCONFIG_REG CP_PERFMON_CNTL = 0x402 (stop, sample)"}},
      {"c0065800 0 2 0 55001000 2a 10 c180",
       {"0 ACQUIRE_MEM address=0x2a5500100000 bytes=0x200 caches=0xc180 (GLK_INV GLV_INV GL2_INV GL2_WB)"}},
      {"c0055800 28c40000 1 0 1 0 10",
       {"0 ACQUIRE_MEM address=0x100 bytes=0x100 caches=0x28c40000 (TC_WB TCL1 TC SH_KCACHE SH_ICACHE)"}},
      {"c0064900 200528 23000000 1000 1 2a 0 0",
       {"0 RELEASE_MEM BOTTOM_OF_PIPE_TS caches=0x200 write=data32 address=0x100001000 data=0x2a int_sel=3"}},
      {"c0004600 407", {"0 EVENT_WRITE CS_PARTIAL_FLUSH"}},
      {"c0002300 4000047", {"0 PRED_EXEC xcc_mask=0x4 dwords=71"}},
      {"c0032200 1000 0 0 5", {"0 COND_EXEC address=0x1000 dwords=5"}},
      {"c0044000 6006200 d1c0 0 100008 2a55", {"0 COPY_DATA SQ_PERFCOUNTER0_LO -> 0x2a5500100008"}},
      {"c0044000 110509 0 0 1000 0", {"0 COPY_DATA timestamp -> 0x1000 (64 bits)"}},
      {"c0033700 100500 1000 0 2a", {"0 WRITE_DATA dwords=1 first=0x2a -> 0x1000"}},
      {"c0053c00 13 1000 0 1 ffffffff 4", {"0 WAIT_REG_MEM until [0x1000] & 0xffffffff == 0x1"}},
      {"c0055000 c0300000 7 0 1000 0 40", {"0 DMA_DATA value 0x7 -> 0x1000 bytes=64 sync"}},
      {"c0012800 80000000 80000000", {"0 CONTEXT_CONTROL 80000000 80000000"}},
      {"ffff1000 80000000 c0001000 0", {"0 NOP dwords=1", "1 NOP type 2", "2 NOP dwords=2"}},
  };
  for (const auto& [input, listing] : cases) {
    const Decoded decoded = decode(input);
    EXPECT_EQ(decoded.listing, listing);
    EXPECT_EQ(decoded.faults, Lines{}) << input;
  }
}

TEST(Decoder, NamesARegisterByTheTargetOrByWhatTheStreamGivesAway) {
  const std::string select = "c0017900 1b80 11 ";
  EXPECT_EQ(decode(select).listing[0], "0 SET_UCONFIG_REG TCC_PERFCOUNTER0_SELECT|GL2C_PERFCOUNTER0_SELECT = 0x11");
  EXPECT_EQ(decode(select + "c0017900 1cbf 1").listing[0], "0 SET_UCONFIG_REG TCC_PERFCOUNTER0_SELECT = 0x11");
  EXPECT_EQ(decode(select + "c0017900 1808 1").listing[0], "0 SET_UCONFIG_REG GL2C_PERFCOUNTER0_SELECT = 0x11");
  EXPECT_EQ(decode(select, "gfx90a").listing[0], "0 SET_UCONFIG_REG TCC_PERFCOUNTER0_SELECT = 0x11 (gl2c_hit)");
}

TEST(Decoder, ReportsEachFaultWithItsOffsetAndGoesOn) {
  const Decoded decoded = decode("c0004600 407  c001ee00 1 2  0 0 7  c0001500 1  c000ba00 1  c0044000 0 d040");
  EXPECT_EQ(decoded.faults,
            (Lines{
                "dword offset 2 (byte 8): unknown packet with opcode 0xee",
                "dword offset 5 (byte 20): unknown packet: 0x00000000 is a type-0 header; skipped 3 dwords",
                "dword offset 8 (byte 32): DISPATCH_DIRECT cannot be 2 dwords long",
                "dword offset 10 (byte 40): SET_SH_REG_PAIRS cannot be 2 dwords long",
                "dword offset 12 (byte 48): COPY_DATA is cut off after 3 of its 6 dwords",
            }));
  EXPECT_EQ(decoded.summary.back(), "total 6 15");
}

TEST(Decoder, SummaryCountsPacketsAndTheirPredicateBits) {
  EXPECT_EQ(decode("c0004600 407 c0031503 1 1 1 1 c0031502 1 1 1 1").summary,
            (Lines{"PACKET COUNT DWORDS", "DISPATCH_DIRECT 2 10 1 predicated", "EVENT_WRITE 1 2", "total 3 12"}));
}

std::string as_utf16(std::string_view ascii) {
  std::string bytes = "\xFF\xFE";
  for (const char c : ascii) bytes += {c, '\0'};
  return bytes;
}

TEST(Dump, EveryFormGivesTheSamePackets) {
  const Lines expected = {"0 EVENT_WRITE CS_PARTIAL_FLUSH", "2 SET_SH_REG COMPUTE_PERFCOUNT_ENABLE = 0x1"};
  for (const std::string& input : {
           "c0004600 00000407\nc0017600 0000020b 00000001\n"s,
           "\xEF\xBB\xBF# flush: first\r\nC0004600\t407\r\n\r\nC0017600 20B 1 // caf\xE9\r\n"s,
           "c0004600 # one\r407\rc0017600\r20b\r1"s,
           "{0xC0004600, /* flush */ 0x407, 0XC0017600,0x20b,0x1,};"s,
           R"(["0xc0004600", "0x407", "0xc0017600", "0x20b", "0x1"])"s,
           "0x7ffe10 <ib>:\t0xc0004600\t0x00000407\t0xc0017600\t0x0000020b\n0x7ffe20 <ib+16>:\t0x00000001\n"s,
           as_utf16("c0004600 407\r\nc0017600 20b 1\r\n"),
           "\x00\x46\x00\xC0\x07\x04\x00\x00\x00\x76\x01\xC0\x0B\x02\x00\x00\x01\x00\x00\x00"s,
       }) {
    const Decoded decoded = decode(input);
    EXPECT_EQ(decoded.listing, expected) << printable(input) << ": " << decoded.error;
  }
}

TEST(Dump, FaultsInTheInputSayWhere) {
  EXPECT_PRED_FORMAT2(IsSubstring, R"(2: "4o7" is not a hex dword)", decode("c0004600\n4o7").error);
  EXPECT_PRED_FORMAT2(IsSubstring, R"(1: "c000460000000407" is not)", decode("c000460000000407").error);
  EXPECT_EQ(decode("\x00\x10\xFF\xFF\x00\x46"s).faults,
            Lines{"dword offset 1 (byte 4): the last dword is cut off after 2 bytes"});
  EXPECT_EQ(decode("ffff1000", "", DumpFormat::kBinary).summary.back(), "total 1 2");
}

// Laid out as Mesa's ac_parse_ib prints it, with the program's own output around it.
const std::string kLog =
    "WARNING: radv is not a conformant Vulkan implementation\n"
    "12345678 rays traced\n"
    "------------------ Main IB begin - COMPUTE ------------------\n"
    "c001ba04 \x1B[1;36mSET_SH_REG_PAIRS\x1B[0m(reset_filter_cam):\n"
    "00000240 \n"
    "c0000000         \x1B[1;33mNAME_ON_THIS_CHIP\x1B[0m <- -2.0f (0xc0000000)\n"
    "                                      DATA = 0xc0000000\n"
    "c0023f00 \x1B[1;32mINDIRECT_BUFFER\x1B[0m:\n"
    "00015000         \x1B[1;33mIB_BASE_LO\x1B[0m <- 0x00015000\n"
    "ffff8001         \x1B[1;33mIB_BASE_HI\x1B[0m <- 0xffff8001\n"
    "00000005         \x1B[1;33mIB_CONTROL\x1B[0m <- 5\n"
    "         ------------------ nested begin ------------------\n"
    "    c0031503 \x1B[1;35mDISPATCH_DIRECT\x1B[0m(shader_type=compute)(predicated):\n"
    "    00000008 \n"
    "    00000001 \n"
    "    00000001 \n"
    "    00002045         \x1B[1;33mCOMPUTE_DISPATCH_INITIATOR\x1B[0m <- 8261 (0x00002045)\n"
    "         ------------------- nested end -------------------\n"
    "80000000 \x1B[1;32mNOP (type 2)\x1B[0m\n"
    "------------------- Main IB end - COMPUTE -------------------\n"
    "\n"
    "------------------ Main IB begin - SDMA ------------------\n"
    "00000001 COPY LINEAR\n"
    "c0000000     src VA low\n"
    "------------------- Main IB end - SDMA -------------------\n"
    "deadbeef is the seed\x01\n";

TEST(RadvLog, IsReadWithItsColoursAndNestedBuffers) {
  const Lines expected = {
      "# Main IB on COMPUTE (line 3)",
      "0 SET_SH_REG_PAIRS NAME_ON_THIS_CHIP = 0xc0000000",
      "3 INDIRECT_BUFFER address=0xffff800100015000 dwords=5",
      "# nested IB (line 12)",
      "0 DISPATCH_DIRECT (predicated) x=8 y=1 z=1 initiator=0x2045",
      "7 NOP type 2",
      "# Main IB on SDMA, not PM4 (line 22)",
  };
  for (const std::string& log : {kLog, as_utf16(kLog)}) {
    const Decoded decoded = decode(log);
    EXPECT_EQ(decoded.listing, expected);
    EXPECT_EQ(decoded.faults, Lines{});
  }
}

TEST(RadvLog, APacketWithLinesMissingDoesNotSwallowTheNext) {
  const Decoded decoded = decode(
      "c0022000 SET_PREDICATION\n"
      "00000000         PRED_BOOL <- 0\n"
      "c0031503 DISPATCH_DIRECT(shader_type=compute)(predicated):\n"
      "????????\n");
  EXPECT_EQ(decoded.faults,
            (Lines{"line 1, dword offset 0 (byte 0): SET_PREDICATION is cut off after 2 of its 4 dwords",
                   "line 3, dword offset 4 (byte 16): DISPATCH_DIRECT is cut off after 1 of its 5 dwords"}));
  EXPECT_EQ(decoded.summary[1], "DISPATCH_DIRECT 1 1 1 predicated");
}

}  // namespace
}  // namespace wavemeter::pm4
