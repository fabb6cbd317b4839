#include "formula/formula.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "core/error.hpp"

namespace windward::test {
namespace {

double at(const std::string& text, double x) {
  Formula::Evaluator evaluator(Formula(text, {"x"}));
  evaluator[0] = x;
  return evaluator.value();
}

TEST(Formula, FollowsTheUsualRules) {
  EXPECT_EQ(at("-x^2", 3), -9);
  EXPECT_EQ(at("2**x**2", 3), 512);
  EXPECT_EQ(at("2^-x", 1), 0.5);
  EXPECT_EQ(at("1 - x - 2", 3), -4);
  EXPECT_EQ(at("x >= 3 && x != 4 ? 7 : 8", 3), 7);
  EXPECT_EQ(at("min(x, 2, 5) + max(x, 2)", 3), 5);
  EXPECT_EQ(at("floor(x)", -0.5), -1);
  EXPECT_EQ(at("log(x)", 10), std::log(10.0));
  EXPECT_EQ(at("1e-3 + .5 + 2.", 0), 1e-3 + .5 + 2.);
}

TEST(Formula, MendsWhatMuparserGetsWrong) {
  EXPECT_EQ(at("pi", 0), std::numbers::pi);
  EXPECT_EQ(at("sin (x)\n + 1", 2), std::sin(2.0) + 1);
  EXPECT_EQ(at("0.5 && 1", 0), 1);
  EXPECT_EQ(at("0.5 || 0", 0), 1);
  EXPECT_EQ(at("x/5", 3), 3 / 5.0);
  EXPECT_EQ(at("1.7e308*(2*x - 1)", 1), 1.7e308);
  EXPECT_EQ(at("x^2^3 - x^2.5 + x^20/(1 - x)^2*sqrt(x)^2", 4), 65536 - 32 + 0x1p40 / 9 * 4);
  EXPECT_EQ(at("2^-x^2", 2), 1 / 16.0);
  EXPECT_TRUE(std::isnan(at("min(1, sqrt(x))", -1)));
}

TEST(Formula, RefusesWhatItWouldMisread) {
  for (const char* text : {"x = 1", "0,5*x", "", "2x", "y", "sin(x", "x +", "_pi", "\"a\"", "x²"}) {
    EXPECT_THROW(Formula(text, {"x"}), InputError) << text;
  }
  EXPECT_THROW(Formula(std::string(Formula::longest, ' ') + "1", {}), InputError);
}

TEST(Formula, KnowsItsVariables) {
  EXPECT_TRUE(Formula("pi/4", {"x"}).constant());
  EXPECT_TRUE(Formula("0*t", {"x", "t"}).uses("t"));
  EXPECT_FALSE(Formula("exp(t)", {"x", "t"}).uses("x"));
}

}  // namespace
}  // namespace windward::test
