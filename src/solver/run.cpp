#include "solver/run.hpp"

#include <fmt/format.h>

#include "core/stopwatch.hpp"
#include "reference/advection.hpp"
#include "solver/progress.hpp"
#include "solver/recorder.hpp"
#include "solver/verifier.hpp"

namespace windward {
namespace {

/// How many steps to take before the ranks next meet: enough that meeting costs nothing, and few
/// enough that it happens several times a second.
class Pace {
 public:
  explicit Pace(Index depth) : depth_(depth), steps_(depth) {}

  [[nodiscard]] Index steps() const { return steps_; }
  void learn(Index steps, double seconds) {
    constexpr double wanted_seconds = 0.2;
    constexpr double most_growth = 16;
    if (steps < depth_ && seconds < wanted_seconds) return;
    const double next =
        static_cast<double>(steps) * std::min(wanted_seconds / seconds, most_growth);
    steps_ = round_up(static_cast<Index>(next) + 1, depth_);
  }

 private:
  Index depth_;
  Index steps_;
};

/// One launch of a run, from its checks to its report.
class Run {
 public:
  Run(AdvectionDeck deck, const RunOptions& options, const Team& team)
      : deck_(std::move(deck)),
        options_(options),
        team_(team),
        ranks_(team.ranks()),
        plan_(checked_plan()),
        problem_(Problem::from(deck_, ranks_)),
        launch_{0, plan_.decomposition.split(), team.roster()} {
    describe_plan();
    check_room();
    open_fields();
  }

  RunReport dry_run() {
    check_values(*initial_, 0);
    return report_;
  }

  RunReport solve() {
    const Source initial = [&](const Box& box) { return initial_->sample(box); };
    Solver solver(problem_, plan_, team_, initial);
    std::unique_ptr<Verifier> verifier;
    if (report_.verify.mode == VerifyMode::full) {
      verifier = make_full_verifier(solver, launch_, initial);
    } else if (report_.verify.mode == VerifyMode::sampled) {
      verifier = make_sampled_verifier(solver, launch_);
    }
    const std::unique_ptr<RunWriter> writer = create_output();
    Recorder recorder(solver, writer.get(), exact_.get(), verifier != nullptr);
    const std::vector<double> busy_before = busy_seconds();
    report_.seconds.setup = clock_.seconds();

    march(solver, verifier.get(), recorder);

    judge(verifier.get(), recorder);
    if (writer) writer->mark(report_.status);
    describe_times(solver, busy_before);
    return report_;
  }

 private:
  /// The time loop.
  void march(Solver& solver, Verifier* verifier, Recorder& recorder) {
    const Schedule& schedule = problem_.schedule;
    Seconds& seconds = report_.seconds;
    Progress progress(ranks_, "step", launch_.first_step, schedule.steps);
    Pace pace(plan_.depth);

    for (Index step = launch_.first_step;;) {
      if (verifier != nullptr) seconds.verify += timed([&] { verifier->observe(step); });
      if (schedule.is_snapshot(step)) seconds.output += timed([&] { recorder.snapshot(step); });
      if (step == schedule.steps) return;
      if (!options_.quiet) progress.show(step);

      Index stop = std::min(schedule.next_snapshot(step), step + pace.steps());
      if (verifier != nullptr) stop = std::min(stop, verifier->next_stop(step));
      const double took = timed([&] { solver.advance(step, stop - step); });
      pace.learn(stop - step, took);
      seconds.stepping += took;
      step = stop;
    }
  }

  /// The ranks meet afterwards, so that one phase's stragglers are not charged to the next.
  template <class Work>
  [[nodiscard]] double timed(Work work) const {
    return ranks_.max(seconds_of(work));
  }

  /// What can be refused without reading the fields is refused first, since reading takes time.
  Plan checked_plan() {
    options_.check_output(ranks_, deck_.arrays(), 0);
    const Numerics outline = outline_numerics(deck_);
    Plan plan = Plan::make(outline, deck_.grid.dimensions, team_, options_.plan);
    team_.require_memory(plan.device_bytes(outline), plan.host_bytes());
    return plan;
  }

  void check_room() {
    options_.check_output(ranks_, deck_.arrays(), report_.output_bytes);
    if (report_.verify.mode != VerifyMode::full) return;
    const double reference = reference::Advection::bytes_for(problem_.numerics);
    try {
      team_.require_memory(plan_.device_bytes(problem_.numerics),
                           plan_.host_bytes() + (ranks_.rank() == 0 ? reference : 0));
    } catch (const Error& error) {
      if (options_.verify == VerifyMode::full) {
        throw MachineError(fmt::format("{}, or --verify sampled", error.what()));
      }
      report_.verify.mode = VerifyMode::sampled;
    }
  }

  void open_fields() {
    ranks_.together([&] {
      initial_ = std::make_unique<Field>(deck_.initial, deck_.grid);
      if (deck_.exact) exact_ = std::make_unique<Field>(*deck_.exact, deck_.grid);
    });
    // A bad exact solution must show now, not when the run is over.
    if (deck_.exact && deck_.exact->where != deck_.initial.where) {
      check_values(*exact_, problem_.schedule.time(problem_.schedule.steps));
    }
  }

  void check_values(const Field& field, double time) const {
    ranks_.together([&] {
      for (int worker = 0; worker < team_.size(); ++worker) {
        for (const Box& slab : slabs(plan_.decomposition.box(team_.first() + worker))) {
          (void)field.sample(slab, time);
        }
      }
    });
  }

  std::unique_ptr<RunWriter> create_output() {
    if (!options_.output) return nullptr;
    std::string inputs;
    ranks_.together([&] {
      if (ranks_.rank() == 0) inputs = to_text(record_inputs(deck_.arrays()));
    });
    const ResultHeader header{"run", deck_.text, parse_inputs(ranks_.broadcast(inputs)), {launch_}};
    return std::make_unique<RunWriter>(*options_.output, ranks_, problem_.grid, header, report_.dt);
  }

  void describe_plan() {
    const Schedule& schedule = problem_.schedule;
    report_.grid = problem_.grid;
    report_.numerics = problem_.numerics;
    report_.dt = schedule.dt;
    report_.steps = report_.planned_steps = schedule.steps;
    report_.time = schedule.time(schedule.steps);
    report_.snapshots = schedule.snapshots();
    if (options_.output)
      report_.output_bytes = RunWriter::bytes_for(problem_.grid, report_.snapshots);
    report_.split = launch_.split;
    report_.halo_depth = plan_.depth;
    report_.kernel = plan_.kernel;
    const auto cells = static_cast<double>(problem_.grid.box().volume());
    report_.verify.mode = resolve(options_.verify, cells * static_cast<double>(schedule.steps));
    const std::vector<double> bytes = ranks_.concatenate(plan_.device_bytes(problem_.numerics));
    for (int tile = 0; tile < std::ssize(bytes); ++tile) {
      report_.tiles.push_back({team_.roster()[tile], plan_.decomposition.box(tile), bytes[tile]});
    }
  }

  void judge(const Verifier* verifier, const Recorder& recorder) {
    report_.digest = recorder.latest().digest;
    report_.initial_mass = recorder.first().mass;
    report_.final_mass = recorder.latest().mass;
    report_.error = recorder.error();
    if (verifier != nullptr) report_.verify = verifier->report();

    std::vector<std::string>& failures = report_.failures;
    if (report_.verify.fault) failures.push_back(*report_.verify.fault);
    if (recorder.failure()) failures.push_back(*recorder.failure());
    // Written so that a NaN fails.
    if (deck_.max_error && report_.error && !(report_.error->max <= *deck_.max_error)) {
      failures.push_back(fmt::format("the largest error, {:.6g}, is above verify.max_error, {:g}",
                                     report_.error->max, *deck_.max_error));
    }
    report_.status = failures.empty() ? Status::ok : Status::failed;
  }

  [[nodiscard]] std::vector<double> busy_seconds() const {
    std::vector<double> seconds(team_.size());
    for (int i = 0; i < team_.size(); ++i) seconds[i] = team_.device(i).busy_seconds();
    return ranks_.concatenate(seconds);
  }

  void describe_times(const Solver& solver, const std::vector<double>& busy_before) {
    const std::vector<double> busy = busy_seconds();
    for (std::size_t i = 0; i < busy.size(); ++i)
      report_.tiles[i].seconds = busy[i] - busy_before[i];
    report_.halo_bytes = ranks_.sum(solver.exchange().bytes());
    report_.halo_wait_seconds = ranks_.max(solver.exchange().wait_seconds());
    report_.halo_transport = solver.exchange().transport();
    report_.seconds.setup = ranks_.max(report_.seconds.setup);
    report_.seconds.total = ranks_.max(clock_.seconds());
  }

  Stopwatch clock_;
  AdvectionDeck deck_;
  const RunOptions& options_;
  const Team& team_;
  const Communicator& ranks_;
  Plan plan_;
  Problem problem_;
  LaunchRecord launch_;
  std::unique_ptr<Field> initial_, exact_;
  RunReport report_;
};

}  // namespace

double RunReport::updates_per_second() const {
  const double updates =
      static_cast<double>(grid.box().volume()) * static_cast<double>(steps - first_step);
  return seconds.stepping > 0 ? updates / seconds.stepping : 0;
}

RunReport run(AdvectionDeck deck, const RunOptions& options, const Team& team) {
  Run launch(std::move(deck), options, team);
  return options.dry_run ? launch.dry_run() : launch.solve();
}

}  // namespace windward
