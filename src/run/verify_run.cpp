#include "run/verify_run.hpp"

#include <fmt/format.h>

#include <bit>

#include "comm/progress.hpp"
#include "core/text.hpp"
#include "deck/advection_deck.hpp"
#include "devices/host.hpp"
#include "problem/totals.hpp"
#include "reference/sum.hpp"
#include "results/run_file.hpp"
#include "verify/comparison.hpp"
#include "verify/serial_run.hpp"

namespace windward {
namespace {

AdvectionDeck stored_deck(const RunReader& file, const std::filesystem::path& path) {
  AdvectionDeck deck = parse_advection(
      Deck(file.header().run_deck(), "the deck in " + path.string(), path.parent_path()));
  find_inputs(deck.arrays(), file.header().inputs, path);
  const auto fits = [&](const LaunchRecord& launch) {
    return std::ranges::min(launch.split) > 0 && std::ranges::max(launch.split) < (1 << 21) &&
           Box{{}, launch.split}.volume() == std::ssize(launch.workers);
  };
  const std::vector<LaunchRecord>& launches = file.header().launches;
  if (file.cells() != deck.grid.cells || file.dimensions() != deck.grid.dimensions ||
      launches.empty() || !std::ranges::all_of(launches, fits)) {
    throw InputError(path.string() + " is damaged: its datasets and attributes do not agree");
  }
  if (file.snapshots().empty()) throw InputError(path.string() + " holds no whole snapshot");

  const double needed = reference::Advection::bytes_for(
      outline_numerics(deck.describe(), deck.timing.factor != nullptr));
  if (needed > free_host_bytes()) {
    throw MachineError(
        fmt::format("too little memory: the serial reference needs {}, and this node has {} free; "
                    "use a larger one",
                    bytes_text(needed), bytes_text(free_host_bytes())));
  }
  deck.settings.dt = file.dt();
  return deck;
}

class FileCheck {
 public:
  explicit FileCheck(const std::filesystem::path& path)
      : file_(path),
        deck_(stored_deck(file_, path)),
        problem_(Problem::from(deck_.describe(), deck_.timing, alone_)) {}

  FileVerdict check() {
    const Schedule& schedule = problem_.schedule;
    const std::vector<SnapshotRecord>& records = file_.snapshots();
    check_coordinates();
    check_count();
    SerialRun serial(problem_, initial_field(), 0);
    Progress progress(alone_, "step", 0, std::min(records.back().step, schedule.steps));
    const Index stride = divide_up(Index{1} << 24, problem_.grid.box().volume());
    Index step = 0;
    for (Index i = 0; i < std::min(std::ssize(records), schedule.snapshots()); ++i) {
      for (const Index goal = i == 0 ? 0 : schedule.next_snapshot(step); step < goal;) {
        step = std::min(step + stride, goal);
        serial.advance_to(step);
        progress.show(step);
      }
      check_snapshot(i, step, serial.field());
    }

    FileVerdict verdict{
        comparison_.report(alone_, problem_.grid.dimensions), failures_,
        fmt::format("{} of {} cells, up to step {}", count_text(std::ssize(records), "snapshot"),
                    shape_text(file_.cells(), file_.dimensions()), count_text(step))};
    if (verdict.verify.fault)
      verdict.failures.insert(verdict.failures.begin(), *verdict.verify.fault);
    verdict.verify.mode = VerifyMode::full;
    verdict.verify.coverage = 1;
    verdict.verify.compared += others_compared_;
    verdict.verify.unequal += others_unequal_;
    return verdict;
  }

 private:
  /// The stored one, since this host's `exp` may differ from the run's in the last bit. But if it
  /// no longer has its digest, the deck's, so that the comparison finds the cell that changed.
  [[nodiscard]] Patch initial_field() const {
    const Box domain = problem_.grid.box();
    Patch field = file_.read(0, domain);
    if (digest_of(field, domain) == file_.snapshots().front().digest) return field;
    for (const Box& slab : slabs(domain)) field.paste(problem_.initial(slab));
    return field;
  }

  [[nodiscard]] const LaunchRecord& launch_of(Index step) const {
    const LaunchRecord* found = &file_.header().launches.front();
    for (const LaunchRecord& launch : file_.header().launches) {
      if (launch.first_step < step) found = &launch;
    }
    return *found;
  }

  void check_snapshot(Index i, Index step, const Patch& expected) {
    for (const Box& slab : slabs(expected.box)) {
      comparison_.compare(step, slab, file_.read(i, slab), expected, problem_.numerics,
                          launch_of(step));
    }
    reference::Sum sum;
    for (const double value : expected.values) sum.add(value);
    const SnapshotRecord& record = file_.snapshots()[i];
    expect("step", i, record.step, step);
    expect("time", i, record.time, problem_.schedule.time(step));
    expect("mass", i, record.mass, canonical(sum.value() * problem_.grid.cell_volume()));
    expect("digest", i, record.digest, digest_of(expected, expected.box));
    if (!std::ranges::all_of(expected.values, [](double v) { return std::isfinite(v); })) {
      fail_once(fmt::format("the field is not finite at step {}", step));
    }
  }

  void check_coordinates() {
    for (int axis = 0; axis < problem_.grid.dimensions; ++axis) {
      const std::vector<double> stored = file_.coordinates(axis);
      if (std::ssize(stored) != problem_.grid.cells[axis]) {
        fail_once(fmt::format("{} has the wrong length, {}", axis_names[axis], stored.size()));
      }
      for (Index i = 0; i < std::ssize(stored); ++i) {
        expect(axis_names[axis], i, stored[i], problem_.grid.coordinate(axis, i));
      }
    }
  }

  void check_count() {
    const Status status = file_.header().status;
    const Index stored = std::ssize(file_.snapshots());
    const Index planned = problem_.schedule.snapshots();
    const std::string counts = fmt::format("the file holds {} of its deck's {}", count_text(stored),
                                           count_text(planned, "snapshot"));
    if (stored > planned ||
        (stored < planned && (status == Status::ok || status == Status::failed))) {
      fail_once(counts);
    } else if (stored < planned) {
      note(alone_, counts + ", as its run has not finished");
    }
  }

  template <class T>
  void expect(const char* dataset, Index i, T stored, T expected) {
    ++others_compared_;
    if (std::bit_cast<std::uint64_t>(stored) == std::bit_cast<std::uint64_t>(expected)) return;
    ++others_unequal_;
    fail_once(fmt::format("{}[{}] is {} instead of {}", dataset, i, stored, expected));
  }

  void fail_once(const std::string& reason) {
    if (failures_.empty()) failures_.push_back(reason);
  }

  Communicator alone_;
  RunReader file_;
  AdvectionDeck deck_;
  Problem problem_;
  Comparison comparison_;
  /// Values other than the field's.
  Index others_compared_ = 0;
  Index others_unequal_ = 0;
  std::vector<std::string> failures_;
};

}  // namespace

FileVerdict verify_run(const std::filesystem::path& path) { return FileCheck(path).check(); }

}  // namespace windward
