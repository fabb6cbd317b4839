#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "deck/deck.hpp"
#include "files/array_spec.hpp"

namespace windward {

/// A field as a deck describes it. A formula without variables is taken as its value.
struct FieldSpec {
  std::variant<double, Formula, ArraySpec> source = 0.0;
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
