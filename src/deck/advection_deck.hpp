#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/grid.hpp"
#include "core/numerics.hpp"
#include "deck/deck.hpp"
#include "deck/field_spec.hpp"

namespace windward {

struct VelocitySpec {
  std::array<FieldSpec, 3> components;
  std::optional<FieldSpec> streamfunction;
  /// In t.
  std::optional<Formula> factor;
  std::string factor_where;
};

struct TimeSpec {
  std::optional<double> end;
  std::optional<Index> steps;
  /// If there is no dt, cfl decides it.
  std::optional<double> dt;
  double cfl = 0.9;
  /// Where the deck gives the step, for messages.
  std::string where;
};

/// What an advection deck says, checked as far as that can be done without reading its fields.
struct AdvectionDeck {
  Grid grid;
  FieldSpec initial;
  VelocitySpec velocity;
  TimeSpec time;
  Scheme scheme = Scheme::upwind;
  Splitting splitting = Splitting::fixed;
  Form form = Form::density;
  std::array<Boundary, 3> boundary{};
  double inflow = 0;
  /// Steps between snapshots, besides the first and last.
  std::optional<Index> output_every;
  std::optional<Index> checkpoint_every;
  std::optional<FieldSpec> exact;
  std::optional<double> max_error;
  /// As TOML.
  std::string text;

  [[nodiscard]] std::vector<const FieldSpec*> fields() const;
  /// Every array that the deck reads.
  [[nodiscard]] std::vector<ArraySpec*> arrays();
};

/// No run takes more steps, so that every step's time is computed from an exact count.
inline constexpr Index most_steps = Index{1} << 53;

/// Applies the --set overrides to a deck, then reads it. A grid that comes from the arrays is
/// written into the deck's text.
AdvectionDeck parse_advection(Deck deck, const std::vector<std::string>& overrides = {});

/// The text of a deck, made to say that its splitting is fixed.
std::string with_fixed_splitting(const std::string& text);

}  // namespace windward
