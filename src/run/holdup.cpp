// A late rank is waited for, but does not wait. The two ends of a slow link wait for each other.

#include "run/holdup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "core/text.hpp"

namespace windward {
namespace {

/// The place of the largest value, and the median of the others.
std::pair<std::size_t, double> largest_and_usual(std::vector<double> values) {
  const auto largest = std::ranges::max_element(values);
  const auto place = static_cast<std::size_t>(largest - values.begin());
  values.erase(largest);
  std::ranges::sort(values);
  return {place, values[values.size() / 2]};
}

std::optional<Holdup> slow_tile(const std::vector<WorkerInfo>& workers,
                                const std::vector<double>& busy, double least) {
  const auto [tile, usual] = largest_and_usual(busy);
  if (busy[tile] - usual < least) return {};
  return Holdup{
      "rank",
      {workers[tile].rank},
      {workers[tile].host},
      busy[tile] - usual,
      fmt::format("{} took {} to advance its tile, and the others {}", workers[tile].description(),
                  seconds_text(busy[tile]), seconds_text(usual))};
}

std::optional<Holdup> slow_link(const std::vector<std::string>& hosts,
                                const std::vector<RankWait>& waits, double least) {
  std::map<std::pair<int, int>, double> seconds;
  for (const RankWait& wait : waits) seconds[{wait.rank, wait.awaited}] = wait.seconds;
  std::vector<RankWait> links;
  for (const RankWait& wait : waits) {
    if (wait.rank > wait.awaited) continue;
    links.push_back(
        {wait.rank, wait.awaited, std::min(wait.seconds, seconds[{wait.awaited, wait.rank}])});
  }
  if (links.empty()) return {};
  const RankWait worst = std::ranges::max(links, {}, &RankWait::seconds);
  if (worst.seconds < least) return {};
  std::erase_if(links, [&](const RankWait& link) { return link.seconds < 0.6 * worst.seconds; });

  std::set<std::string> shared{hosts[worst.rank], hosts[worst.awaited]};
  for (const RankWait& link : links) {
    std::erase_if(shared, [&](const std::string& host) {
      return host != hosts[link.rank] && host != hosts[link.awaited];
    });
  }
  // Slow links everywhere, or within a host, are just what this job's halos cost.
  if (shared.empty() || hosts[worst.rank] == hosts[worst.awaited]) return {};
  const std::string between = fmt::format(
      "rank {} on {} and rank {} on {} waited {} for each other", worst.rank, hosts[worst.rank],
      worst.awaited, hosts[worst.awaited], seconds_text(worst.seconds));
  return Holdup{"link",
                {worst.rank, worst.awaited},
                {shared.begin(), shared.end()},
                worst.seconds,
                shared.size() == 1 ? fmt::format("the links of {}: {}", *shared.begin(), between)
                                   : "a link: " + between};
}

/// Its devices are no slower, so its host is.
std::optional<Holdup> late_rank(const std::vector<std::string>& hosts,
                                const std::vector<RankWait>& waits, double least) {
  if (hosts.size() < 2) return {};
  std::vector<double> lead(hosts.size());
  for (const RankWait& wait : waits) lead[wait.rank] = std::min(lead[wait.rank], -wait.seconds);
  const auto [rank, usual] = largest_and_usual(lead);
  const bool awaited = std::ranges::count(waits, static_cast<int>(rank), &RankWait::awaited) > 0;
  if (!awaited || lead[rank] - usual < least) return {};
  return Holdup{"rank",
                {static_cast<int>(rank)},
                {hosts[rank]},
                lead[rank] - usual,
                fmt::format("rank {} on {} was late: it waited {} for halos, and the others {}",
                            rank, hosts[rank], seconds_text(-lead[rank]), seconds_text(-usual))};
}

}  // namespace

std::optional<Holdup> find_holdup(const std::vector<WorkerInfo>& workers,
                                  const std::vector<double>& busy,
                                  const std::vector<RankWait>& waits, double stepping) {
  if (workers.size() < 2) return {};
  const double least = std::max(0.15 * stepping, 0.1);
  std::vector<std::string> hosts(workers.back().rank + 1);
  for (const WorkerInfo& worker : workers) hosts[worker.rank] = worker.host;
  std::optional<Holdup> worst;
  for (const auto& found : {slow_tile(workers, busy, least), slow_link(hosts, waits, least)}) {
    if (found && (!worst || found->seconds > worst->seconds)) worst = found;
  }
  return worst ? worst : late_rank(hosts, waits, least);
}

Waits waits_of(const Solver& solver, const std::vector<double>& busy, double stepping) {
  const Team& team = solver.team();
  std::vector<double> idle(team.size());
  for (int i = 0; i < team.size() && solver.exchange().between_tiles(); ++i)
    idle[i] = std::max(stepping - solver.flow_seconds() - busy[team.first() + i], 0.0);
  std::vector<RankWait> waits;
  for (const auto& [awaited, seconds] : solver.exchange().messages().seconds_waited())
    waits.push_back({team.ranks().rank(), awaited, seconds});
  waits = team.ranks().concatenate(waits);
  return {team.ranks().concatenate(idle), find_holdup(team.roster(), busy, waits, stepping)};
}

}  // namespace windward
