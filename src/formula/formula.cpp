#include "formula/formula.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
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

/// Writes "^2" as a postfix operator, since pow is ten times slower than the product.
std::string with_quick_squares(std::string text) {
  for (std::size_t at = 0; (at = text.find("^2", at)) != std::string::npos; ++at) {
    const std::size_t next = text.find_first_not_of(' ', at + 2);
    if (next == std::string::npos ||
        std::string_view("+-*/),").find(text[next]) != std::string::npos)
      text.replace(at, 2, "# ");
  }
  return text;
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
    } else if (std::isgraph(static_cast<unsigned char>(c)) == 0 || c == '"' || c == '#') {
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
  return with_quick_squares(result);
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

struct Formula::Parser : mu::Parser {
  explicit Parser(const Formula& formula) : values(formula.variables_.size() + padding) {
    ClearFun();
    ClearConst();
    DefineConst("pi", std::numbers::pi);
    for (const auto& [name, function] : functions) DefineFun(name, function);
    DefineFun("min", extreme<1>);
    DefineFun("max", extreme<-1>);
    for (std::size_t i = 0; i < formula.variables_.size(); ++i)
      DefineVar(formula.variables_[i], &values[i]);
    DefinePostfixOprt("#", [](double x) { return x * x; });
    // Its optimiser regroups arithmetic, which changes bits, and truncates the operands of &&.
    EnableOptimizer(false);
    SetExpr(formula.text_);
    Eval();
  }

  /// Keeps different threads' variables out of each other's cache lines.
  static constexpr std::size_t padding = 16;
  std::vector<double> values;
};

struct Formula::Pool {
  /// muparser sets up and parses through static state; only evaluation is safe in parallel.
  static inline std::mutex mutex;
  std::vector<std::unique_ptr<Parser>> idle;
};

Formula::Evaluator::Evaluator(const Formula& formula) : pool_(formula.pool_) {
  const std::lock_guard lock(Pool::mutex);
  try {
    if (pool_->idle.empty()) pool_->idle.push_back(std::make_unique<Parser>(formula));
  } catch (const mu::ParserError& error) {
    throw InputError(explain(error, formula.variables_));
  }
  parser_ = std::move(pool_->idle.back());
  pool_->idle.pop_back();
  std::ranges::fill(parser_->values, 0.0);
  values_ = parser_->values.data();
}

Formula::Evaluator::~Evaluator() {
  const std::lock_guard lock(Pool::mutex);
  pool_->idle.push_back(std::move(parser_));
}

double Formula::Evaluator::value() const { return parser_->Eval(); }

Formula::Formula(const std::string& text, std::vector<std::string> variables)
    : variables_(std::move(variables)), pool_(std::make_shared<Pool>()) {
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
  // Asking for the variables makes it parse again, which must not be left to a parallel region.
  evaluator.parser_->Eval();
}

bool Formula::uses(std::string_view variable) const {
  return std::ranges::find(used_, variable) != used_.end();
}

}  // namespace windward
