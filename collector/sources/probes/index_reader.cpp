#include "collector/sources/probes/index_reader.h"

#include <bpf/bpf.h>

#include <algorithm>

#include "base/fd.h"
#include "base/log.h"
#include "read_many.skel.h"
#include "read_one.skel.h"

namespace wavemeter::activity {

template <typename Skeleton>
Result<std::unique_ptr<IndexReader>> IndexReader::load_program() {
  Skeleton* skeleton = Skeleton::open_and_load();
  if (skeleton == nullptr) return fail_errno("cannot load the task iterator", errno);
  auto reader = std::make_unique<IndexReader>();
  reader->skeleton_ = {skeleton, [](void* owned) { Skeleton::destroy(static_cast<Skeleton*>(owned)); }};
  reader->program_ = bpf_object__next_program(skeleton->obj, nullptr);
  reader->batch_ = &skeleton->bss->batch;
  reader->batched_ = std::is_same_v<Skeleton, wm_read_many>;
  // A kernel that loads an iterator may still refuse to run it.
  return reader->run(::getpid(), {}).map([&] { return std::move(reader); });
}

Result<std::unique_ptr<IndexReader>> IndexReader::load() {
  route_libbpf_log();
  auto reader = load_program<wm_read_many>();
  if (reader) return reader;
  log::debug("{}; trying one iterator for each process", reader.error().message);
  return load_program<wm_read_one>();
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
    link.reset(bpf_program__attach_iter(program_, &options));
    if (!link) return fail_errno("cannot attach the task iterator", errno);
  }
  std::ranges::copy(reads, batch_->reads);
  batch_->count = static_cast<uint32_t>(reads.size());
  const UniqueFd iterator(bpf_iter_create(bpf_link__fd(link.get())));
  char nothing = 0;
  if (!iterator || ::read(iterator.get(), &nothing, 1) < 0) return fail_errno("cannot run the task iterator", errno);
  std::copy_n(batch_->reads, reads.size(), reads.begin());
  return {};
}

}  // namespace wavemeter::activity
