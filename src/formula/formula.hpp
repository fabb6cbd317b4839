#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace windward {

/// A checked formula in some named variables.
class Formula {
 public:
  static constexpr std::size_t longest = 4000;

  /// Throws an InputError that says what is wrong with the text.
  Formula(const std::string& text, std::vector<std::string> variables);

  [[nodiscard]] bool uses(std::string_view variable) const;
  [[nodiscard]] bool constant() const { return used_.empty(); }

  class Evaluator;

 private:
  struct Parser;
  struct Pool;

  std::string text_;
  std::vector<std::string> variables_;
  std::vector<std::string> used_;
  /// Parsers that no evaluator is using, since making one takes as long as thousands of values.
  std::shared_ptr<Pool> pool_;
};

/// Evaluates a formula. Each thread needs its own.
class Formula::Evaluator {
 public:
  explicit Evaluator(const Formula& formula);
  ~Evaluator();
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;

  /// The variables, in the order that the formula was given them. They start at zero.
  double& operator[](std::size_t variable) { return values_[variable]; }
  [[nodiscard]] double value() const;

 private:
  friend class Formula;
  std::shared_ptr<Pool> pool_;
  std::unique_ptr<Parser> parser_;
  double* values_ = nullptr;
};

}  // namespace windward
