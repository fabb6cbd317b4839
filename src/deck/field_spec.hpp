#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "deck/deck.hpp"
#include "formula/formula.hpp"

namespace windward {

/// An array in a file, as a deck describes it.
struct ArraySpec {
  /// As the deck has it, and where it is found.
  std::string file;
  std::filesystem::path path;
  std::string dataset;
  /// The grid axis of each dimension, slowest first; if empty, ([z,] y, x).
  std::vector<int> axes;
  /// An index along each of some dimensions, by name; a negative one counts from the end.
  std::map<std::string, Index> select;
  /// Takes the place of fill values, NaNs and infinities.
  std::optional<double> missing;
  /// In x, y and z.
  std::optional<Formula> scale;
};

/// Reproducible random values, for benchmarks and self-checks. Decks cannot ask for it.
struct Noise {
  std::uint64_t seed = 0;
  double low = 0;
  double high = 1;
};

/// A field as a deck describes it. A formula without variables is taken as its value.
struct FieldSpec {
  std::variant<double, Formula, ArraySpec, Noise> source = 0.0;
  /// Where the deck says so, for messages.
  std::string where;

  [[nodiscard]] std::optional<double> number() const;
};

/// Nothing if the key is absent. A formula may use `variables`.
std::optional<FieldSpec> parse_field(const Deck& deck, const std::string& key,
                                     const std::vector<std::string>& variables);

/// For keys that take a number or a formula, but no array.
std::optional<Formula> parse_formula(const Deck& deck, const std::string& key,
                                     const std::vector<std::string>& variables);

}  // namespace windward
