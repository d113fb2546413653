#include "collector/activity/index_reader.h"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/fd.h"
#include "base/log.h"
#include "indices.skel.h"

namespace wavemeter::activity {

Result<std::unique_ptr<IndexReader>> IndexReader::load() {
  auto reader = load_program(/*batched=*/true);
  if (reader) return reader;
  log::debug("{}; trying one iterator for each process", reader.error().message);
  return load_program(/*batched=*/false);
}

Result<std::unique_ptr<IndexReader>> IndexReader::load_program(bool batched) {
  route_libbpf_log();
  auto reader = std::make_unique<IndexReader>();
  reader->batched_ = batched;
  reader->skeleton_ = {wm_indices__open(), wm_indices__destroy};
  wm_indices* skeleton = reader->skeleton_.get();
  if (skeleton == nullptr) return fail_errno("cannot open the task iterator", errno);
  bpf_program__set_autoload(batched ? skeleton->progs.wm_read_one : skeleton->progs.wm_read_many, false);
  if (const int error = wm_indices__load(skeleton)) return fail_errno("cannot load the task iterator", -error);
  // A kernel that loads an iterator may still refuse to run it.
  return reader->run(::getpid(), {}).map([&] { return std::move(reader); });
}

void IndexReader::read(std::span<IndexRead> reads) {
  while (!reads.empty()) {
    const int32_t owner = reads.front().local_pid;
    auto some = reads.first(std::min<size_t>(reads.size(), kReadsPerRun));
    if (!batched_)
      some = {some.begin(), std::ranges::find_if(some, [&](auto& read) { return read.local_pid != owner; })};
    // An iterator whose task has gone never runs its program.
    for (IndexRead& read : some) read.outcome = batched_ ? kReadFailed : kReadOwnerGone;
    if (!run(batched_ ? ::getpid() : owner, some)) {
      for (IndexRead& read : some) read.outcome = kReadFailed;
    }
    reads = reads.subspan(some.size());
  }
}

Result<> IndexReader::run(int32_t local_pid, std::span<IndexRead> reads) {
  if (local_pid == 0) return fail("the process is outside this pid namespace");
  Link& link = links_[local_pid];
  if (!link) {
    bpf_iter_link_info target{};
    target.task.tid = static_cast<uint32_t>(local_pid);
    bpf_iter_attach_opts options{.sz = sizeof(options), .link_info = &target, .link_info_len = sizeof(target)};
    const auto& programs = skeleton_->progs;
    link.reset(bpf_program__attach_iter(batched_ ? programs.wm_read_many : programs.wm_read_one, &options));
    if (!link) return fail_errno("cannot attach the task iterator", errno);
  }
  std::ranges::copy(reads, skeleton_->bss->reads);
  skeleton_->bss->read_count = static_cast<uint32_t>(reads.size());
  const UniqueFd iterator(bpf_iter_create(bpf_link__fd(link.get())));
  char nothing = 0;
  if (!iterator || ::read(iterator.get(), &nothing, 1) < 0) return fail_errno("cannot run the task iterator", errno);
  std::copy_n(skeleton_->bss->reads, reads.size(), reads.begin());
  return {};
}

}  // namespace wavemeter::activity
