#include "exporter/cli/record/namer.h"

#include <condition_variable>
#include <map>
#include <mutex>

#include "base/clocks.h"
#include "base/text.h"
#include "collector/sources/rings/code_objects.h"

namespace wavemeter::recording {
namespace {

using namespace std::chrono_literals;

constexpr Duration kUnloadCheckPeriod = 50ms;
constexpr Duration kPatience = 2s;
constexpr size_t kMostOpenProcesses = 256;

}  // namespace

class Namer::State {
 public:
  explicit State(std::string procfs) : procfs_(std::move(procfs)) {}

  void ask(uint64_t kernel, KernelPlace place) {
    const std::scoped_lock lock(mutex_);
    Questions& questions = questions_[place.process];
    questions.kernels.push_back(kernel);
    questions.addresses.push_back(place.address);
    ++outstanding_;
  }

  void await_answers() {
    std::unique_lock lock(mutex_);
    answered_.wait_for(lock, kPatience, [this] { return outstanding_ == 0; });
  }

  std::vector<Name> take_names() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(names_, {});
  }

  std::vector<KernelPlace> take_unloaded() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(unloaded_, {});
  }

  Duration step() {
    std::unique_lock lock(mutex_);
    const auto asked = std::exchange(questions_, {});
    lock.unlock();
    for (const auto& [process, questions] : asked) answer(process, questions);
    if (const TimePoint now = Clock::now(); now >= next_check_) {
      const Duration before = thread_cpu_time();
      find_unloaded();
      // However many code objects there are, this takes a hundredth of a core at most.
      next_check_ = now + std::max(kUnloadCheckPeriod, 100 * (thread_cpu_time() - before));
    }
    return kUnloadCheckPeriod;
  }

 private:
  struct Questions {
    std::vector<uint64_t> kernels;
    std::vector<uint64_t> addresses;
  };

  void answer(ProcessKey process, const Questions& questions) {
    if (objects_.size() >= kMostOpenProcesses && !objects_.contains(process)) objects_.erase(objects_.begin());
    activity::CodeObjects& objects =
        objects_.try_emplace(process, activity::TenantMemory(procfs_, process)).first->second;
    std::vector<std::string> names = objects.names_of(questions.addresses);
    const std::scoped_lock lock(mutex_);
    for (size_t at = 0; at < names.size(); ++at) {
      std::string name = valid_utf8(names[at]);
      if (name.empty() || name_bytes_ + name.size() > kMostNameBytes) continue;
      name_bytes_ += name.size();
      names_.push_back({questions.kernels[at], std::move(name)});
    }
    outstanding_ -= names.size();
    answered_.notify_all();
  }

  void find_unloaded() {
    for (auto next = objects_.begin(); next != objects_.end();) {
      auto& [process, objects] = *next;
      for (const uint64_t address : objects.take_unloaded()) {
        const std::scoped_lock lock(mutex_);
        unloaded_.push_back({process, address});
      }
      next = objects.has_gone() ? objects_.erase(next) : std::next(next);
    }
  }

  // Only the thread touches these.
  std::string procfs_;
  std::map<ProcessKey, activity::CodeObjects> objects_;
  size_t name_bytes_ = 0;
  TimePoint next_check_;

  std::mutex mutex_;
  std::condition_variable answered_;
  std::map<ProcessKey, Questions> questions_;
  size_t outstanding_ = 0;
  std::vector<Name> names_;
  std::vector<KernelPlace> unloaded_;
};

Namer::Namer(std::string procfs)
    : state_(std::make_shared<State>(std::move(procfs))),
      worker_("namer", [state = state_] { return state->step(); }) {}

Namer::~Namer() { worker_.stop_within(kPatience); }

void Namer::ask(uint64_t kernel, KernelPlace place) {
  state_->ask(kernel, place);
  worker_.wake();
}

void Namer::await_answers() { state_->await_answers(); }

std::vector<Name> Namer::take_names() { return state_->take_names(); }

std::vector<KernelPlace> Namer::take_unloaded() { return state_->take_unloaded(); }

}  // namespace wavemeter::recording
