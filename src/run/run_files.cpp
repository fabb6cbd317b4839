#include "run/run_files.hpp"

#include <fmt/format.h>

#include <random>

#include "comm/progress.hpp"
#include "core/text.hpp"
#include "results/xdmf.hpp"

namespace windward {

RunFiles::RunFiles(AdvectionDeck& deck, const RunOptions& options, const Communicator& ranks)
    : deck_(deck), options_(options), ranks_(ranks) {
  check(0);
}

void RunFiles::find_earlier() {
  if (options_.resume) earlier_ = find_resumption(deck_, options_.output.value(), ranks_);
}

bool RunFiles::plans_checkpoints() const {
  return deck_.checkpoint_every || options_.most_seconds || options_.most_steps;
}

void RunFiles::check(double bytes) const {
  if (!options_.output && (plans_checkpoints() || options_.resume)) {
    throw InputError(
        "checkpoints are kept beside the output; remove --no-output, or checkpoint.every, "
        "--max-time, --max-steps and --resume");
  }
  ranks_.on_rank_0([&] {
    if (!options_.output) return;
    const std::vector<std::filesystem::path> inputs = options_.inputs(deck_.arrays());
    const std::filesystem::path checkpoint = checkpoint_path(*options_.output);
    const bool replaces = options_.overwrite || options_.resume;
    if (!replaces && std::filesystem::exists(checkpoint)) {
      throw InputError(fmt::format(
          "{} is from an unfinished run; go on with --resume, or start afresh with --overwrite",
          checkpoint.string()));
    }
    check_output(*options_.output, replaces, inputs, bytes);
    for (const auto& companion : {checkpoint, xdmf_path(*options_.output)})
      check_output(companion, true, inputs, 0);
  });
}

void RunFiles::check_room(double output_bytes) const {
  // A new checkpoint is written beside the last. A resumed run has that one already.
  const int checkpoints = !plans_checkpoints() ? 0 : deck_.checkpoint_every && !earlier_ ? 2 : 1;
  check(output_bytes + checkpoints * RunWriter::bytes_for(deck_.grid, 1));
}

void RunFiles::open(Recorder& recorder, const LaunchRecord& launch) {
  std::string inputs = "[]";
  ranks_.on_rank_0([&] {
    if (options_.output) inputs = to_text(record_inputs(deck_.arrays()));
  });
  std::random_device random;
  ResultHeader header{
      "run",    deck_.text,      parse_inputs(ranks_.broadcast(inputs)),
      {launch}, Status::running, ranks_.broadcast(fmt::format("{:08x}{:08x}", random(), random()))};
  if (launch.first_step == 0) {
    earlier_.reset();
    return recorder.start(header);
  }
  const ResultHeader& before = earlier_.value().state.header;
  header.run_id = before.run_id;
  header.launches.insert(header.launches.begin(), before.launches.begin(), before.launches.end());
  note(ranks_, fmt::format("resuming from step {}", count_text(launch.first_step)));
  recorder.resume(header, std::exchange(earlier_, std::nullopt).value());
}

}  // namespace windward
