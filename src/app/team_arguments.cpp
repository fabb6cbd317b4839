#include "app/team_arguments.hpp"

namespace windward {

void TeamArguments::declare(Arguments& arguments) {
  arguments.choice("--backend", options_.backend, backend_names,
                   "auto takes GPUs if every rank has one, and otherwise CPUs");
  arguments.whole("--workers", options_.workers, 1, most_workers,
                  "Threads on each rank, each with a device (default: one per GPU or core)");
}

Team TeamArguments::assemble(const Context& context) const {
  TeamOptions options = options_;
  options.factory = context.factory;
  return {context.ranks, options};
}

}  // namespace windward
