#include "solver/team.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <cstdlib>
#include <iterator>
#include <map>
#include <set>
#include <sstream>

#include "core/parallel.hpp"
#include "core/text.hpp"
#include "devices/decide.hpp"
#include "devices/detect.hpp"
#include "devices/host.hpp"
#include "solver/progress.hpp"

namespace windward {
namespace {

/// Every rank's list of words or numbers.
template <class T>
std::vector<std::vector<T>> gather_lists(const Communicator& ranks, const std::vector<T>& mine) {
  std::vector<std::vector<T>> lists;
  for (const std::string& text : ranks.all_gather(fmt::format("{}", fmt::join(mine, " ")))) {
    std::istringstream words(text);
    lists.emplace_back(std::istream_iterator<T>(words), std::istream_iterator<T>());
  }
  return lists;
}

/// The GPUs that fall to this rank. If any rank has none, no rank gets any, and `reason` says why.
GpuInventory find_gpus(const Communicator& ranks, const Communicator& node) {
  GpuInventory found = detect_gpus();
  const auto lacking =
      static_cast<int>(ranks.min(found.gpus.empty() ? ranks.rank() : ranks.size()));
  if (lacking < ranks.size()) {
    return {{}, ranks.broadcast(fmt::format("on {}, {}", host_name(), found.reason), lacking)};
  }
  std::vector<std::string> uuids;
  for (const Gpu& gpu : found.gpus) uuids.push_back(gpu.uuid);
  const std::vector<std::string> share = share_of_gpus(gather_lists(node, uuids), node.rank());
  std::erase_if(found.gpus,
                [&](const Gpu& gpu) { return std::ranges::count(share, gpu.uuid) == 0; });
  found.reason = "every rank has a GPU";
  return found;
}

int default_cpu_workers() {
  const bool set = std::getenv("OMP_NUM_THREADS") != nullptr;
  return std::min(set ? omp_get_max_threads() : host_cores(), most_workers);
}

void note_sharing(const Communicator& ranks, const std::vector<WorkerInfo>& roster) {
  std::set<std::string> cards;
  for (const WorkerInfo& worker : roster) cards.insert(worker.device);
  if (cards.size() == roster.size()) return;
  note(ranks, fmt::format("{} share {}", count_text(std::ssize(roster), "worker"),
                          count_text(std::ssize(cards), "GPU")));
}

}  // namespace

Team::Team(const Communicator& ranks, const TeamOptions& options)
    : ranks_(ranks), node_(ranks.node()) {
  set_host_cores(share_of_cores(gather_lists(node_, allowed_cores()), node_.rank()));
  const GpuInventory found =
      options.backend == Backend::cpu ? GpuInventory{} : find_gpus(ranks, node_);
  const std::vector<Gpu>& gpus = found.gpus;
  if (options.backend == Backend::cuda && gpus.empty()) {
    throw MachineError(
        fmt::format("no GPU to run on: {}; --backend cpu runs without one", found.reason));
  }
  if (options.backend == Backend::automatic) reason_ = found.reason;

  const auto workers = static_cast<int>(
      options.workers.value_or(gpus.empty() ? default_cpu_workers() : std::ssize(gpus)));
  owners_ = TileOwners(ranks.concatenate(std::vector{workers}));
  const std::string processor = cpu_model();
  std::vector<WorkerInfo> mine;
  for (int i = 0; i < workers; ++i) {
    const Gpu* gpu = gpus.empty() ? nullptr : &gpus[i % gpus.size()];
    claims_.push_back({first() + i, gpu != nullptr ? std::optional(gpu->ordinal) : std::nullopt});
    mine.push_back({ranks.rank(), i, host_name(), gpu != nullptr ? gpu->uuid : "cpu",
                    gpu != nullptr ? gpu->name : processor});
  }
  for (const std::string& text : ranks.all_gather(to_text(mine))) {
    for (WorkerInfo& worker : parse_workers(text)) roster_.push_back(std::move(worker));
  }
  if (on_gpus()) note_sharing(ranks, roster_);

  devices_.resize(workers);
  const std::size_t cards = std::min<std::size_t>(gpus.size(), workers);
  ranks.together([&] {
    each([&](int worker) {
      devices_[worker] = options.factory(claims_[worker]);
      for (std::size_t i = 0; i < cards; ++i) devices_[worker]->befriend(claims_[i].gpu.value());
    });
  });
}

void Team::each(const std::function<void(int)>& work) const { on_threads(size(), work); }

void Team::require_memory(const std::vector<double>& device_bytes, double host_bytes) const {
  struct Need {
    int worker;
    double bytes;
  };
  std::vector<Need> needs{{-1, host_bytes}};
  for (int i = 0; i < size(); ++i) needs.push_back({on_gpus() ? first() + i : -1, device_bytes[i]});
  std::map<std::string, double> needed;
  for (const Need& need : node_.concatenate(needs)) {
    needed[need.worker < 0 ? "host" : roster_[need.worker].device] += need.bytes;
  }

  const auto require = [&](const std::string& what, double bytes, double free) {
    if (bytes <= free) return;
    throw MachineError(fmt::format(
        "too little memory: the job needs {} on {}, which has {} free; use a smaller problem, or "
        "more {}",
        bytes_text(bytes), what, bytes_text(free), on_gpus() ? "GPUs" : "nodes"));
  };
  ranks_.together([&] {
    for (int i = 0; i < size() && on_gpus(); ++i) {
      const WorkerInfo& worker = roster_[first() + i];
      require(fmt::format("{} ({}) of {}", worker.device, worker.model, worker.host),
              needed[worker.device], free_gpu_bytes(claims_[i].gpu.value()));
    }
    require("the host " + host_name(), needed["host"], free_host_bytes());
  });
}

}  // namespace windward
