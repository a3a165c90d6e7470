#include "backend/gpu/edge_counters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "ptx/lexer.hpp"
#include "ptx/parser.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace warpfuzz::gpu {
namespace {

constexpr std::array<std::string_view, 6> kControlOpcodes = {"bra", "brx", "call", "ret", "exit", "trap"};

/// The lowest of the active lanes for which `%wf_goes` holds adds one. It has no branch, so the warp stays as
/// converged as it was.
constexpr std::string_view kCount =
    "vote.sync.ballot.b32 %wf_lanes, %wf_goes, %wf_active; and.b32 %wf_lanes, %wf_lanes, %wf_lower; "
    "setp.eq.and.u32 %wf_counts, %wf_lanes, 0, %wf_goes; @%wf_counts red.global.add.u32 [{}+{}], 1; ";
constexpr std::string_view kOpen =
    "{ .reg .pred %wf_goes, %wf_counts; .reg .b32 %wf_active, %wf_lower, %wf_lanes; "
    "activemask.b32 %wf_active; mov.u32 %wf_lower, %lanemask_lt; ";

std::string_view opcode_of(const ptx::Statement& statement) {
  return statement.mnemonic.substr(0, statement.mnemonic.find_first_of(". \t\n"));
}

class Rewriter {
 public:
  Rewriter(std::string_view text, std::string_view counters) : source_(text), counters_(counters) {}

  void rewrite(const ptx::Function& function) {
    ptx::Body body;
    try {
      body = ptx::parse_body(function);
    } catch (const Refusal&) {
      // The driver may know more PTX than the parser does. The function then runs uncounted.
      return;
    }
    next_edge_ = scramble(entry_edge(function.name));
    for (const ptx::Statement& statement : body.statements) {
      if (std::ranges::find(kControlOpcodes, opcode_of(statement)) == kControlOpcodes.end()) continue;
      if (statement.guard) {
        count_guard(statement);
      } else if (opcode_of(statement) == "brx") {
        count_table(statement, body);
      }
    }
  }

  CountedPtx finish() && {
    copy_until(source_.size());
    if (result_.edges.empty()) return std::move(result_);
    const size_t padded = (result_.edges.size() + 3) / 4 * 4;
    result_.text.insert(end_of_header(),
                        fmt::format(" .visible .global .align 16 .u32 {}[{}];", counters_, padded));
    return std::move(result_);
  }

 private:
  size_t offset_of(std::string_view part) const { return static_cast<size_t>(part.data() - source_.data()); }

  size_t end_of_header() const {
    ptx::Lexer lexer(source_);
    lexer.skip_past(".address_size");
    return offset_of(lexer.peek().text) + lexer.peek().text.size();
  }

  void copy_until(size_t offset) {
    result_.text += source_.substr(copied_, offset - copied_);
    copied_ = offset;
  }

  void count(const std::string& condition) {
    result_.text += condition + fmt::format(kCount, counters_, 4 * result_.edges.size());
    result_.edges.push_back(static_cast<uint32_t>(scramble(next_edge_++)));
  }

  void count_guard(const ptx::Statement& statement) {
    const size_t start = source_.rfind('@', offset_of(statement.mnemonic));
    ptx::Lexer lexer(source_.substr(start + 1));
    lexer.accept("!");
    copy_until(start);
    result_.text += kOpen;
    count(fmt::format("mov.pred %wf_goes, {}; ", lexer.peek().text));
    count(fmt::format("not.pred %wf_goes, {}; ", lexer.peek().text));
    result_.text += "} ";
  }

  void count_table(const ptx::Statement& statement, const ptx::Body& body) {
    if (statement.operands.size() != 2 || statement.operands[1].kind != ptx::Operand::Kind::Label) return;
    const size_t start = offset_of(statement.mnemonic);
    const ptx::Lexer lexer(source_.substr(start + statement.mnemonic.size()));
    copy_until(start);
    result_.text += kOpen;
    for (size_t index = 0; index < body.labels[statement.operands[1].index].branch_targets.size(); ++index)
      count(fmt::format("setp.eq.u32 %wf_goes, {}, {}; ", lexer.peek().text, index));
    result_.text += "} ";
  }

  std::string_view source_;
  std::string_view counters_;
  size_t copied_ = 0;
  uint64_t next_edge_ = 0;
  CountedPtx result_;
};

}  // namespace

CountedPtx add_edge_counters(const ptx::Module& module, std::string_view counters) {
  Rewriter rewriter(*module.text, counters);
  for (const ptx::Function& function : module.functions) rewriter.rewrite(function);
  return std::move(rewriter).finish();
}

uint32_t entry_edge(std::string_view symbol) {
  uint64_t hash = 0;
  for (const char c : symbol) hash = scramble(hash + static_cast<unsigned char>(c));
  return static_cast<uint32_t>(hash);
}

}  // namespace warpfuzz::gpu
