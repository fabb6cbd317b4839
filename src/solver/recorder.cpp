#include "solver/recorder.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/text.hpp"

namespace windward {

void Recorder::snapshot(Index step) {
  const Problem& problem = solver_.problem();
  const Communicator& ranks = solver_.team().ranks();
  const double time = problem.schedule.time(step);
  const Field* exact = step == problem.schedule.steps ? exact_ : nullptr;

  Totals totals;
  ErrorTotals errors;
  if (writer_ != nullptr) writer_->begin_snapshot();
  solver_.for_each_slab([&](const Patch& slab) {
    if (writer_ != nullptr) writer_->write(slab);
    if (slab.box.empty()) return;
    totals.add(slab, problem.grid.box());
    if (exact != nullptr) errors.add(slab, exact->sample(slab.box, time));
  });
  totals.merge(ranks);
  if (exact != nullptr) error_ = errors.norms(ranks, problem.grid.box().volume());

  latest_ = {step, time, canonical(totals.sum.value() * problem.grid.cell_volume()), totals.digest};
  if (step == 0) first_ = latest_;
  if (writer_ != nullptr) writer_->end_snapshot(latest_);
  largest_absolute_sum_ = std::max(largest_absolute_sum_, totals.absolute_sum.value());
  if (!failure_) failure_ = judge(totals);
}

std::optional<std::string> Recorder::judge(const Totals& totals) const {
  if (totals.not_finite > 0) {
    return fmt::format("the field is not finite in {} at step {}; scale it down, or check the flow",
                       count_text(totals.not_finite, "cell"), latest_.step);
  }
  const Problem& problem = solver_.problem();
  if (!check_mass_ || !problem.numerics.closed()) return {};
  // Rounding is relative, but for subnormal values, where it is a fixed amount in each cell.
  const double each_step = 0x1p-50 * largest_absolute_sum_ +
                           0x1p-1071 * static_cast<double>(problem.grid.box().volume());
  const double allowed =
      static_cast<double>(latest_.step + 1) * each_step * problem.grid.cell_volume();
  if (std::isinf(allowed) || std::abs(latest_.mass - first_.mass) <= allowed) return {};
  return fmt::format("the mass went from {} to {} by step {}, and rounding explains only {:.2g}",
                     first_.mass, latest_.mass, latest_.step, allowed);
}

}  // namespace windward
