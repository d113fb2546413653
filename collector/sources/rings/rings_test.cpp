// Rings and queues in this process's own memory.
#include <elf.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <cstring>
#include <map>

#include "collector/sources/rings/code_objects.h"
#include "collector/sources/rings/queue_search.h"
#include "collector/sources/rings/ring_reader.h"
#include "test/support/heap_meter.h"
#include "test/support/temp_tree.h"

namespace wavemeter::activity {
namespace {

using namespace std::chrono_literals;

uint64_t address_of(const void* pointer) { return reinterpret_cast<uintptr_t>(pointer); }
TenantMemory own_memory() { return {"/proc", {.pid = ::getpid()}}; }

Packet dispatch(std::array<uint32_t, 3> grid, std::array<uint16_t, 3> group = {256, 1, 1}, uint64_t kernel = 64) {
  return {.type = Packet::kDispatch, .group = group, .grid = grid, .kernel = kernel};
}

Packet raw(std::array<uint64_t, 8> words) { return std::bit_cast<Packet>(words); }

TEST(Waves, AreThoseOfEachWorkgroupAddedUp) {
  for (const uint32_t wave : {32, 64}) {
    for (const std::array<uint32_t, 3> grid :
         {std::array{1U, 1U, 1U}, {1000U, 1U, 1U}, {37U, 11U, 9U}, {20U, 6U, 4U}}) {
      std::map<std::array<uint32_t, 3>, uint32_t> items;
      for (uint32_t item = 0; item < grid[0] * grid[1] * grid[2]; ++item) {
        ++items[{item % grid[0] / 10, item / grid[0] % grid[1] / 3, item / grid[0] / grid[1] / 4}];
      }
      uint32_t waves = 0;
      for (const auto& [group, count] : items) waves += (count + wave - 1) / wave;
      EXPECT_EQ(dispatch(grid, {10, 3, 4}).waves(wave == 32), waves);
    }
  }
}

// A loaded code object with one kernel.
struct alignas(4096) CodeObject {
  explicit CodeObject(const std::string& name, const char* suffix = ".kd") {
    (name + suffix).copy(strings.data() + 1, strings.size() - 2);
  }
  uint64_t kernel() const { return address_of(&descriptor); }

  Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                    .e_phoff = sizeof header,
                    .e_phnum = 2};
  std::array<Elf64_Phdr, 2> segments{
      {{.p_type = PT_LOAD, .p_filesz = 8192},
       {.p_type = PT_DYNAMIC, .p_vaddr = offsetof(CodeObject, dynamic), .p_filesz = 3 * sizeof(Elf64_Dyn)}}};
  std::array<Elf64_Dyn, 3> dynamic{
      {{DT_SYMTAB, {offsetof(CodeObject, symbol)}}, {DT_STRTAB, {offsetof(CodeObject, strings)}}, {DT_STRSZ, {64}}}};
  Elf64_Sym symbol{.st_name = 1, .st_info = STT_OBJECT, .st_value = offsetof(CodeObject, descriptor)};
  std::array<char, 64> strings{};
  alignas(4096) std::array<uint16_t, 32> descriptor{};
};

// A stand-in for ROCr, whose list has one code object.
class Names : public ::testing::Test {
 protected:
  Names() {
    const CodeObject library("_amdgpu_r_debug", "");
    tree.write("libhsa-runtime64.so", std::string(reinterpret_cast<const char*>(&library), sizeof library));
    const UniqueFd file(::open(tree.path("libhsa-runtime64.so").c_str(), O_RDONLY));
    rocr =
        static_cast<CodeObject*>(::mmap(nullptr, sizeof library, PROT_READ | PROT_WRITE, MAP_PRIVATE, file.get(), 0));
    const uint64_t first = address_of(&link);
    std::memcpy(&rocr->descriptor[4], &first, sizeof first);
  }
  ~Names() override { ::munmap(rocr, sizeof *rocr); }

  std::string name_at(uint64_t descriptor) { return objects.names_of({&descriptor, 1}).at(0); }

  const testing::TempTree tree;
  CodeObject* rocr;
  std::unique_ptr<CodeObject> loaded = std::make_unique<CodeObject>("gemm");
  std::array<char, 128> uri{};
  std::array<uint64_t, 4> link{address_of(loaded.get()), address_of(&uri)};
  CodeObjects objects{own_memory()};
};

TEST_F(Names, ComeFromAListThatMayLoop) {
  link[3] = address_of(&link);
  EXPECT_EQ(name_at(loaded->kernel()), "gemm");
  EXPECT_EQ(name_at(loaded->kernel() + 64), "");
  EXPECT_EQ(name_at(64), "");
}

TEST_F(Names, ComeFromTheSourceWhereTheLoadedCopyCannotBeRead) {
  const auto source = std::make_unique<CodeObject>("softmax");
  fmt::format("memory://1#offset={:#x}&size=8192", address_of(source.get())).copy(uri.data(), uri.size());
  loaded->header = {};
  EXPECT_EQ(name_at(loaded->kernel()), "softmax");
}

TEST_F(Names, EndWhenAnotherObjectTakesTheSamePlace) {
  ASSERT_EQ(name_at(loaded->kernel()), "gemm");
  EXPECT_THAT(objects.take_unloaded(), ::testing::IsEmpty());
  *loaded = CodeObject("norm");
  EXPECT_THAT(objects.take_unloaded(), ::testing::ElementsAre(loaded->kernel()));
  EXPECT_EQ(name_at(loaded->kernel()), "norm");
}

class Ring : public ::testing::Test {
 protected:
  static constexpr size_t kSlots = 1024;

  void write(const Packet& packet, uint64_t count = 1) {
    for (; count > 0; --count) slots[written++ % kSlots] = packet;
  }
  void retire(uint64_t count) {
    for (; count > 0; --count) slots[retired++ % kSlots].type = Packet::kInvalid;
  }
  RingReader::Reading read(bool has_wave32 = false) {
    return reader.read(owner, *commons, written, retired, has_wave32, now += 1h);
  }
  double passed() const {
    double waves = 0;
    for (const KernelWaves& sum : commons->passed.sums()) waves += sum.waves;
    return waves;
  }

  std::vector<Packet> slots{kSlots, Packet{.type = Packet::kInvalid}};
  uint64_t written = 0;
  uint64_t retired = 0;
  TimePoint now;
  RingOwner owner{own_memory()};
  std::unique_ptr<RingCommons> commons = std::make_unique<RingCommons>();
  RingReader reader{address_of(slots.data()), kSlots * sizeof(Packet), true};
};

TEST_F(Ring, ReportsADispatchOnceTheReadIndexHasPassedIt) {
  write(dispatch({640, 1, 1}));
  write(raw({Packet::kBarrierAnd}));
  write(dispatch({6400, 1, 1}, {256, 1, 1}, 128), 2);
  retire(2);
  const RingReader::Reading first = read();
  EXPECT_EQ(passed(), 10);
  EXPECT_EQ(first.state, QueueState::kWorking);
  EXPECT_EQ(first.frontier.last.waves, 10);
  EXPECT_EQ(first.frontier.next.kernel, 128);
  EXPECT_EQ(first.frontier.reach, 200);
  retire(2);
  EXPECT_EQ(read().state, QueueState::kDrained);
  EXPECT_EQ(passed(), 200);
}

TEST_F(Ring, AWriterThatKeepsItFullLosesNothing) {
  write(dispatch({64, 1, 1}), kSlots);
  read();
  for (uint32_t lap = 1; lap < 4; ++lap) {
    retire(kSlots);
    write(dispatch({64 * (lap + 1), 1, 1}), kSlots);
    EXPECT_EQ(read().verdict, PacketVerdict::kOk);
    EXPECT_EQ(passed(), kSlots * lap);
  }
}

TEST_F(Ring, ASlotThatIsTakenButNotYetWrittenIsReadLater) {
  slots[0] = dispatch({6400, 1, 1});
  slots[0].type = Packet::kInvalid;
  written = 1;
  EXPECT_EQ(read().frontier.next.waves, 0);
  slots[0] = dispatch({64, 1, 1});
  retire(1);
  read();
  EXPECT_EQ(passed(), 1);
}

TEST_F(Ring, SaysWhenItWasOverrunAndThenGoesOn) {
  write(dispatch({64, 1, 1}), kSlots + 1);
  retire(kSlots + 1);
  EXPECT_EQ(read().verdict, PacketVerdict::kOverrun);
  write(dispatch({128, 1, 1}));
  retire(1);
  EXPECT_EQ(read().verdict, PacketVerdict::kOk);
  EXPECT_EQ(passed(), 2);
}

TEST_F(Ring, ThatCannotBeReadOrAffordedIsSaidToBe) {
  write(dispatch({64, 1, 1}));
  owner.budget.spend(1000h);
  EXPECT_EQ(read().verdict, PacketVerdict::kTooCostly);
  owner = {own_memory()};
  for (const auto& [address, bytes] :
       {std::pair<uint64_t, uint64_t>(4096, 4096), {0, 4096}, {4096, 1000}, {4096, 1ULL << 40}}) {
    reader = {address, bytes, true};
    EXPECT_EQ(read().verdict, PacketVerdict::kUnreadable) << address << " " << bytes;
  }
}

TEST_F(Ring, IndicesThatGoBackOrCrossAreNotBelieved) {
  write(dispatch({64, 1, 1}), 5);
  retire(5);
  read();
  retired = 2;
  EXPECT_EQ(read().verdict, PacketVerdict::kUnreadable);
  retired = UINT64_MAX;
  EXPECT_EQ(read().verdict, PacketVerdict::kUnreadable);
}

TEST_F(Ring, OnRdnaTheDescriptorSaysHowWideWavesAre) {
  CodeObject narrow("narrow");
  const CodeObject wide("wide");
  narrow.descriptor[28] = 1U << 10;
  write(dispatch({640, 1, 1}, {64, 1, 1}, narrow.kernel()));
  write(dispatch({6400, 1, 1}, {64, 1, 1}, wide.kernel()));
  retire(2);
  read(/*has_wave32=*/true);
  EXPECT_EQ(passed(), 120);
}

TEST_F(Ring, WaitsOnlyWhileTheBarrierAtItsHeadIsShut) {
  std::array<int64_t, 2> signal = {1, 1};
  const uint64_t handle = address_of(&signal);
  constexpr uint64_t kValueBarrier = 2 << 16;
  for (const Packet& barrier : {raw({Packet::kBarrierAnd, 0, handle}), raw({Packet::kBarrierOr, handle}),
                                raw({kValueBarrier, handle, 1, 0xFF, /*less*/ 2})}) {
    signal[1] = 1;
    write(barrier);
    write(dispatch({64, 1, 1}));
    EXPECT_EQ(read().state, QueueState::kAtBarrier);
    EXPECT_EQ(read().frontier.reach, 0);
    signal[1] = 0;
    EXPECT_EQ(read().state, QueueState::kWorking);
    retire(2);
  }
  write(raw({Packet::kBarrierAnd}));
  EXPECT_EQ(read().state, QueueState::kWorking) << "a marker can hide a kernel that runs";
}

TEST_F(Ring, HipsPollingKernelWaitsWhereverTheIndexMoves) {
  const CodeObject poller("__amd_rocclr_streamOpsWait");
  const CodeObject other("tiny");
  uint64_t word = 0;
  const std::array<uint64_t, 5> arguments = {0, address_of(&word), 7, /*equal*/ 1, UINT64_MAX};
  write(dispatch({1, 1, 1}, {1, 1, 1}, other.kernel()));
  EXPECT_EQ(read().state, QueueState::kWorking);
  retire(1);
  Packet polling = dispatch({1, 1, 1}, {1, 1, 1}, poller.kernel());
  polling.arguments = address_of(&arguments);
  write(polling);
  EXPECT_EQ(read().state, QueueState::kPolling);
  retire(1);
  EXPECT_EQ(read().state, QueueState::kPolling);
  word = 7;
  EXPECT_EQ(read().state, QueueState::kDrained);
}

TEST_F(Ring, KeepsItsSizeWithAHundredThousandKernels) {
  const std::vector<char> descriptors(size_t{64} * 101'000);
  int64_t warm = 0;
  for (size_t lap = 0; lap < 100; ++lap) {
    for (size_t at = 0; at < 1000; ++at) {
      write(dispatch({64, 1, 1}, {64, 1, 1}, address_of(&descriptors[64 * (1000 * lap + at)])));
    }
    retire(1000);
    ASSERT_EQ(read(/*has_wave32=*/true).verdict, PacketVerdict::kOk);
    ASSERT_EQ(passed(), 1000);
    if (lap < 10) warm = std::max(warm, testing::heap_use.bytes);
  }
  EXPECT_LE(testing::heap_use.bytes, warm + 65536);
}

class Search : public ::testing::Test {
 protected:
  static constexpr size_t kPage = 4096;
  static constexpr uint64_t kRingBytes = 1 << 20;

  ~Search() override {
    for (const auto& [address, size] : mapped) ::munmap(address, size);
  }

  uint64_t* map(size_t size, int file = -1, off_t offset = 0) {
    void* address = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED,
                           file, offset);
    return static_cast<uint64_t*>(mapped.emplace_back(address, size).first);
  }

  // Returns the address of its write index.
  uint64_t add_queue(uint64_t gpu_id) {
    uint64_t* const queue = map(kPage);
    uint64_t* const signal = queue + 256;
    if (gpu_id != 0) {
      const UniqueFd file(::memfd_create("doorbells", 0));
      signal[0] = -1;
      signal[1] = address_of(map(kPage, file.get(), static_cast<off_t>(gpu_id << 46)));
    }
    std::ranges::copy(std::array<uint64_t, 4>{1ULL << 32, 0x10000, address_of(signal), kRingBytes / 64}, queue);
    queue[17] = 128;
    return address_of(queue + 7);
  }

  std::vector<uint64_t> search(const std::vector<uint32_t>& gpu_ids, const std::vector<uint64_t>& known = {}) {
    std::vector<SoughtQueue> sought;
    sought.reserve(gpu_ids.size());
    for (const uint32_t gpu_id : gpu_ids) sought.push_back({gpu_id, kRingBytes});
    search_queues(memory, sought, known);
    std::vector<uint64_t> found;
    found.reserve(sought.size());
    for (const SoughtQueue& queue : sought) found.push_back(queue.place.value_or(QueuePlace{}).write_index);
    return found;
  }

  TenantMemory memory = own_memory();
  std::vector<std::pair<void*, size_t>> mapped;
};

TEST_F(Search, TellsGpusApartByTheirDoorbells) {
  const uint64_t first = add_queue(7);
  const uint64_t second = add_queue(9);
  const uint64_t announced = add_queue(9);
  EXPECT_THAT(search({9, 7}, {announced}), ::testing::ElementsAre(second, first));
}

TEST_F(Search, NeedsNoDoorbellOnOneGpuButDoesNotGuess) {
  const uint64_t first = add_queue(0);
  EXPECT_THAT(search({7}), ::testing::ElementsAre(first));
  add_queue(0);
  EXPECT_THAT(search({7}), ::testing::ElementsAre(0));
  EXPECT_THAT(search({7, 9}), ::testing::ElementsAre(0, 0));
}

TEST_F(Search, TouchesNoPageThatItsOwnerHasNot) {
  uint64_t* const untouched = map(8 * kPage);
  search({7});
  std::array<unsigned char, 8> resident{};
  ASSERT_EQ(::mincore(untouched, 8 * kPage, resident.data()), 0);
  EXPECT_THAT(resident, ::testing::Each(0));
}

TEST(TenantMemory, IsGoneWithItsProcessAndNotMistakenForASuccessors) {
  const pid_t child = ::fork();
  if (child == 0) ::pause();
  TenantMemory memory("/proc", {.pid = child});
  EXPECT_EQ(memory.get<pid_t>(address_of(&child)).has_value(), true);
  EXPECT_EQ(TenantMemory("/proc", {child, /*start_ticks=*/1}).check(), TenantMemory::State::kGone);
  ::kill(child, SIGKILL);
  siginfo_t ending{};
  ::waitid(P_PID, child, &ending, WEXITED | WNOWAIT);
  EXPECT_FALSE(memory.get<pid_t>(address_of(&child)));
  EXPECT_EQ(memory.state(), TenantMemory::State::kGone);
  ::waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace wavemeter::activity
