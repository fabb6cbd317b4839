#include "io/formula.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <mutex>
#include <numbers>

#include "core/error.hpp"

namespace windward {
namespace {

using Function = std::pair<const char*, double (*)(double)>;
const std::array<Function, 9> functions{
    Function{"exp", [](double x) { return std::exp(x); }},
    Function{"log", [](double x) { return std::log(x); }},
    Function{"sin", [](double x) { return std::sin(x); }},
    Function{"cos", [](double x) { return std::cos(x); }},
    Function{"tan", [](double x) { return std::tan(x); }},
    Function{"tanh", [](double x) { return std::tanh(x); }},
    Function{"sqrt", [](double x) { return std::sqrt(x); }},
    Function{"abs", [](double x) { return std::abs(x); }},
    Function{"floor", [](double x) { return std::floor(x); }},
};

/// The least (Sign 1) or greatest (Sign -1) argument. A NaN is passed on, to be refused later.
template <int Sign>
double extreme(const double* values, int count) {
  double best = values[0];
  for (int i = 1; i < count; ++i) {
    if (std::isnan(values[i]) || Sign * values[i] < Sign * best) best = values[i];
  }
  return best;
}

/// Rewrites what we accept and muparser does not, and refuses what it would misread.
std::string for_muparser(const std::string& text) {
  std::string result;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const char previous = i == 0 ? ' ' : text[i - 1];
    const char next = text.c_str()[i + 1];
    if (c == '*' && next == '*') {
      result += '^';
      ++i;
    } else if (std::isspace(static_cast<unsigned char>(c)) != 0) {
      result += ' ';
    } else if (std::isgraph(static_cast<unsigned char>(c)) == 0 || c == '"') {
      throw InputError(fmt::format(
          "character {} cannot be part of a formula; write it in plain ASCII, without quotes",
          i + 1));
    } else if (c == '=' && next != '=' &&
               std::string_view("<>=!").find(previous) == std::string::npos) {
      throw InputError("'=' is not an operator; write '==' to compare");
    } else {
      if (c == '(') result.erase(result.find_last_not_of(' ') + 1);
      result += c;
    }
  }
  return result;
}

std::string explain(const mu::ParserError& error, const std::vector<std::string>& variables) {
  std::vector<std::string> names = variables;
  names.emplace_back("pi");
  for (const Function& function : functions) names.emplace_back(function.first);
  std::string what = error.GetMsg();
  if (what.ends_with('.')) what.pop_back();
  return fmt::format("{}; the formula may use {}, min and max, and needs '*' between factors", what,
                     fmt::join(names, ", "));
}

}  // namespace

struct Formula::Evaluator::Parser : mu::Parser {};

Formula::Evaluator::Evaluator(const Formula& formula) : values_(formula.variables_.size()) {
  // muparser sets up and parses through static state; only evaluation is safe in parallel.
  static std::mutex setting_up;
  const std::lock_guard lock(setting_up);
  try {
    parser_ = std::make_unique<Parser>();
    parser_->ClearFun();
    parser_->ClearConst();
    parser_->DefineConst("pi", std::numbers::pi);
    for (const auto& [name, function] : functions) parser_->DefineFun(name, function);
    parser_->DefineFun("min", extreme<1>);
    parser_->DefineFun("max", extreme<-1>);
    for (std::size_t i = 0; i < values_.size(); ++i) {
      parser_->DefineVar(formula.variables_[i], &values_[i]);
    }
    // Its optimiser truncates constant operands of && and || to integers.
    parser_->EnableOptimizer(formula.text_.find_first_of("&|") == std::string::npos);
    parser_->SetExpr(formula.text_);
    parser_->Eval();
  } catch (const mu::ParserError& error) {
    throw InputError(explain(error, formula.variables_));
  }
}

Formula::Evaluator::~Evaluator() = default;

double Formula::Evaluator::value() const { return parser_->Eval(); }

Formula::Formula(const std::string& text, std::vector<std::string> variables)
    : variables_(std::move(variables)) {
  if (text.size() > longest) {
    throw InputError(fmt::format("the formula has {} characters, and the limit is {}; use an array",
                                 text.size(), longest));
  }
  text_ = for_muparser(text);
  const Evaluator evaluator(*this);
  if (evaluator.parser_->GetNumResults() != 1) {
    throw InputError("a comma may only part the arguments of min and max; write decimals as 0.5");
  }
  for (const auto& variable : evaluator.parser_->GetUsedVar()) used_.push_back(variable.first);
}

bool Formula::uses(std::string_view variable) const {
  return std::ranges::find(used_, variable) != used_.end();
}

}  // namespace windward
