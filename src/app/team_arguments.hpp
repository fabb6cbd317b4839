#pragma once

#include "app/command.hpp"
#include "solver/team.hpp"

namespace windward {

/// Which devices work, and how many workers claim them.
class TeamArguments {
 public:
  void declare(Arguments& arguments);
  /// Collective.
  [[nodiscard]] Team assemble(const Context& context) const;

 private:
  TeamOptions options_;
};

}  // namespace windward
