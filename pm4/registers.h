#pragma once

#include <cstdint>

// The control registers, as dword addresses. Each block's own registers are in its table.
namespace wavemeter::pm4::reg {

inline constexpr uint32_t kShBase = 0x2C00;
inline constexpr uint32_t kContextBase = 0xA000;
inline constexpr uint32_t kUconfigBase = 0xC000;

inline constexpr uint32_t kComputePerfcountEnable = 0x2E0B;
inline constexpr uint32_t kGrbmGfxIndex = 0xC200;
inline constexpr uint32_t kCpPerfmonCntl = 0xD808;
inline constexpr uint32_t kSqgPerfcounterCtrl = 0xD9D8;  // GFX12
inline constexpr uint32_t kSqPerfcounterCtrl = 0xD9E0;
inline constexpr uint32_t kSqPerfcounterMask = 0xD9E1;  // GFX9
inline constexpr uint32_t kSqPerfcounterCtrl2 = 0xD9E2;
inline constexpr uint32_t kRlcPerfmonClkCntl = 0xDCBF;  // GFX9

// Fields of GRBM_GFX_INDEX.
inline constexpr unsigned kWgpShift = 2;
inline constexpr unsigned kSaShift = 8;
inline constexpr unsigned kSeShift = 16;
inline constexpr uint32_t kEverySa = 1U << 29;
inline constexpr uint32_t kEveryInstance = 1U << 30;
inline constexpr uint32_t kEverySe = 1U << 31;
inline constexpr uint32_t kBroadcast = kEverySe | kEveryInstance | kEverySa;

// Fields of CP_PERFMON_CNTL.
inline constexpr uint32_t kPerfmonReset = 0;
inline constexpr uint32_t kPerfmonCount = 1;
inline constexpr uint32_t kPerfmonStop = 2;
inline constexpr uint32_t kPerfmonSample = 1U << 10;

}  // namespace wavemeter::pm4::reg
