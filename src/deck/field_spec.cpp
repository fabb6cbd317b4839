#include "deck/field_spec.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "core/grid.hpp"

namespace windward {
namespace {

ArraySpec parse_array(const Deck& deck, const std::string& key) {
  deck.allow_only(key, {"file", "dataset", "axes", "select", "missing", "scale"});
  const auto file = deck.string(key + ".file");
  const auto dataset = deck.string(key + ".dataset");
  if (!file || !dataset) deck.refuse(key, R"(write an array as { file = "in.h5", dataset = "q" })");
  if (file->find("://") != std::string::npos) {
    deck.refuse(key + ".file", "must be a local path, not a URL; download the file first");
  }
  ArraySpec array{*file, deck.folder() / *file, *dataset, {}};
  for (const std::string& entry : deck.entries(key + ".axes")) {
    const int axis = deck.choice(entry, axis_names).value_or(0);
    if (std::ranges::count(array.axes, axis) > 0) deck.refuse(entry, "names an axis twice");
    array.axes.push_back(axis);
  }
  const std::string select = key + ".select.";
  for (const std::string& name : deck.names(key + ".select")) {
    constexpr Index most = Index{1} << 53;
    const auto index = deck.whole(select + name, -most, most);
    if (!index) deck.refuse(key + ".select", fmt::format("cannot select along \"{}\"", name));
    array.select[name] = *index;
  }
  array.missing = deck.number(key + ".missing");
  array.scale = parse_formula(deck, key + ".scale", {axis_names.begin(), axis_names.end()});
  return array;
}

}  // namespace

std::optional<double> FieldSpec::number() const {
  const double* value = std::get_if<double>(&source);
  return value == nullptr ? std::nullopt : std::optional(*value);
}

std::optional<Formula> parse_formula(const Deck& deck, const std::string& key,
                                     const std::vector<std::string>& variables) {
  if (!deck.has(key)) return {};
  const std::string text = deck.kind(key) == Deck::Kind::number
                               ? fmt::format("{}", deck.number(key).value_or(0))
                               : deck.string(key).value_or("");
  try {
    return Formula(text, variables);
  } catch (const InputError& error) {
    deck.refuse(key, error.what());
  }
}

std::optional<FieldSpec> parse_field(const Deck& deck, const std::string& key,
                                     const std::vector<std::string>& variables) {
  const std::string where = deck.where(key);
  switch (deck.kind(key)) {
    case Deck::Kind::absent:
      return {};
    case Deck::Kind::number:
      return FieldSpec{deck.number(key).value(), where};
    case Deck::Kind::table:
      return FieldSpec{parse_array(deck, key), where};
    case Deck::Kind::text: {
      const Formula formula = parse_formula(deck, key, variables).value();
      if (!formula.constant()) return FieldSpec{formula, where};
      const double value = Formula::Evaluator(formula).value();
      // One that is not finite stays a formula, for its user to refuse or to keep.
      return std::isfinite(value) ? FieldSpec{value, where} : FieldSpec{formula, where};
    }
    default:
      deck.refuse(key, "must be a number, a formula in quotes, or { file = ..., dataset = ... }");
  }
}

}  // namespace windward
