#include "warpfuzz/literal.hpp"

#include "cases/recorder.hpp"

namespace warpfuzz {

bool has_literals(const Case& c) { return c.recorder().literals().any(); }

const Literal* take_literal(Case& c, std::string_view label, Literal::Kind kind) {
  LiteralSupply& supply = c.recorder().literals();
  const Literal* given = supply.take(label, kind);
  if (given == nullptr || given->kind == kind) return given;
  if (kind == Literal::Kind::Sparse) return supply.keep(to_sparse(*given));
  supply.require_room(static_cast<uint64_t>(given->rows * given->cols), 2 * sizeof(long double), "elements");
  return supply.keep(to_dense(*given));
}

void reject_literal(Case& c, std::string_view reason) {
  c.recorder().literals().misfit(FitEvent::Type::WrongValues, std::string(reason));
}

void record_input(Case& c, std::string_view label, const Literal& data) {
  if (!c.describing()) return;
  LiteralSupply& supply = c.recorder().literals();
  if (data.values.size() > kMaxRecordedValues) return supply.record_input(label, data, true);
  Literal tidy = data;
  if (tidy.kind == Literal::Kind::Sparse && tidy.positions.size() == tidy.values.size())
    normalise_entries(tidy);
  for (std::vector<uint32_t>& number : tidy.numbers) trim_number(number);
  supply.record_input(label, tidy, false);
}

}  // namespace warpfuzz
