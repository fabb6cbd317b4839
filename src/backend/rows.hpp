#pragma once

// On a sphere, the rows along y differ in area, and the faces between them hold the volume that
// crosses in a step rather than a Courant number. Every other axis is as on a plane.

#include "backend/limiters.hpp"

namespace windward {

/// Of each cell of a row; see Grid::area.
struct alignas(16) RowArea {
  double area;
  double inverse;
};

/// Stands in for it where all cells are alike, and costs nothing.
struct Flat {};

/// What crosses the two ends of a cell, as shares of that cell.
template <class Real>
WINDWARD_CELL Sides<Real> per_area(Sides<Real> crossing, RowArea row) {
  return {crossing.below * row.inverse, crossing.above * row.inverse};
}

template <class Real>
WINDWARD_CELL Sides<Real> per_area(Sides<Real> crossing, Flat /*row*/) {
  return crossing;
}

/// The volume that crosses a face, as the Courant number of the cell that it leaves.
template <class Real>
WINDWARD_CELL Real leaving_share(Real volume, Sides<RowArea> rows) {
  return volume * upwind<Real>(volume, rows.below.inverse, rows.above.inverse);
}

/// The reverse, for the flux that a scheme finds from that number.
template <class Real>
WINDWARD_CELL Real crossing_mass(Real flux, Real volume, Sides<RowArea> rows) {
  return flux * upwind<Real>(volume, rows.below.area, rows.above.area);
}

template <Scheme S, class Real>
WINDWARD_CELL Real limited_flux(Real volume, Sides<Real> s, const FaceJumps<S, Real>& jumps,
                                Sides<Real> room, Sides<RowArea> rows) {
  return crossing_mass(limited_flux<S>(leaving_share(volume, rows), s, jumps, room), volume, rows);
}

template <Scheme S, class Real>
WINDWARD_CELL Real limited_flux(Real c, Sides<Real> s, const FaceJumps<S, Real>& jumps,
                                Sides<Real> room, Sides<Flat> /*rows*/) {
  return limited_flux<S>(c, s, jumps, room);
}

}  // namespace windward
