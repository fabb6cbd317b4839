#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "app/command.hpp"
#include "comm/job.hpp"
#include "run/stop_request.hpp"
#include "windward/version.hpp"

namespace windward {
namespace {

std::vector<std::unique_ptr<Command>> all_commands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.push_back(make_run_command());
  commands.push_back(make_reduce_command());
  commands.push_back(make_verify_command());
  commands.push_back(make_devices_command());
  commands.push_back(make_bench_command());
  commands.push_back(make_check_command());
  commands.push_back(make_plot_command());
  return commands;
}

const char* status_of(ExitCode code) {
  switch (code) {
    case ExitCode::ok:
      return "ok";
    case ExitCode::failed:
      return "failed";
    case ExitCode::stopped:
      return "stopped";
    default:
      return "error";
  }
}

void print(const Outcome& outcome, bool as_json) {
  Json json = Json::object({{"status", status_of(outcome.code)}});
  if (!outcome.failures.empty())
    json.set("message", fmt::format("{}", fmt::join(outcome.failures, "; ")));
  json.set_all(outcome.json).set("version", version);
  std::fputs((as_json ? json.text() : outcome.summary).c_str(), stdout);
  std::fflush(stdout);
  for (const std::string& failure : outcome.failures) {
    std::fprintf(stderr, "%s: %s\n", status_of(outcome.code), failure.c_str());
  }
}

}  // namespace

int run_program(int argc, const char* const* argv, const DeviceFactory& factory) {
  // Going over a file-size limit then fails the write, as a full disk does, instead of killing us.
  std::signal(SIGXFSZ, SIG_IGN);
#ifdef __GLIBC__
  // Fields pass through in slabs of some megabytes, whose pages are worth keeping for the next.
  mallopt(M_MMAP_THRESHOLD, 1 << 24);
  mallopt(M_TRIM_THRESHOLD, 1 << 27);
#endif
  // Before MPI starts, since a job's time may run out while it does.
  if (argc > 1 && std::string_view(argv[1]) == "run") catch_stop_signals();
  const Stopwatch clock;
  // MPI starts before the parse, and a bad command line is reported in JSON too.
  const auto given = [&](std::string_view flag) { return std::count(argv, argv + argc, flag) > 0; };
  const Job job(given("--overlap-output"));
  const bool as_json = given("--json");
  const bool speaks = job.world().rank() == 0;
  try {
    const auto commands = all_commands();
    const Request request = parse_command_line(argc, argv, commands);
    if (request.command == nullptr) {
      if (speaks) std::fputs(request.text.c_str(), stdout);
      return 0;
    }
    const Outcome outcome = request.command->execute({job.world(), factory, clock, as_json});
    if (speaks) print(outcome, as_json);
    return static_cast<int>(outcome.code);
  } catch (const std::exception&) {
    const Error error = current_error();
    job.fail(error, [&] { print({error.code(), "", Json::object(), {error.what()}}, as_json); });
    return static_cast<int>(error.code());
  }
}

}  // namespace windward
