#include "deck/advection_deck.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "deck/array_grid.hpp"
#include "deck/deck_field.hpp"

namespace windward {
namespace {

void check_keys(const Deck& deck) {
  if (deck.has("reduce")) deck.refuse("reduce", "this deck is a reduction; use `windward reduce`");
  deck.allow_only("", {"grid.cells",      "grid.lower",       "grid.upper",
                       "grid.sample_at",  "initial.q",        "velocity.x",
                       "velocity.y",      "velocity.z",       "velocity.streamfunction",
                       "velocity.factor", "time.end",         "time.steps",
                       "time.dt",         "time.cfl",         "scheme.name",
                       "boundary.x",      "boundary.y",       "boundary.z",
                       "boundary.inflow", "output.every",     "checkpoint.every",
                       "verify.exact",    "verify.max_error", "scheme.splitting",
                       "tracer.form"});
}

std::optional<double> positive(const Deck& deck, const std::string& key) {
  const auto value = deck.number(key);
  if (value && *value <= 0) deck.refuse(key, fmt::format("must be above 0, not {}", *value));
  return value;
}

std::optional<double> not_negative(const Deck& deck, const std::string& key) {
  const auto value = deck.number(key);
  if (value && *value < 0) deck.refuse(key, fmt::format("must be 0 or more, not {}", *value));
  return value;
}

void parse_corner(const Deck& deck, const std::string& key, int dimensions,
                  std::array<double, 3>& corner) {
  if (!deck.has(key)) return;
  const std::vector<std::string> entries = deck.entries(key);
  if (std::ssize(entries) != dimensions) {
    deck.refuse(key, fmt::format("needs one entry for each of grid.cells' {}, but has {}",
                                 dimensions, entries.size()));
  }
  for (int axis = 0; axis < dimensions; ++axis) corner[axis] = deck.number(entries[axis]).value();
}

void take_grid_from_arrays(Deck& deck, const std::vector<std::string>& space) {
  std::vector<FieldSpec> fields;
  for (const char* key : {"initial.q", "velocity.x", "velocity.y", "velocity.z"}) {
    if (const auto field = parse_field(deck, key, space)) fields.push_back(*field);
  }
  const std::optional<Grid> grid = grid_of_arrays(fields);
  if (!grid) return;
  deck.set_list<Index>("grid.cells", std::span(grid->cells).first(grid->dimensions));
  deck.set_list<double>("grid.lower", std::span(grid->lower).first(grid->dimensions));
  deck.set_list<double>("grid.upper", std::span(grid->upper).first(grid->dimensions));
}

Grid parse_grid(const Deck& deck) {
  const std::vector<std::string> cells = deck.entries("grid.cells");
  if (cells.empty() || cells.size() > 3) {
    deck.refuse("grid.cells", "needs one, two or three entries, such as cells = [256, 256]");
  }
  Grid grid;
  grid.dimensions = static_cast<int>(cells.size());
  parse_corner(deck, "grid.lower", grid.dimensions, grid.lower);
  parse_corner(deck, "grid.upper", grid.dimensions, grid.upper);
  double volume = 1;
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    grid.cells[axis] = deck.whole(cells[axis], 1, longest_axis).value();
    volume *= static_cast<double>(grid.cells[axis]);
    if (grid.upper[axis] <= grid.lower[axis] || !std::isnormal(grid.spacing(axis))) {
      deck.refuse("grid.upper", fmt::format("must lie a finite way above grid.lower, but {} runs "
                                            "from {} to {}",
                                            axis_names[axis], grid.lower[axis], grid.upper[axis]));
    }
  }
  // Far beyond any machine, and near where counts of bytes would overflow.
  if (volume > 0x1p52) {
    throw MachineError(
        fmt::format("{}: {} cells need {} of memory; use a smaller grid", deck.where("grid.cells"),
                    shape_text(grid.cells, grid.dimensions), bytes_text(16 * volume)));
  }
  constexpr std::array places{"centres", "centers", "nodes"};
  grid.at_nodes = deck.choice("grid.sample_at", places) == 2;
  return grid;
}

VelocitySpec parse_velocity(const Deck& deck, int dimensions,
                            const std::vector<std::string>& space) {
  VelocitySpec velocity;
  const std::string stream_key = "velocity.streamfunction";
  velocity.streamfunction = parse_field(deck, stream_key, space);
  if (velocity.streamfunction && dimensions != 2) {
    deck.refuse(stream_key, "needs a 2D grid; give velocity.x, y and z instead");
  }
  if (deck.kind(stream_key) == Deck::Kind::table) {
    deck.refuse(stream_key, "must be a formula; give arrays as velocity.x and velocity.y");
  }
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("velocity.{}", axis_names[axis]);
    const auto component = parse_field(deck, key, space);
    if (!component) continue;
    if (velocity.streamfunction) deck.refuse(key, "cannot stand beside a streamfunction; keep one");
    if (axis >= dimensions && component->number() != 0.0) {
      deck.refuse(key, fmt::format("a {}D grid has no such axis; remove the key", dimensions));
    }
    velocity.components[axis] = *component;
  }
  return velocity;
}

void parse_factor(const Deck& deck, Timing& time) {
  const std::optional<Formula> factor = parse_formula(deck, "velocity.factor", {"t"});
  if (!factor) return;
  time.factor = [at = std::make_shared<Formula::Evaluator>(*factor)](double t) {
    (*at)[0] = t;
    return at->value();
  };
  time.steady_factor = factor->constant();
  time.factor_where = deck.where("velocity.factor");
}

void parse_time(const Deck& deck, Timing& time, Description& settings) {
  time.end = not_negative(deck, "time.end");
  time.steps = deck.whole("time.steps", 0, most_steps);
  settings.dt = positive(deck, "time.dt");
  settings.cfl = positive(deck, "time.cfl").value_or(settings.cfl);
  time.where = deck.where(settings.dt ? "time.dt" : "time.cfl");
  if (!time.end && !time.steps) deck.refuse("time", "give time.end or time.steps");
  if (settings.dt && deck.has("time.cfl")) deck.refuse("time.dt", "give dt or cfl, not both");
  if (deck.has("velocity.factor") && !settings.dt && !time.end) {
    deck.refuse("velocity.factor",
                "cfl must know how large the factor gets; give time.end, or time.dt");
  }
}

void parse_scheme(const Deck& deck, Description& settings) {
  settings.scheme = static_cast<Scheme>(deck.choice("scheme.name", scheme_names).value_or(0));
  settings.form = static_cast<Form>(deck.choice("tracer.form", form_names).value_or(0));
  if (const auto given = deck.choice("scheme.splitting", splitting_names))
    settings.splitting = static_cast<Splitting>(*given);
}

void parse_boundaries(const Deck& deck, AdvectionDeck& result) {
  for (int axis = 0; axis < 3; ++axis) {
    const std::string key = fmt::format("boundary.{}", axis_names[axis]);
    result.settings.boundary[axis] =
        static_cast<Boundary>(deck.choice(key, boundary_names).value_or(0));
    if (axis >= result.grid.dimensions && result.settings.boundary[axis] != Boundary::periodic) {
      deck.refuse(
          key, fmt::format("a {}D grid has no such axis; remove the key", result.grid.dimensions));
    }
  }
  result.settings.inflow = deck.number("boundary.inflow").value_or(0);
}

void parse_verify(const Deck& deck, std::vector<std::string> variables, AdvectionDeck& result) {
  variables.emplace_back("t");
  const bool same_as_initial = deck.kind("verify.exact") == Deck::Kind::text &&
                               lower_case(deck.string("verify.exact").value()) == "initial";
  result.exact = same_as_initial ? result.initial : parse_field(deck, "verify.exact", variables);
  result.max_error = not_negative(deck, "verify.max_error");
  if (result.max_error && !result.exact) {
    deck.refuse("verify.max_error", "needs verify.exact to measure the error against");
  }
}

}  // namespace

Description AdvectionDeck::describe() const {
  const auto field = [&](const FieldSpec& spec, const OnFaces& on_faces) -> Field {
    if (const auto number = spec.number()) return *number;
    const std::array periodic = Numerics{.boundary = settings.boundary}.periodic();
    return field_of(
        [=, on = grid, opened = std::make_shared<std::unique_ptr<DeckField>>()](const Box& box) {
          if (!*opened) *opened = std::make_unique<DeckField>(spec, on, on_faces, periodic);
          return (*opened)->sample(box);
        });
  };
  Description description = settings;
  description.cells.assign(grid.cells.begin(), grid.cells.begin() + grid.dimensions);
  description.lower = grid.lower;
  description.upper = grid.upper;
  description.at_nodes = grid.at_nodes;
  description.initial = field(initial, {});
  for (int axis = 0; axis < 3; ++axis)
    description.flow.velocity[axis] =
        field(velocity.components[axis], {axis == 0, axis == 1, axis == 2});
  if (velocity.streamfunction)
    description.flow.streamfunction = field(*velocity.streamfunction, {true, true, false});
  return description;
}

std::vector<const FieldSpec*> AdvectionDeck::fields() const {
  std::vector<const FieldSpec*> result{&initial};
  for (const FieldSpec& component : velocity.components) result.push_back(&component);
  if (exact) result.push_back(&*exact);
  return result;
}

std::vector<ArraySpec*> AdvectionDeck::arrays() {
  std::vector<FieldSpec*> all{&initial};
  for (FieldSpec& component : velocity.components) all.push_back(&component);
  if (exact) all.push_back(&*exact);
  std::vector<ArraySpec*> result;
  for (FieldSpec* field : all) {
    if (auto* array = std::get_if<ArraySpec>(&field->source)) result.push_back(array);
  }
  return result;
}

AdvectionDeck parse_advection(Deck deck, const std::vector<std::string>& overrides) {
  const std::array<Deck::Alternatives, 4> alternatives{{{"time.cfl", "time.dt"},
                                                        {"velocity.streamfunction", "velocity.x"},
                                                        {"velocity.streamfunction", "velocity.y"},
                                                        {"velocity.streamfunction", "velocity.z"}}};
  for (const std::string& assignment : overrides) deck.set(assignment, alternatives);
  check_keys(deck);

  // Axes that the grid lacks are at 0, so a formula still works when --set drops a dimension.
  const std::vector<std::string> space(axis_names.begin(), axis_names.end());
  AdvectionDeck result;
  if (deck.names("grid").empty()) take_grid_from_arrays(deck, space);
  result.grid = parse_grid(deck);
  if (!deck.has("initial.q")) deck.refuse("initial.q", R"-(is required, such as q = "exp(-x^2)")-");
  result.initial = parse_field(deck, "initial.q", space).value();
  result.velocity = parse_velocity(deck, result.grid.dimensions, space);
  parse_factor(deck, result.timing);
  parse_time(deck, result.timing, result.settings);
  parse_scheme(deck, result.settings);
  parse_boundaries(deck, result);
  result.timing.snapshot_every = deck.whole("output.every", 1, most_steps).value_or(most_steps);
  result.checkpoint_every = deck.whole("checkpoint.every", 1, most_steps);
  parse_verify(deck, space, result);
  result.text = deck.text();
  return result;
}

std::string with_fixed_splitting(const std::string& text) {
  Deck deck(text, "the stored deck", "");
  deck.set("scheme.splitting=fixed");
  return deck.text();
}

}  // namespace windward
