#include "run/recorder.hpp"

#include <fmt/format.h>

#include "backend/trace.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"

namespace windward {

void Recorder::start(const ResultHeader& header, const std::optional<Destination>& destination) {
  state_ = {header, problem_.schedule.dt};
  if (!destination) return;
  output_.emplace(*destination, ranks_, problem_.grid).create(header, problem_);
}

void Recorder::resume(const ResultHeader& header, Resumption resumption,
                      const Destination& destination) {
  state_ = resumption.state;
  state_.header = header;
  first_absolute_sum_ = state_.largest_absolute_sum;
  resumption.field = nullptr;  // closes the file that it was read from
  RunOutput& output = output_.emplace(destination, ranks_, problem_.grid);
  output.reopen(resumption.repair);

  // A snapshot that is due at this very step is written again. One that is there only because the
  // run once ended here stays.
  const Schedule& schedule = problem_.schedule;
  const Index step = state_.record.step;
  const Index end = schedule.is_snapshot(step) ? step : step + 1;
  const std::vector<Index>& steps = output.steps();
  const auto kept = std::ranges::find_if(steps, [&](Index at) { return at >= end; });
  if (std::count_if(steps.begin(), kept, [&](Index at) { return schedule.is_snapshot(at); }) <
      divide_up(step, schedule.snapshot_every)) {
    throw InputError(fmt::format("cannot resume {}: it lacks snapshots from before step {}",
                                 destination.output.string(), step));
  }
  // A finished output is about to change, and only a checkpoint can mend it after a kill.
  if (resumption.from_output) checkpoint(step, {});
  output.rewind(header, kept - steps.begin());
}

void Recorder::snapshot(Index step) {
  wait();
  record(step, solver_.view());
}

void Recorder::snapshot_in_background(Index step) {
  wait();
  if (!copy_) copy_.emplace(solver_);
  background_ = in_background(solver_.team().spare_cores(), [this, step, field = copy_->take()] {
    background_seconds_ += seconds_of([&] { record(step, field); });
  });
}

void Recorder::check_background() {
  if (background_.valid() &&
      background_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    background_.get();
}

void Recorder::wait() {
  if (background_.valid()) background_.get();
}

void Recorder::record(Index step, const FieldView& field) {
  const Trace trace("snapshot");
  if (!output_) return measure(step, field, [](const Patch& /*slab*/) {});
  output_->snapshot(fill_from(step, field));
}

void Recorder::checkpoint(Index step, const std::optional<std::string>& fault) {
  wait();
  const Trace trace("checkpoint");
  if (fault && state_.failure.empty()) state_.failure = *fault;
  output_.value().checkpoint(fill_from(step, solver_.view()));
}

void Recorder::finish(Status status) {
  if (!output_) return;
  output_->finish(status, state_.largest_absolute_sum,
                  state_.record.step == problem_.schedule.steps);
}

RunOutput::Fill Recorder::fill_from(Index step, const FieldView& field) {
  return [this, step, &field](const std::function<void(const Patch&)>& write) -> const RunState& {
    measure(step, field, write);
    return state_;
  };
}

void Recorder::measure(Index step, const FieldView& field,
                       const std::function<void(const Patch&)>& write) {
  const double time = problem_.schedule.time(step);
  const DeckField* exact = step == problem_.schedule.steps ? exact_ : nullptr;
  const Source truth =
      problem_.land.cleared([&](const Box& box) { return exact->sample(box, time); });
  Totals totals;
  ErrorTotals errors;
  for_each_slab(field, ranks_, [&](const Patch& slab) {
    if (abandoned_) throw MachineError("the run ended before its snapshot was written");
    write(slab);
    if (slab.box.empty()) return;
    totals.add(slab, problem_.grid);
    if (exact != nullptr) errors.add(slab, truth(slab.box), problem_.grid);
  });
  totals.merge(ranks_);
  if (exact != nullptr) error_ = errors.norms(ranks_, problem_.grid);

  state_.record = {step, time, canonical(totals.sum.value() * problem_.grid.cell_volume()),
                   totals.digest};
  const double absolute_sum = totals.absolute_sum.value();
  if (step == 0) {
    state_.initial_mass = state_.record.mass;
    first_absolute_sum_ = absolute_sum;
  }
  state_.largest_absolute_sum = std::max(state_.largest_absolute_sum, absolute_sum);
  if (state_.failure.empty()) state_.failure = judge(totals);
  if (state_.failure.empty()) state_.failure = judge_growth(absolute_sum);
}

/// The reference shares a scheme's instability, so only the equation can tell of one.
std::string Recorder::judge_growth(double absolute_sum) const {
  const Numerics& numerics = problem_.numerics;
  const Grid& grid = problem_.grid;
  const auto cells = static_cast<double>(grid.box().volume());
  const double inflow = numerics.is_closed() ? 0 : std::abs(numerics.inflow);
  const double given = first_absolute_sum_ + budget().emitted_absolute / grid.cell_volume();
  const double least_area = std::min(grid.area(0), grid.area(grid.cells[1] - 1));
  const double possible = numerics.form == Form::ratio
                              ? cells * std::max(given / least_area, inflow)
                              : given + static_cast<double>(state_.record.step) * cells * inflow;
  // Overshoots and rounding add a little, but an instability multiplies without end.
  constexpr double allowance = 8;
  if (absolute_sum <= allowance * possible + std::numeric_limits<double>::min()) return {};
  return fmt::format(
      "the scheme is unstable in this flow: the sum of |q| went from {:.3g} to {:.3g} by step {}; "
      "smooth the flow where it converges sharply, or take scheme.name = \"upwind\"",
      first_absolute_sum_, absolute_sum, state_.record.step);
}

std::string Recorder::judge(const Totals& totals) const {
  if (totals.not_finite > 0) {
    return fmt::format("the field is not finite in {} at step {}; scale it down, or check the flow",
                       count_text(totals.not_finite, "cell"), state_.record.step);
  }
  if (!check_mass_ || !problem_.numerics.conserves_mass()) return {};
  const MassBudget due = budget();
  const double volume = problem_.grid.cell_volume();
  // Rounding is relative, but for subnormal values, where it is a fixed amount in each cell.
  const double each_step = 0x1p-50 * (state_.largest_absolute_sum + due.emitted_absolute / volume) +
                           0x1p-1071 * static_cast<double>(problem_.grid.box().volume());
  const double allowed = static_cast<double>(state_.record.step + 1) * each_step * volume;
  if (std::isinf(allowed) || std::abs(state_.record.mass - due.expected) <= allowed) return {};
  return fmt::format("the mass went from {} to {} by step {}{}, and rounding explains only {:.2g}",
                     state_.initial_mass, state_.record.mass, state_.record.step,
                     due.expected == state_.initial_mass
                         ? ""
                         : fmt::format(", where sources and decay give {}", due.expected),
                     allowed);
}

MassBudget Recorder::budget() const {
  return problem_.emissions.budget(state_.initial_mass, state_.record.step);
}

}  // namespace windward
