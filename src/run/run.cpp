#include "run/run.hpp"

#include <fmt/format.h>

#include <random>

#include "comm/progress.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "deck/array_grid.hpp"
#include "reference/advection.hpp"
#include "results/xdmf.hpp"
#include "run/advice.hpp"
#include "run/pace.hpp"
#include "run/recorder.hpp"
#include "run/stop_request.hpp"
#include "run/subnormals.hpp"
#include "verify/verifier.hpp"

namespace windward {
namespace {

/// One launch of a run, from its checks to its report.
class Run {
 public:
  Run(AdvectionDeck deck, const RunOptions& options, const Team& team)
      : deck_(std::move(deck)),
        options_(options),
        team_(team),
        ranks_(team.ranks()),
        plan_(checked_plan()),
        resumption_(options.resume ? find_resumption(deck_, options.output.value(), ranks_)
                                   : std::nullopt),
        problem_(checked_problem()),
        launch_{resumption_ ? resumption_->state.record.step : 0, plan_.decomposition.split(),
                team.roster()} {
    describe_plan();
    if (finished()) return;
    check_room();
    open_fields();
  }

  [[nodiscard]] bool finished() const {
    return resumption_ && resumption_->from_output && launch_.first_step == problem_.schedule.steps;
  }

  RunReport recall() {
    note(ranks_, fmt::format("{} is already finished, at step {}", options_.output->string(),
                             count_text(launch_.first_step)));
    report_.verify.mode = VerifyMode::off;
    report_.halo_transport = team_.on_gpus() ? "device" : "host";
    judge(resumption_->state);
    return report_;
  }

  RunReport dry_run() {
    check_values(*initial_, 0);
    return report_;
  }

  RunReport solve() {
    Solver solver(problem_, plan_, team_, first_field());
    if (report_.verify.mode == VerifyMode::full) {
      verifier_ = make_full_verifier(solver, launch_, first_field());
    } else if (report_.verify.mode == VerifyMode::sampled) {
      verifier_ = make_sampled_verifier(solver, launch_, last_step());
    }
    Recorder recorder(solver, options_.output, exact_.get(), verifier_ != nullptr);
    open_output(recorder);
    const std::vector<double> busy_before = busy_seconds();
    report_.seconds.setup = clock_.seconds();

    march(solver, recorder);

    report_.error = recorder.error();
    if (verifier_) report_.verify = verifier_->report();
    judge(recorder.state());
    report_.seconds.output += timed([&] { recorder.finish(report_.status); });
    report_.background_seconds = ranks_.max(recorder.background_seconds());
    describe_times(solver, busy_before);
    return report_;
  }

 private:
  /// The time loop.
  void march(Solver& solver, Recorder& recorder) {
    const Schedule& schedule = problem_.schedule;
    const Index every = deck_.checkpoint_every.value_or(most_steps);
    Seconds& seconds = report_.seconds;
    Progress progress(ranks_, "step", launch_.first_step, schedule.steps);
    Pace pace(plan_.depth);
    SubnormalWatch subnormals(team_);

    for (Index step = launch_.first_step;;) {
      const bool last = step == last_step() || ranks_.any(must_stop());
      const bool snapshot = schedule.is_snapshot(step);
      const bool checkpoint =
          step < schedule.steps && (last || (step % every == 0 && step > launch_.first_step));
      if (verifier_)
        seconds.verify += timed([&] { verifier_->observe(step, snapshot || checkpoint); });
      if (snapshot) {
        const bool behind = report_.overlap_output && !last && !checkpoint;
        seconds.output += timed(
            [&] { behind ? recorder.snapshot_in_background(step) : recorder.snapshot(step); });
      }
      if (checkpoint)
        seconds.output += timed([&] {
          recorder.checkpoint(step, verifier_ ? verifier_->report().fault : std::nullopt);
        });
      if (last) return;
      if (!options_.quiet) progress.show(step);
      recorder.check_background();

      Index stop = std::min({schedule.next_snapshot(step), round_up(step + 1, every), last_step(),
                             step + pace.steps()});
      if (verifier_) stop = std::min(stop, verifier_->next_stop(step));
      subnormals.before();
      const double took = timed([&] { solver.advance(step, stop - step); });
      if (const auto warning = subnormals.after(); warning && !options_.quiet)
        warn(ranks_, *warning);
      pace.learn(stop - step, took);
      seconds.stepping += took;
      step = stop;
    }
  }

  /// Of this launch, unless it is stopped.
  [[nodiscard]] Index last_step() const {
    return std::min(problem_.schedule.steps,
                    launch_.first_step + options_.most_steps.value_or(most_steps));
  }

  [[nodiscard]] bool must_stop() const {
    return options_.output && (stop_requested() || (options_.most_seconds &&
                                                    clock_.seconds() >= *options_.most_seconds));
  }

  /// The ranks meet afterwards, so that one phase's stragglers are not charged to the next.
  template <class Work>
  [[nodiscard]] double timed(Work work) const {
    return ranks_.max(seconds_of(work));
  }

  /// What can be refused without reading the fields is refused first, since reading takes time.
  Plan checked_plan() {
    check_files(0);
    const Numerics outline = outline_numerics(deck_);
    Plan plan = Plan::make(outline, deck_.grid.dimensions, team_, options_.plan);
    team_.require_memory(plan.device_bytes(outline), plan.host_bytes());
    return plan;
  }

  Problem checked_problem() {
    std::vector<std::string> warnings;
    ranks_.on_rank_0([&] { warnings = check_coordinates(deck_); });
    Problem problem = Problem::from(
        deck_, ranks_, resumption_ ? std::optional(resumption_->state.dt) : std::nullopt);
    std::ranges::move(advice_on(deck_, problem), std::back_inserter(warnings));
    for (const std::string& warning : warnings) {
      if (!options_.quiet) warn(ranks_, warning);
    }
    return problem;
  }

  [[nodiscard]] bool plans_checkpoints() const {
    return deck_.checkpoint_every || options_.most_seconds || options_.most_steps;
  }

  void check_files(double bytes) {
    if (!options_.output && (plans_checkpoints() || options_.resume)) {
      throw InputError(
          "checkpoints are kept beside the output; remove --no-output, or checkpoint.every, "
          "--max-time, --max-steps and --resume");
    }
    ranks_.on_rank_0([&] {
      if (!options_.output) return;
      const std::vector<std::filesystem::path> inputs = options_.inputs(deck_.arrays());
      const std::filesystem::path checkpoint = checkpoint_path(*options_.output);
      const bool replaces = options_.overwrite || options_.resume;
      if (!replaces && std::filesystem::exists(checkpoint)) {
        throw InputError(fmt::format(
            "{} is from an unfinished run; go on with --resume, or start afresh with --overwrite",
            checkpoint.string()));
      }
      check_output(*options_.output, replaces, inputs, bytes);
      for (const auto& companion : {checkpoint, xdmf_path(*options_.output)})
        check_output(companion, true, inputs, 0);
    });
  }

  void check_room() {
    // A new checkpoint is written beside the last. A resumed run has that one already.
    const int checkpoints = !plans_checkpoints()                     ? 0
                            : deck_.checkpoint_every && !resumption_ ? 2
                                                                     : 1;
    check_files(report_.output_bytes + checkpoints * RunWriter::bytes_for(problem_.grid, 1));

    // The reference and the copy of the field are each done without, if memory is short.
    if (report_.verify.mode == VerifyMode::full) find_room_for_reference();
    if (options_.overlap_output) find_room_for_copy();
  }

  [[nodiscard]] double host_bytes() const {
    const bool holds_reference = report_.verify.mode == VerifyMode::full && ranks_.rank() == 0;
    return plan_.host_bytes() +
           (holds_reference ? reference::Advection::bytes_for(problem_.numerics) : 0);
  }

  void find_room_for_reference() {
    const auto lack = team_.lack_of_memory(plan_.device_bytes(problem_.numerics), host_bytes());
    if (!lack) return;
    if (options_.verify == VerifyMode::full) throw MachineError(*lack + ", or --verify sampled");
    report_.verify.mode = VerifyMode::sampled;
  }

  void find_room_for_copy() {
    // A run that would fit without the copy must not fail over a close estimate.
    constexpr double with_spare = 1.1;
    const auto copy_bytes = [](const TileReport& tile) {
      return 8.0 * static_cast<double>(tile.cells.volume());
    };
    std::vector<double> device_bytes = plan_.device_bytes(problem_.numerics);
    for (int i = 0; i < team_.size(); ++i)
      device_bytes[i] += with_spare * copy_bytes(report_.tiles[team_.first() + i]);
    if (team_.lack_of_memory(device_bytes, host_bytes() + plan_.host_bytes())) return;
    report_.overlap_output = true;
    for (TileReport& tile : report_.tiles) tile.bytes += copy_bytes(tile);
  }

  void open_fields() {
    ranks_.together([&] {
      initial_ = std::make_unique<DeckField>(deck_.initial, deck_.grid);
      if (deck_.exact) exact_ = std::make_unique<DeckField>(*deck_.exact, deck_.grid);
    });
    // A bad exact solution must show now, not when the run is over.
    if (deck_.exact && deck_.exact->where != deck_.initial.where)
      check_values(*exact_, problem_.schedule.time(problem_.schedule.steps));
  }

  void check_values(const DeckField& field, double time) const {
    ranks_.together([&] {
      for (int worker = 0; worker < team_.size(); ++worker) {
        for (const Box& slab : slabs(plan_.decomposition.box(team_.first() + worker)))
          (void)field.sample(slab, time);
      }
    });
  }

  [[nodiscard]] Source first_field() const {
    if (resumption_) return resumption_->field;
    return [this](const Box& box) { return initial_->sample(box); };
  }

  void open_output(Recorder& recorder) {
    std::string inputs = "[]";
    ranks_.on_rank_0([&] {
      if (options_.output) inputs = to_text(record_inputs(deck_.arrays()));
    });
    std::random_device random;
    ResultHeader header{"run",
                        deck_.text,
                        parse_inputs(ranks_.broadcast(inputs)),
                        {launch_},
                        Status::running,
                        ranks_.broadcast(fmt::format("{:08x}{:08x}", random(), random()))};
    if (launch_.first_step == 0) {
      resumption_.reset();
      return recorder.start(header);
    }
    const ResultHeader& earlier = resumption_.value().state.header;
    header.run_id = earlier.run_id;
    header.launches.insert(header.launches.begin(), earlier.launches.begin(),
                           earlier.launches.end());
    note(ranks_, fmt::format("resuming from step {}", count_text(launch_.first_step)));
    recorder.resume(header, std::exchange(resumption_, std::nullopt).value());
  }

  void describe_plan() {
    const Schedule& schedule = problem_.schedule;
    report_.grid = problem_.grid;
    report_.numerics = problem_.numerics;
    report_.dt = schedule.dt;
    report_.first_step = launch_.first_step;
    report_.steps = report_.planned_steps = schedule.steps;
    report_.time = schedule.time(schedule.steps);
    report_.snapshots = schedule.snapshots();
    if (options_.output)
      report_.output_bytes = RunWriter::bytes_for(problem_.grid, report_.snapshots);
    report_.split = launch_.split;
    report_.halo_depth = plan_.depth;
    report_.kernel = plan_.kernel;

    const auto cells = static_cast<double>(problem_.grid.box().volume());
    report_.verify.mode =
        resolve(options_.verify, cells * static_cast<double>(last_step() - launch_.first_step));
    Index halo_values = 0;
    for (const TileHalo& tile : plan_.halo.tiles) halo_values += tile.outbox_size;
    report_.exchange_bytes = 8 * ranks_.sum(halo_values);
    const std::vector<double> bytes = ranks_.concatenate(plan_.device_bytes(problem_.numerics));
    for (int tile = 0; tile < std::ssize(bytes); ++tile) {
      report_.tiles.push_back({team_.roster()[tile], plan_.decomposition.box(tile), bytes[tile]});
    }
  }

  void judge(const RunState& state) {
    report_.steps = state.record.step;
    report_.time = state.record.time;
    report_.digest = state.record.digest;
    report_.initial_mass = state.initial_mass;
    report_.final_mass = state.record.mass;

    std::vector<std::string>& failures = report_.failures;
    if (report_.verify.fault) failures.push_back(*report_.verify.fault);
    if (!state.failure.empty() && state.failure != report_.verify.fault)
      failures.push_back(state.failure);
    // Written so that a NaN fails.
    if (deck_.max_error && report_.error && !(report_.error->max <= *deck_.max_error)) {
      failures.push_back(fmt::format("the largest error, {:.6g}, is above verify.max_error, {:g}",
                                     report_.error->max, *deck_.max_error));
    }
    report_.status = !failures.empty()                       ? Status::failed
                     : report_.steps < report_.planned_steps ? Status::stopped
                                                             : Status::ok;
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
  std::optional<Resumption> resumption_;
  Problem problem_;
  LaunchRecord launch_;
  std::unique_ptr<DeckField> initial_, exact_;
  std::unique_ptr<Verifier> verifier_;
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
  if (launch.finished()) return launch.recall();
  return options.dry_run ? launch.dry_run() : launch.solve();
}

}  // namespace windward
