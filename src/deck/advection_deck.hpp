#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "deck/clock.hpp"
#include "deck/deck.hpp"
#include "deck/field_spec.hpp"
#include "problem/problem.hpp"

namespace windward {

struct VelocitySpec {
  std::array<FieldSpec, 3> components;
  std::optional<FieldSpec> streamfunction;
  /// Between the samples of formulas in `t`, if there are any, and how many there are to be.
  std::optional<double> interval;
  Index samples = 0;
  /// Whether that came from time.end.
  bool interval_is_default = false;
  Index hold = ChangingFlow{}.hold;
};

struct SourceSpec {
  /// All but its field.
  Emission emission;
  std::optional<FieldSpec> field;
};

/// What a result says of its numbers. Each may be empty.
struct Labels {
  /// "YYYY-MM-DD hh:mm:ss"
  std::string start_date;
  std::string calendar;
  std::string tracer_name;
  std::string tracer_units;
  std::string z_units;
  std::string z_positive;
};

/// What an advection deck says, checked as far as that can be done without reading its fields.
struct AdvectionDeck {
  Grid grid;
  /// Whether the arrays' coordinates gave the grid's corners.
  bool grid_from_arrays = false;
  std::optional<FieldSpec> land;
  FieldSpec initial;
  std::vector<SourceSpec> sources;
  VelocitySpec velocity;
  /// All else that the engine is told, but for the grid and the fields.
  Description settings;
  Clock clock;
  /// Whether there is a time.start, as there is in every deck whose arrays change.
  bool has_start = false;
  Timing timing;
  Labels labels;
  std::optional<Index> checkpoint_every;
  std::optional<FieldSpec> exact;
  std::optional<double> max_error;
  /// As TOML.
  std::string text;

  /// With callbacks that open the deck's arrays when they are first asked for values. Winds that
  /// may change are opened at once, for their times, and refused if they do not cover the run.
  [[nodiscard]] Description describe() const;
  /// Without opening any file.
  [[nodiscard]] Splitting splitting() const;
  [[nodiscard]] std::vector<const FieldSpec*> fields() const;
  [[nodiscard]] std::vector<FieldSpec*> fields();
  /// Every file that the deck reads.
  [[nodiscard]] std::vector<ArraySpec*> arrays() { return files_of(fields()); }
};

/// Applies the --set overrides to a deck, then reads it. Defaults that come from the arrays or from
/// time.end are written into the deck's text, which can then be read without the arrays' files.
AdvectionDeck parse_advection(Deck deck, const std::vector<std::string>& overrides = {});

/// The text of a deck, made to say that its splitting is fixed.
std::string with_fixed_splitting(const std::string& text);

}  // namespace windward
