#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <malloc.h>
#include <omp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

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

/// False, once it has said why, if standard output does not take it.
bool put_report(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return true;
  std::fprintf(stderr, "error: cannot write the report to standard output: %s\n",
               std::strerror(errno));
  return false;
}

/// Gives the exit code.
ExitCode print(const Outcome& outcome, bool as_json) {
  Json json = Json::object({{"status", status_of(outcome.code)}});
  if (!outcome.failures.empty())
    json.set("message", fmt::format("{}", fmt::join(outcome.failures, "; ")));
  json.set_all(outcome.json).set("version", version);
  const bool written = put_report(as_json ? json.text() : outcome.summary);
  for (const std::string& failure : outcome.failures) {
    std::fprintf(stderr, "%s: %s\n", status_of(outcome.code), failure.c_str());
  }
  return written ? outcome.code : ExitCode::machine;
}

int fail(const Job& job, const Error& error, bool as_json) {
  job.fail(error, [&] { print({error.code(), "", Json::object(), {error.what()}}, as_json); });
  return static_cast<int>(error.code());
}

/// If the job was started without one of them, a result would get its number, and our messages.
void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

/// GCC's OpenMP calls exit(1) if it cannot make a thread, which would mean a wrong result. Nothing
/// else exits from within a parallel region.
void catch_failing_threads(const Job& job, bool as_json) {
  static const std::pair context(&job, as_json);
  std::atexit([] {
    if (omp_get_level() == 0) return;
    const MachineError error(fmt::format(
        "cannot start the job's threads on {}; give fewer --workers, lower OMP_STACKSIZE or "
        "`ulimit -s`, or raise `ulimit -u`, `ulimit -v` or the control group's pids.max",
        host_name()));
    std::_Exit(fail(*context.first, error, context.second));
  });
}

}  // namespace

int run_program(int argc, const char* const* argv, const DeviceFactory& factory) {
  // Going over a file-size limit then fails the write, as a full disk does, instead of killing us.
  std::signal(SIGXFSZ, SIG_IGN);
  // Likewise for a pipe whose reader has gone.
  std::signal(SIGPIPE, SIG_IGN);
  occupy_standard_streams();
#ifdef __GLIBC__
  // Fields pass through in slabs of some megabytes, whose pages are worth keeping for the next.
  mallopt(M_MMAP_THRESHOLD, 1 << 24);
  mallopt(M_TRIM_THRESHOLD, 1 << 27);
  // Each further heap would take 64 MiB of addresses, after the job has been found to fit.
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    mallopt(M_ARENA_MAX, 1);
#endif
  // Before MPI starts, since a job's time may run out while it does.
  if (argc > 1 && std::string_view(argv[1]) == "run") catch_stop_signals();
  const Stopwatch clock;
  // MPI starts before the parse, and a bad command line is reported in JSON too.
  const auto given = [&](std::string_view flag) { return std::count(argv, argv + argc, flag) > 0; };
  const Job job(given("--overlap-output"));
  const bool as_json = given("--json");
  const bool speaks = job.world().rank() == 0;
  catch_failing_threads(job, as_json);
  try {
    const auto commands = all_commands();
    const Request request = parse_command_line(argc, argv, commands);
    if (request.command == nullptr)
      return static_cast<int>(!speaks || put_report(request.text) ? ExitCode::ok
                                                                  : ExitCode::machine);
    const Outcome outcome = request.command->execute({job.world(), factory, clock, as_json});
    const ExitCode code = speaks ? print(outcome, as_json) : outcome.code;
    return static_cast<int>(job.world().any(code != outcome.code) ? ExitCode::machine : code);
  } catch (const std::exception&) {
    return fail(job, current_error(), as_json);
  }
}

}  // namespace windward
