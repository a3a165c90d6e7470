#include "ptx/mutation/mutators.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>

#include "ptx/mutation/mnemonic.hpp"

namespace warpfuzz::ptx {
namespace {

using Kind = Operand::Kind;

struct Relation {
  std::string_view name;
  std::string_view at_boundary;
  std::string_view opposite;
};
constexpr std::array<Relation, 16> kRelations = {{
    {"lt", "le", "ge"},
    {"le", "lt", "gt"},
    {"gt", "ge", "le"},
    {"ge", "gt", "lt"},
    {"lo", "ls", "hs"},
    {"ls", "lo", "hi"},
    {"hi", "hs", "ls"},
    {"hs", "hi", "lo"},
    {"ltu", "leu", "ge"},
    {"leu", "ltu", "gt"},
    {"gtu", "geu", "le"},
    {"geu", "gtu", "lt"},
    {"eq", "", "ne"},
    {"ne", "", "eq"},
    {"equ", "", "ne"},
    {"neu", "", "eq"},
}};

/// The opcode becomes `to`, and the modifiers stay.
struct Swap {
  std::string_view from;
  std::string_view to;
  std::string_view description;
};
constexpr std::array<Swap, 12> kSwaps = {{
    {"add", "sub", "an addition subtracts"},
    {"sub", "add", "a subtraction adds"},
    {"addc", "add", "an addition loses its carry"},
    {"subc", "sub", "a subtraction loses its borrow"},
    {"madc", "mad", "a multiply-add loses its carry"},
    {"div", "mul", "a division multiplies"},
    {"rem", "div", "a remainder becomes the quotient"},
    {"min", "max", "a minimum becomes a maximum"},
    {"max", "min", "a maximum becomes a minimum"},
    {"and", "or", "an 'and' or a mask becomes an 'or'"},
    {"or", "and", "an 'or' becomes an 'and'"},
    {"xor", "or", "an exclusive 'or' becomes an inclusive one"},
}};

/// A statement is dropped if its mnemonic starts with one of these. The first that fits counts.
struct Drop {
  std::string_view prefix;
  std::string_view mutator;
  std::string_view what;
};
constexpr std::array<Drop, 21> kDrops = {{
    {"bar.warp.sync", "barrier", "the warp's barrier"},
    {"bar.sync", "barrier", "the barrier"},
    {"bar.cta.sync", "barrier", "the barrier"},
    {"barrier.sync", "barrier", "the barrier"},
    {"barrier.cta.sync", "barrier", "the barrier"},
    {"barrier.cluster.wait", "barrier", "the wait for the cluster"},
    {"membar", "fence", "the fence"},
    {"fence.proxy", "fence", "the proxy fence"},
    {"fence", "fence", "the fence"},
    {"wgmma.fence", "fence", "the fence before the product"},
    {"wgmma.wait_group", "wait", "the wait for the product"},
    {"cp.async.wait", "wait", "the wait for the copy"},
    {"cp.async.bulk.wait_group", "wait", "the wait for the bulk store"},
    {"griddepcontrol.wait", "wait", "the wait for the kernel before"},
    {"cp.async.ca", "store", "the copy"},
    {"cp.async.cg", "store", "the copy"},
    {"cp.async.bulk.global", "store", "the bulk store"},
    {"wmma.store", "store", "the store of the tile"},
    {"stmatrix", "store", "the store of the tile"},
    {"red.", "store", "the atomic update"},
    {"st.", "store", "a store"},
}};

Operand constant(uint64_t value) { return {.kind = Kind::Integer, .value = value}; }

/// The numbers of an index and those of the data are changed apart, though they share a place.
std::string key_of(std::string_view mutator, const Mnemonic& mnemonic) {
  const std::optional<Type> type = mnemonic.type();
  return fmt::format("{} {} {}", mutator, mnemonic.opcode(), type && is_float(*type));
}

void drop(const Statement& statement, std::vector<Edit>& edits) {
  const auto* row = std::ranges::find_if(
      kDrops, [&](const Drop& each) { return statement.mnemonic.starts_with(each.prefix); });
  const Mnemonic mnemonic(statement.mnemonic);
  const Space space = space_named(mnemonic.space()).value_or(Space::Generic);
  // Those are the compiler's own, for calls and spills.
  if (row == kDrops.end() || space == Space::Param || space == Space::Local) return;
  const std::string_view where = !mnemonic.is({"st"})     ? ""
                                 : space == Space::Shared ? " to shared memory"
                                 : space == Space::Global ? " to global memory"
                                                          : "";
  std::string description = fmt::format("{}{} is dropped", row->what, where);
  edits.push_back({row->mutator, description, description, {}, row->mutator != "store"});
}

/// Where adding one would be lost, a float becomes zero instead.
template <class Float, class Bits>
std::string change_float(uint64_t& bits) {
  const auto value = std::bit_cast<Float>(static_cast<Bits>(bits));
  const Float changed = std::abs(value) < 1e6 ? value + 1 : 0;
  bits = std::bit_cast<Bits>(changed);
  return fmt::format("the constant {:g} becomes {:g}", value, changed);
}

std::string change_integer(uint64_t& value, const Mnemonic& mnemonic) {
  if (mnemonic.is({"and", "or", "xor"})) {
    // The lowest bit that is set goes, since the bits below it are often zero in the other operand too.
    const uint64_t mask = mnemonic.type() == Type::B64 ? value : static_cast<uint32_t>(value);
    value = mask == 0 ? 1 : mask & (mask - 1);
    return fmt::format("the mask {:#x} becomes {:#x}", mask, value);
  }
  const auto before = static_cast<int64_t>(value++);
  if (mnemonic.is({"shl", "shr"})) return fmt::format("a shift by {} goes one bit further", before);
  return fmt::format("the constant {} becomes {}", before, static_cast<int64_t>(value));
}

void change_constant(const Statement& statement, std::vector<Edit>& edits) {
  const Mnemonic mnemonic(statement.mnemonic);
  // For an ordering, the change at its boundary is the same thing.
  const bool has_data = mnemonic.is({"add", "sub", "mul", "mad", "fma", "div", "rem", "min", "max", "and",
                                     "or", "xor", "shl", "shr", "selp", "mov", "atom", "red", "shfl"}) ||
                        (mnemonic.is({"setp"}) && !mnemonic.one_of({"eq", "ne"}).empty());
  if (!has_data || mnemonic.type() == Type::Pred) return;
  // A shuffle's later operands only describe the warp.
  const size_t count = std::min<size_t>(statement.operands.size(), mnemonic.is({"shfl"}) ? 3 : 4);
  for (size_t index = 1; index < count; ++index) {
    Statement changed = statement;
    Operand& operand = changed.operands[index];
    std::string description = operand.kind == Kind::Integer   ? change_integer(operand.value, mnemonic)
                              : operand.kind == Kind::Float32 ? change_float<float, uint32_t>(operand.value)
                              : operand.kind == Kind::Float64 ? change_float<double, uint64_t>(operand.value)
                                                              : "";
    if (description.empty()) continue;
    edits.push_back({"constant", std::move(description), key_of("constant", mnemonic), {std::move(changed)}});
    return;
  }
}

}  // namespace

std::vector<Edit> Mutators::edits_of(const Statement& statement) {
  std::vector<Edit> edits;
  change_comparison(statement, edits);
  change_operator(statement, edits);
  change_constant(statement, edits);
  drop(statement, edits);
  weaken_order(statement, edits);
  split_atomic(statement, edits);
  return edits;
}

Statement Mutators::renamed(const Statement& statement, std::string mnemonic) {
  return renamed(statement, std::move(mnemonic), statement.operands);
}

Statement Mutators::renamed(const Statement& statement, std::string mnemonic, std::vector<Operand> operands) {
  return {mnemonics_.emplace_back(std::move(mnemonic)), statement.guard, std::move(operands),
          statement.location, statement.ptx_line};
}

Operand Mutators::new_register(Type type) {
  body_.registers.push_back(type);
  return {.kind = Kind::Register, .index = static_cast<uint32_t>(body_.registers.size() - 1)};
}

/// A compiler may test the opposite of what the source says, so the words name no direction.
void Mutators::change_comparison(const Statement& statement, std::vector<Edit>& edits) {
  const Mnemonic mnemonic(statement.mnemonic);
  const auto* relation =
      std::ranges::find_if(kRelations, [&](const Relation& each) { return mnemonic.has(each.name); });
  if (!mnemonic.is({"setp", "set"}) || relation == kRelations.end()) return;
  edits.push_back({"condition",
                   "a comparison gives the opposite answer",
                   key_of("condition", mnemonic),
                   {renamed(statement, mnemonic.with(relation->name, relation->opposite))}});
  if (relation->at_boundary.empty()) return;
  edits.push_back({"boundary",
                   "a comparison is off by one, as with <= for <",
                   key_of("boundary", mnemonic),
                   {renamed(statement, mnemonic.with(relation->name, relation->at_boundary))}});
}

void Mutators::change_operator(const Statement& statement, std::vector<Edit>& edits) {
  const Mnemonic mnemonic(statement.mnemonic);
  const std::optional<Type> type = mnemonic.type();
  if (!type) return;
  const auto add = [&](std::string_view description, Statement changed) {
    edits.push_back(
        {"operator", std::string(description), key_of("operator", mnemonic), {std::move(changed)}});
  };
  const std::string_view name = mnemonic.last();
  const uint32_t bits = 8 * size_of(*type);
  const auto* swap = std::ranges::find(kSwaps, mnemonic.opcode(), &Swap::from);
  if (mnemonic.is({"div"})) {
    add(swap->description, renamed(statement, fmt::format("mul{}.{}", is_float(*type) ? "" : ".lo", name)));
  } else if (swap != kSwaps.end()) {
    add(swap->description, renamed(statement, mnemonic.with(swap->from, swap->to)));
  } else if (mnemonic.is({"mul"}) && mnemonic.has("hi")) {
    add("a product gives its low half for its high one", renamed(statement, mnemonic.with("hi", "lo")));
  } else if (mnemonic.is({"mul"}) && !mnemonic.has("wide")) {
    add("a multiplication adds", renamed(statement, Mnemonic(mnemonic.with("lo", "")).with("mul", "add")));
  } else if (mnemonic.is({"mad", "fma"}) && !mnemonic.has("cc") && statement.operands.size() == 4) {
    add("a multiply-add does not add",
        renamed(statement, Mnemonic(mnemonic.with("fma", "mul")).with("mad", "mul"),
                {statement.operands.begin(), statement.operands.begin() + 3}));
  } else if (mnemonic.is({"shl"})) {
    add("a shift left, or a product with a power of two, goes right",
        renamed(statement, fmt::format("shr.u{}", bits)));
  } else if (mnemonic.is({"shr"})) {
    add("a shift right, or a division by a power of two, goes left",
        renamed(statement, fmt::format("shl.b{}", bits)));
  } else if (mnemonic.is({"neg", "not", "abs"})) {
    add(mnemonic.is({"abs"}) ? "an absolute value keeps its sign" : "a negation is dropped",
        renamed(statement, *type == Type::Pred ? "mov.pred" : fmt::format("mov.b{}", bits)));
  }
}

void Mutators::weaken_order(const Statement& statement, std::vector<Edit>& edits) {
  const Mnemonic mnemonic(statement.mnemonic);
  if (const std::string_view order = mnemonic.one_of({"acquire", "release", "acq_rel"});
      mnemonic.is({"ld", "st", "atom", "red"}) && !order.empty()) {
    edits.push_back({"fence",
                     "an acquire or a release is relaxed",
                     "relaxed",
                     {renamed(statement, mnemonic.with(order, "relaxed"))},
                     true});
  }
  if (mnemonic.is({"mbarrier"}) && !mnemonic.one_of({"try_wait", "test_wait"}).empty() &&
      !statement.operands.empty()) {
    edits.push_back(
        {"wait",
         "the wait for the mbarrier is dropped",
         "mbarrier",
         {renamed(statement, "setp.eq.u32", {statement.operands.front(), constant(0), constant(0)})},
         true});
  }
}

void Mutators::split_atomic(const Statement& statement, std::vector<Edit>& edits) {
  const Mnemonic mnemonic(statement.mnemonic);
  const std::string_view operation =
      mnemonic.one_of({"add", "min", "max", "and", "or", "xor", "exch", "cas"});
  const std::optional<Type> type = mnemonic.type();
  const size_t first = mnemonic.is({"atom"}) ? 1 : 0;
  const std::vector<Operand>& operands = statement.operands;
  if (!mnemonic.is({"atom", "red"}) || operation.empty() || !type || size_of(*type) > 8 ||
      operands.size() != first + (operation == "cas" ? 3 : 2) || operands.back().kind == Kind::List)
    return;
  const std::string bits = fmt::format("b{}", 8 * size_of(*type));
  const std::string access =
      fmt::format("{}{}.{}", mnemonic.space().empty() ? "" : ".", mnemonic.space(), bits);
  const Operand before = new_register(*type);
  Operand after = new_register(*type);
  std::vector<Statement> steps = {renamed(statement, "ld" + access, {before, operands[first]})};
  if (operation == "exch") {
    after = operands.back();
  } else if (operation == "cas") {
    const Operand is_equal = new_register(Type::Pred);
    steps.push_back(renamed(statement, "setp.eq." + bits, {is_equal, before, operands[first + 1]}));
    steps.push_back(renamed(statement, "selp." + bits, {after, operands.back(), before, is_equal}));
  } else {
    steps.push_back(renamed(statement, fmt::format("{}.{}", operation, mnemonic.last()),
                            {after, before, operands.back()}));
  }
  steps.push_back(renamed(statement, "st" + access, {operands[first], after}));
  if (first == 1 && operands.front().kind == Kind::Register)
    steps.push_back(renamed(statement, "mov." + bits, {operands.front(), before}));
  edits.push_back(
      {"atomicity", "the atomic becomes a plain load and store", "atomicity", std::move(steps), true});
}

}  // namespace warpfuzz::ptx
