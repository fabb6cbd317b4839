#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "deck/deck.hpp"
#include "deck/field_spec.hpp"
#include "problem/problem.hpp"

namespace windward {

struct VelocitySpec {
  std::array<FieldSpec, 3> components;
  std::optional<FieldSpec> streamfunction;
};

/// What an advection deck says, checked as far as that can be done without reading its fields.
struct AdvectionDeck {
  Grid grid;
  FieldSpec initial;
  VelocitySpec velocity;
  /// All else that the engine is told, but for the grid and the fields.
  Description settings;
  Timing timing;
  std::optional<Index> checkpoint_every;
  std::optional<FieldSpec> exact;
  std::optional<double> max_error;
  /// As TOML.
  std::string text;

  /// With callbacks that open the deck's arrays when they are first asked for values.
  [[nodiscard]] Description describe() const;
  [[nodiscard]] std::vector<const FieldSpec*> fields() const;
  /// Every array that the deck reads.
  [[nodiscard]] std::vector<ArraySpec*> arrays();
};

/// Applies the --set overrides to a deck, then reads it. A grid that comes from the arrays is
/// written into the deck's text.
AdvectionDeck parse_advection(Deck deck, const std::vector<std::string>& overrides = {});

/// The text of a deck, made to say that its splitting is fixed.
std::string with_fixed_splitting(const std::string& text);

}  // namespace windward
