#pragma once

#include <array>
#include <optional>

#include "comm/communicator.hpp"
#include "core/numerics.hpp"
#include "deck/advection_deck.hpp"
#include "deck/deck_field.hpp"

namespace windward {

/// The numerics that a deck implies. Until dt is known, the Courant numbers of a uniform flow are
/// those of a step of 1, which gives their signs.
Numerics outline_numerics(const AdvectionDeck& deck);

/// The fastest that any cell empties, in cells per unit time: the sum over its outgoing faces.
struct Outflow {
  double rate = 0;
  Index3 cell{};
};

/// What a look at every face of the flow finds.
struct FlowSurvey {
  Outflow forward;
  /// With the flow reversed, as by a negative factor.
  Outflow backward;
  /// Likewise, the fastest that any cell takes in more than it gives out.
  Outflow convergence;
};

/// The velocity on the faces of the grid, in cells per unit time.
class FaceFlow {
 public:
  FaceFlow(const AdvectionDeck& deck, const Numerics& numerics);

  /// On the face below each cell of any box: repeated along periodic axes, and zero at walls and
  /// beyond the other edges.
  [[nodiscard]] Patch rates(int axis, const Box& faces) const;

  /// Collective. It also warns of a stream function that does not suit the boundaries.
  [[nodiscard]] FlowSurvey survey(const Communicator& ranks) const;

 private:
  /// As the deck gives them, whatever the boundaries.
  [[nodiscard]] Patch given_rates(int axis, const Box& faces) const;
  void survey_slab(const Box& slab, FlowSurvey& found) const;
  /// The largest change that the boundary along an axis makes to the flow through its edges.
  [[nodiscard]] double clash_with_edges(int axis, const Box& slab) const;

  Grid grid_;
  Numerics numerics_;
  std::array<std::optional<DeckField>, 3> components_;
  std::optional<DeckField> streamfunction_;
};

}  // namespace windward
