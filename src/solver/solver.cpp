#include "solver/solver.hpp"

#include <deque>

#include "backend/trace.hpp"

namespace windward {

Solver::Solver(Problem problem, Plan plan, const Team& team, const Source& field, Index step)
    : problem_(std::move(problem)),
      plan_(std::move(plan)),
      team_(team),
      step_(step),
      tiles_(team.size()) {
  for (int axis = 0; axis < 3; ++axis) {
    shared_[axis] = problem_.numerics.moving[axis] && plan_.decomposition.split()[axis] > 1;
  }
  team.ranks().together([&] {
    team.each([&](int worker) {
      tiles_[worker] = std::make_unique<Tile>(team.device(worker), problem_.numerics,
                                              plan_.decomposition.box(team.first() + worker),
                                              plan_.halo.tiles[worker].layout, plan_.kernel);
    });
    exchange_ = std::make_unique<HaloExchange>(plan_.halo, team, tiles_, plan_.messages);
    const Trace trace("load");
    for (const auto& tile : tiles_) {
      for (const Box& slab : slabs(tile->owned())) tile->write(field(slab));
    }
    load_flow();
  });
}

/// The flow's halo is filled from its source, and never exchanged.
void Solver::load_flow() {
  for (int axis = 0; axis < 3; ++axis) {
    if (problem_.numerics.uniform || !problem_.numerics.moving[axis]) continue;
    for (const auto& tile : tiles_) {
      for (const Box& slab : slabs(tile->stored()))
        tile->write_courant(axis, problem_.courant(axis, slab));
    }
  }
}

bool Solver::is_laid_out_for(const Numerics& numerics) const {
  const auto shape = [](const Numerics& n) {
    return std::tie(n.scheme, n.boundary, n.moving, n.uniform, n.backward);
  };
  return shape(numerics) == shape(problem_.numerics);
}

void Solver::change_flow(Problem problem) {
  problem_ = std::move(problem);
  for (const auto& tile : tiles_) tile->change_numerics(problem_.numerics);
  team_.ranks().together([&] { load_flow(); });
}

void Solver::advance(Index count) {
  // Factors are evaluated for many exchanges at a time, since that has a cost to start.
  const Index batch = 256 * plan_.depth;
  for (const Index end = step_ + count; step_ < end; step_ = std::min(step_ + batch, end)) {
    const std::vector<double> factors =
        problem_.schedule.factors(step_, std::min(batch, end - step_));
    for (Index first = 0; first < std::ssize(factors); first += plan_.depth) {
      const Steps left = Steps{step_, factors}.drop(first);
      advance_to_next_exchange(left.take(std::min(plan_.depth, left.size())));
    }
  }
  team_.each([&](int worker) { team_.device(worker).finish(); });
}

void Solver::advance_to_next_exchange(Steps steps) {
  const bool queued = team_.device(0).asynchronous();
  const auto advance_interiors = [&] {
    if (!exchange_->between_ranks() && !(queued && exchange_->between_tiles())) return;
    const Trace trace("interior");
    // The rim costs a few thin passes. A copy within the node is worth less of that than a message.
    const double least_share = exchange_->between_ranks() ? 0.5 : 0.95;
    on_tiles([&](Tile& tile) { tile.advance_interior(steps, shared_, least_share); });
  };
  // A GPU gets its work before the host waits for the parcels; a core, after they are on their way.
  exchange_->pack();
  if (queued) advance_interiors();
  exchange_->send();
  if (!queued) advance_interiors();
  exchange_->receive();
  const Trace trace("advance");
  on_tiles([&](Tile& tile) { tile.advance(steps); });
}

void Solver::on_tiles(const std::function<void(Tile&)>& work) {
  team_.each([&](int worker) {
    Device& device = team_.device(worker);
    device.start_clock();
    work(*tiles_[worker]);
    // A GPU that waits for no one is busy until it finishes, and is spared the clock's events.
    if (!device.asynchronous() || exchange_->between_tiles()) device.stop_clock();
  });
}

std::vector<Patch> Solver::gather(const std::vector<Wanted>& wanted) const {
  const int me = team_.ranks().rank();
  struct Part {
    Patch patch;
    Index3 shift;
    std::optional<std::size_t> result;
    /// The rank at the other end, or this one.
    int other;
  };
  std::vector<Patch> results;
  std::deque<Part> parts;
  for (const auto& [box, rank] : wanted) {
    std::optional<std::size_t> result;
    if (rank == me) {
      result = results.size();
      results.emplace_back(box);
    }
    for (const Piece& piece : plan_.decomposition.pieces(box)) {
      const int owner = team_.owners().rank_of(piece.tile);
      if (owner == me) {
        parts.push_back({tile(piece.tile - team_.first()).view().read(piece.source), piece.shift,
                         result, rank});
      } else if (rank == me) {
        parts.push_back({Patch(piece.source), piece.shift, result, owner});
      }
    }
  }

  // Only now, so that no failure can free a part that MPI is using.
  Messages messages(team_.ranks());
  for (Part& part : parts) {
    if (part.other == me) continue;
    part.result ? messages.receive(part.other, part.patch.values)
                : messages.send(part.other, part.patch.values);
  }
  messages.wait();
  for (const Part& part : parts) {
    if (part.result) results[*part.result].paste(part.patch, part.shift);
  }
  return results;
}

FieldView Solver::view() const {
  FieldView field;
  for (const auto& tile : tiles_) field.push_back(tile->view());
  return field;
}

}  // namespace windward
