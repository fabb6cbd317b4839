#include "check/check.hpp"

#include <fmt/format.h>

#include <deque>
#include <mutex>

#include "check/trials.hpp"
#include "core/parallel.hpp"
#include "core/stopwatch.hpp"
#include "devices/detect.hpp"
#include "devices/host.hpp"

namespace windward {
namespace {

/// A device that this rank checks.
struct Subject {
  Claim claim;
  Finding finding;
  std::optional<Team> solo;

  /// Unless it has already failed.
  void attempt(const std::function<void()>& trial) {
    try {
      if (finding.verdict == Verdict::ok) trial();
    } catch (const std::exception&) {
      finding.condemn(Verdict::unusable, current_error().what());
    }
  }
};

class Inspection {
 public:
  Inspection(const Communicator& ranks, const CheckOptions& options, const DeviceFactory& factory)
      : ranks_(ranks),
        options_(options),
        on_gpus_(options.devices.backend != Backend::cpu),
        node_(ranks, options.devices, on_gpus_) {
    list_subjects();
    if (node_.ranks().rank() == 0) list_absentees();
    if (!subjects_.empty()) node_.place_workers(on_gpus_);
    on_each([&](Subject& subject) {
      const Finding& who = subject.finding;
      subject.solo.emplace(subject.claim,
                           WorkerInfo{who.rank, who.thread, who.host, who.device, who.model},
                           factory);
    });
  }

  CheckReport carry_out() {
    on_each([](Subject& subject) { test_answers(*subject.solo, subject.finding); });
    if (options_.seconds) burn();

    // Whatever seems slow is measured again, in case something else was in its way.
    constexpr int least_rounds = 5;
    constexpr double patience_seconds = 3.5;
    const Stopwatch clock;
    for (int round = 1;; ++round) {
      measure_devices();
      test_peer_links();
      test_rank_links();
      CheckReport report = judge();
      const auto slow = [](const std::vector<Finding>& all) {
        return std::ranges::count(all, Verdict::slow, &Finding::verdict);
      };
      if (slow(report.devices) + slow(report.links) == 0) return report;
      if (round >= least_rounds && ranks_.any(clock.seconds() > patience_seconds)) return report;
    }
  }

 private:
  /// A card that several ranks share is checked by the first.
  void list_subjects() {
    const auto add = [&](std::optional<int> gpu, const std::string& device,
                         const std::string& model) {
      subjects_.push_back(
          {{0, gpu},
           {host_name(), device, model, ranks_.rank(), static_cast<int>(subjects_.size())}});
    };
    for (int i = 0; !on_gpus_ && i < node_.workers(false); ++i) add({}, "cpu", cpu_model());
    const auto& shares = node_.choice().shares;
    for (const Gpu& gpu : on_gpus_ ? node_.gpus() : std::vector<Gpu>{}) {
      const auto has_it = [&](const std::vector<Gpu>& share) {
        return std::ranges::count(share, gpu.uuid, &Gpu::uuid) > 0;
      };
      if (std::none_of(shares.begin(), shares.begin() + node_.ranks().rank(), has_it))
        add(gpu.ordinal, gpu.uuid, gpu.name);
    }
    int worker = TileOwners(ranks_.concatenate(std::vector{static_cast<int>(subjects_.size())}))
                     .first(ranks_.rank());
    for (Subject& subject : subjects_) subject.claim.worker = worker++;
  }

  void list_absentees() {
    const Choice& choice = node_.choice();
    const auto add = [&](const std::string& device, const std::string& model, Verdict verdict,
                         const std::string& reason) {
      absentees_.push_back({host_name(), device, model, ranks_.rank(), 0, verdict, reason});
    };
    for (const Gpu& gpu : choice.cards) {
      const auto objection = choice.passed_over.find(gpu.uuid);
      if (objection != choice.passed_over.end() && objection->second == gpu.unusable)
        add(gpu.uuid, gpu.name, Verdict::unusable, gpu.unusable);
    }
    for (Index i = choice.usable() + std::ssize(absentees_);
         i < options_.devices.expected_gpus.value_or(0); ++i) {
      add("none", "", Verdict::missing, node_.shortfall());
    }
    if (on_gpus_ && absentees_.empty() && (choice.usable() == 0 || !choice.not_found.empty()))
      add("none", "", Verdict::missing, node_.lack());
  }

  /// All at once, each on its own thread.
  void on_each(const std::function<void(Subject&)>& trial) {
    if (!subjects_.empty())
      on_threads(static_cast<int>(subjects_.size()),
                 [&](int i) { subjects_[i].attempt([&] { trial(subjects_[i]); }); });
  }

  void burn() {
    const Index cores = node_.ranks().sum(std::ssize(subjects_));
    const double on_cpu = std::min(0x1p30, 0.5 * free_host_bytes() / static_cast<double>(cores));
    on_each([&](Subject& subject) {
      burn_in(*subject.solo, on_gpus_ ? 0.9 * free_gpu_bytes(*subject.claim.gpu) : on_cpu,
              *options_.seconds, subject.finding);
    });
  }

  /// The devices of a node share buses and memory, so they are timed one at a time.
  void in_turn(const std::function<void()>& work) const {
    for (int rank = 0; rank < node_.ranks().size(); ++rank) {
      if (rank == node_.ranks().rank()) work();
      node_.ranks().barrier();
    }
  }

  void measure_devices() {
    in_turn([&] {
      std::mutex turn;
      on_each([&](Subject& subject) {
        const std::lock_guard lock(turn);
        measure_rates(*subject.solo, subject.finding);
      });
    });
  }

  Finding& link(const std::string& ends, const std::string& kind) {
    const auto found = std::ranges::find(links_, ends, &Finding::device);
    return found != links_.end()
               ? *found
               : links_.emplace_back(Finding{host_name(), ends, kind, ranks_.rank()});
  }

  void test_peer_links() {
    in_turn([&] {
      for (Subject& from : subjects_) {
        for (Subject& to : subjects_) {
          if (on_gpus_ && &from != &to && from.solo && to.solo) test_link(from, to);
        }
      }
    });
  }

  void test_link(Subject& from, Subject& to) {
    const auto card = [&](const Subject& subject) {
      return *std::ranges::find(node_.gpus(), subject.finding.device, &Gpu::uuid);
    };
    const bool direct = std::ranges::count(card(to).peers, card(from).ordinal) > 0;
    Finding& finding =
        link(from.finding.device + " -> " + to.finding.device,
             fmt::format("{}, {} {}", to.finding.model, direct ? "peer copy" : "staged copy",
                         card(from).numa_node == card(to).numa_node ? "within a NUMA node"
                                                                    : "across NUMA nodes"));
    try {
      to.solo->device(0).befriend(card(from).ordinal);
      test_peer_link(from.solo->device(0), to.solo->device(0), finding);
    } catch (const std::exception&) {
      finding.condemn(Verdict::unusable, current_error().what());
    }
  }

  /// Around a ring. The links of one phase have no rank in common.
  void test_rank_links() {
    const int size = ranks_.size();
    const int me = ranks_.rank();
    const std::vector<std::string> hosts = ranks_.all_gather(host_name());
    Device* const device = subjects_.empty() || subjects_[0].finding.verdict != Verdict::ok
                               ? nullptr
                               : &subjects_[0].solo->device(0);
    for (int phase = 0; phase < 3; ++phase) {
      for (int first = 0; first < (size > 2 ? size : size - 1); ++first) {
        const int second = (first + 1) % size;
        if ((first == size - 1 ? 2 : first % 2) != phase || (me != first && me != second)) continue;
        const int other = first + second - me;
        Finding& finding =
            link(fmt::format("rank {} of {} -> rank {} of {}", other, hosts[other], me, hosts[me]),
                 hosts[me] == hosts[other] ? "MPI within a node" : "MPI between nodes");
        test_rank_link(ranks_, other, me == first, device, finding);
      }
      ranks_.barrier();
    }
  }

  [[nodiscard]] CheckReport judge() const {
    const auto judged = [&](const std::vector<Finding>& mine) {
      std::vector<Finding> all;
      std::ranges::move(ranks_.concatenate(mine), std::back_inserter(all));
      judge_speeds(all, options_.baseline, options_.tolerance);
      return all;
    };
    std::vector<Finding> devices;
    devices.reserve(subjects_.size() + absentees_.size());
    for (const Subject& subject : subjects_) devices.push_back(subject.finding);
    devices.insert(devices.end(), absentees_.begin(), absentees_.end());
    return {judged(devices), judged(links_)};
  }

  const Communicator& ranks_;
  const CheckOptions& options_;
  bool on_gpus_;
  Node node_;
  std::deque<Subject> subjects_;
  /// Cards that are unusable, or not there.
  std::vector<Finding> absentees_;
  std::vector<Finding> links_;
};

}  // namespace

CheckReport check_nodes(const Communicator& ranks, const CheckOptions& options,
                        const DeviceFactory& factory) {
  return Inspection(ranks, options, factory).carry_out();
}

}  // namespace windward
