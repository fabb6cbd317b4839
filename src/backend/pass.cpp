#include "backend/pass.hpp"

namespace windward {

Stencil Stencil::of(const Numerics& numerics) {
  Stencil stencil{numerics.scheme, numerics.uniform, numerics.moving_axes(),
                  {1, {}},         numerics.inflow,  {}};
  const Orientation orientation = Orientation::of(numerics);
  const Reach reach = numerics.reach();
  for (int i = 0; i < stencil.axes; ++i) {
    const int axis = orientation.axis[i];
    const Reach stored = orientation.mirrored[axis] ? reach.reversed() : reach;
    stencil.reach.below[i] = stored.below[axis];
    stencil.reach.above[i] = stored.above[axis];
    stencil.weights.moves[i] = std::abs(numerics.courant[axis]);
    stencil.weights.stays -= stencil.weights.moves[i];
  }
  return stencil;
}

int Stencil::sweep_arrays() const {
  if (!limited() || axes == 1) return 0;
  return uniform ? axes - 1 : axes;
}

}  // namespace windward
