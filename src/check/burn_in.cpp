// The device's memory is filled with copies of one random field. Each is advanced, over and over,
// and the result weighed by an exact sum of products, which any wrong bit changes. The right sum is
// that of a result that was compared with the serial reference cell by cell.

#include <fmt/format.h>

#include "check/trials.hpp"
#include "core/hash.hpp"
#include "core/stopwatch.hpp"
#include "reference/advection.hpp"

namespace windward {
namespace {

void keep_worst(nvml::Health& worst, const nvml::Health& now, const nvml::Health& start) {
  const auto since = [](std::optional<Index> count, std::optional<Index> before) {
    return count && before ? std::optional(*count - *before) : std::nullopt;
  };
  worst = {std::max(worst.celsius, now.celsius), std::max(worst.power_capped, now.power_capped),
           std::max(worst.throttled, now.throttled),
           since(now.corrected_errors, start.corrected_errors),
           since(now.uncorrected_errors, start.uncorrected_errors)};
}

class Fields {
 public:
  Fields(Device& device, double bytes)
      : device_(device),
        numerics_(oblique_flow(device.asynchronous() ? 2048 : 1024)),
        initial_({{}, numerics_.cells}),
        layout_(Layout::padded(initial_.box, {})),
        pass_(Pass::over(layout_, numerics_)) {
    for (Index i = 0; i < initial_.box.volume(); ++i) initial_.values[i] = 1 + noise(1, i);
    pass_.steps = device.kernel(pass_.stencil, pass_.extent, 24).depth;
    pass_.target = initial_.box.grown(numerics_.reach().times(-pass_.steps));

    do {
      pairs_.push_back({device.allocate(layout_.size(), Memory::device),
                        device.allocate(layout_.size(), Memory::device)});
    } while (this->bytes() + 16.0 * static_cast<double>(layout_.size()) <= bytes);
    device.upload(pairs_[0][0], initial_.values,
                  plan_copy(Layout(initial_.box), initial_.box, layout_, initial_.box));
    for (Index i = 1; i < count(); ++i) device.copy(pairs_[i][0], pairs_[0][0], Queue::compute);
    words_ = device.allocate(count() * words_per_sum, Memory::device);
  }

  [[nodiscard]] Index count() const { return std::ssize(pairs_); }
  [[nodiscard]] double bytes() const {
    return 16.0 * static_cast<double>(layout_.size() * count());
  }

  /// One pass over each field; gives each one's sum.
  std::vector<Accumulator::Words> advance() {
    for (Index i = 0; i < count(); ++i) {
      const auto& [in, out] = pairs_[i];
      pass_.in = layout_.origin_in(in);
      pass_.out = layout_.origin_in(out);
      device_.advance(pass_, Queue::compute);
      device_.sum_products({in.data(), out.data(), 1, layout_.size(),
                            reinterpret_cast<std::int64_t*>(words_.data()) + i * words_per_sum},
                           Queue::compute);
    }
    std::vector<double> fetched(count() * words_per_sum);
    device_.copy(fetched, words_, Queue::compute);
    device_.finish();
    std::vector<Accumulator::Words> sums(count());
    for (Index i = 0; i < count(); ++i) sums[i] = fetched_sum(fetched.data(), i).words();
    return sums;
  }

  [[nodiscard]] bool first_is_right() const {
    reference::Advection reference(numerics_, initial_, {});
    for (int step = 0; step < pass_.steps; ++step) reference.step(step, 1);
    const Patch expected = reference.field();
    Patch actual(pass_.target);
    device_.download(actual.values, pairs_[0][1],
                     plan_copy(layout_, actual.box, Layout(actual.box), actual.box));
    bool right = true;
    for_each_cell(actual.box,
                  [&](const Index3& cell) { right = right && actual[cell] == expected[cell]; });
    return right;
  }

 private:
  static Numerics oblique_flow(Index side) {
    return {.cells = {side, side, 1},
            .moving = {true, true, false},
            .courant = round_courant({0.487, 0.343, 0}, Scheme::upwind)};
  }

  Device& device_;
  Numerics numerics_;
  Patch initial_;
  Layout layout_;
  Pass pass_;
  std::vector<std::array<Buffer, 2>> pairs_;
  Buffer words_;
};

}  // namespace

void burn_in(const Team& solo, double bytes, double seconds, Finding& finding) {
  const Stopwatch clock;
  const nvml::Health start = nvml::health_of(finding.device);
  Fields fields(solo.device(0), bytes);
  BurnIn& record = finding.burn_in.emplace(BurnIn{fields.bytes()});

  const Accumulator::Words right = fields.advance().front();
  if (!fields.first_is_right())
    finding.condemn(Verdict::wrong, "in the burn-in, a field differs from the serial reference");
  do {
    const std::vector<Accumulator::Words> sums = fields.advance();
    record.passes += fields.count();
    keep_worst(record.health, nvml::health_of(finding.device), start);
    if (const Index wrong = fields.count() - std::ranges::count(sums, right); wrong > 0) {
      finding.condemn(
          Verdict::wrong,
          fmt::format("after {:.0f} s of burn-in, {} of {} fields differ from the serial reference",
                      clock.seconds(), wrong, fields.count()));
    }
    if (record.health.uncorrected_errors > 0)
      finding.condemn(Verdict::wrong, "its memory had errors that ECC could not correct");
  } while (clock.seconds() < seconds && finding.verdict == Verdict::ok);
}

}  // namespace windward
