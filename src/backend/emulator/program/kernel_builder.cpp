#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/checks/atomic_idioms.hpp"
#include "backend/emulator/checks/index_overflow.hpp"
#include "backend/emulator/checks/load_effects.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/program/call_paths.hpp"
#include "backend/emulator/program/control_flow.hpp"
#include "backend/emulator/program/decoder.hpp"
#include "backend/emulator/program/launch_constants.hpp"
#include "model/library_headers.hpp"
#include "ptx/parser.hpp"
#include "support/errors.hpp"
#include "support/random.hpp"

namespace warpfuzz::emulator {
namespace {

constexpr uint64_t kMaxParameterBytes = 32764;

uint64_t hash_of(std::string_view name) {
  uint64_t hash = 0;
  for (const char c : name) hash = scramble(hash + static_cast<unsigned char>(c));
  return hash;
}

/// The drafts of a whole body, with targets that count drafts.
std::vector<Draft> decode_body(FunctionContext& context) {
  const auto statement_count = static_cast<uint32_t>(context.body().statements.size());
  std::vector<Draft> drafts;
  std::vector<uint32_t> first_draft;
  for (uint32_t statement = 0; statement < statement_count; ++statement) {
    first_draft.push_back(drafts.size());
    std::ranges::move(Decoder(context, statement).decode(), std::back_inserter(drafts));
  }
  first_draft.push_back(drafts.size());
  drafts.push_back(return_draft(statement_count));
  for (uint32_t index = 0; index < drafts.size(); ++index) {
    for (uint32_t& target : drafts[index].targets)
      target = target == kNextDraft ? index + 1 : first_draft[target];
  }
  return drafts;
}

/// Makes each block's successors the targets of its last draft, and leaves a jump only where one is needed.
void connect_blocks(FlowGraph& graph) {
  for (uint32_t index = 0; index < graph.blocks.size(); ++index) {
    BasicBlock& block = graph.blocks[index];
    const uint32_t statement = block.drafts.back().instruction.statement;
    if (block.drafts.back().targets.size() == 1 && block.drafts.back().inputs.empty())
      block.drafts.pop_back();
    if (!block.drafts.empty() && !block.drafts.back().falls_through) {
      block.drafts.back().targets = block.successors;
    } else if (block.successors.front() != index + 1) {
      block.drafts.push_back(jump_draft(statement, block.successors.front()));
    }
  }
}

/// Reserves room first, since instructions point into these arrays.
std::vector<uint32_t> reserve_code(const FlowGraph& graph, Function& function) {
  std::vector<uint32_t> block_starts;
  size_t instructions = 0;
  size_t operands = 0;
  size_t successors = 0;
  for (const BasicBlock& block : graph.blocks) {
    block_starts.push_back(instructions);
    instructions += block.drafts.size();
    for (const Draft& draft : block.drafts) {
      operands += draft.results.size() + draft.inputs.size();
      successors += draft.targets.size();
    }
  }
  function.instructions.reserve(instructions);
  function.operands.reserve(operands);
  function.successors.reserve(successors);
  return block_starts;
}

void assemble(const FlowGraph& graph, Function& function, Kernel& kernel) {
  const std::vector<uint32_t> block_starts = reserve_code(graph, function);
  const uint64_t name_hash = hash_of(function.syntax->name);
  function.first_site = kernel.memory_sites.size();
  const auto append = [&](const std::vector<Operand>& operands) {
    const Operand* first = function.operands.data() + function.operands.size();
    function.operands.insert(function.operands.end(), operands.begin(), operands.end());
    return first;
  };
  for (const BasicBlock& block : graph.blocks) {
    for (const Draft& draft : block.drafts) {
      Instruction& instruction = function.instructions.emplace_back(draft.instruction);
      instruction.function = &function;
      instruction.step = draft.needs_all_lanes ? Step::Steers
                         : draft.is_guarded()  ? Step::Guarded
                                               : Step::Plain;
      for_each_register(draft,
                        [&](const Operand& operand) { instruction.slot_bits |= slot_bit(operand.slot); });
      instruction.results = append(draft.results);
      instruction.result_count = draft.results.size();
      instruction.inputs = append(draft.inputs);
      instruction.input_count = draft.inputs.size();
      instruction.successors = function.successors.data() + function.successors.size();
      for (const uint32_t target : draft.targets) {
        function.successors.push_back(function.instructions.data() + block_starts[target]);
      }
      instruction.site = static_cast<uint32_t>(scramble(name_hash + function.instructions.size()));
      if (draft.compares_integers) kernel.comparisons.push_back(&instruction);
      if (instruction.memory.bytes == 0) continue;
      instruction.site = kernel.memory_sites.size();
      kernel.memory_sites.push_back({&instruction});
    }
  }
  function.site_count = kernel.memory_sites.size() - function.first_site;
}

void record_sources(ptx::Body& body, Function& function) {
  for (const ptx::Statement& statement : body.statements) {
    function.sources.push_back({statement.mnemonic, statement.location, statement.ptx_line});
  }
  function.sources.push_back({"ret", ptx::kNone, function.syntax->body_line});
  function.locations = std::move(body.locations);
  std::set<uint32_t> files;
  for (const ptx::Location& location : function.locations) files.insert(location.file);
  for (const auto& [number, path] : function.unit->files) {
    if (files.contains(number) && is_library_header(path)) function.library_files.insert(number);
  }
}

void build_function(KernelContext& kernel, Function& function, const CheckSet& checks) {
  ptx::Body body = ptx::parse_body(*function.syntax);
  FunctionContext context(kernel, function, body);
  std::vector<Draft> drafts = decode_body(context);
  FlowGraph graph = build_flow_graph(std::move(drafts), context.register_bytes());
  checks::allow_atomic_idioms(graph, function);
  checks::plan_overflow_tracking(graph, function, checks.has(FindingKind::IndexOverflow));
  if (checks.has(FindingKind::DataRace)) checks::find_doubtful_results(graph);
  if (function.syntax->is_kernel) hoist_launch_constants(graph, function);
  function.frame = allocate_registers(graph);
  connect_blocks(graph);
  assemble(graph, function, kernel.kernel());
  record_sources(body, function);
}

KernelInfo describe_entry(const LinkedModule::Symbol& entry) {
  const ptx::Function& syntax = *entry.function;
  KernelInfo info{.name = demangle(std::string(syntax.name)),
                  .max_threads_per_block = syntax.max_threads,
                  .required_block = syntax.required_threads,
                  .ptx_architecture = entry.unit->architecture};
  for (const ptx::Variable& parameter : syntax.parameters) {
    const uint64_t offset = round_up(info.parameter_bytes, parameter.alignment);
    if (offset + parameter.size > kMaxParameterBytes) {
      throw Refusal(fmt::format("{} has more than {} bytes of parameters", info.name, kMaxParameterBytes));
    }
    info.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.size)});
    info.parameter_bytes = offset + parameter.size;
  }
  return info;
}

}  // namespace

void build_kernel(Kernel& kernel, LinkedModule& module, LinkedModule::Symbol& entry, const CheckSet& checks) {
  kernel.info = describe_entry(entry);
  kernel.entry_edge = static_cast<uint32_t>(hash_of(entry.function->name));
  KernelContext context(kernel, module);
  context.require(entry);
  // Building a function may add more, so this cannot be a range loop.
  for (size_t built = 0; built != kernel.functions.size();)
    build_function(context, kernel.functions[built++], checks);
  const Function& first = kernel.functions.front();
  kernel.info.local_bytes = first.stack_bytes;
  kernel.info.location = source_stack(Instruction{.statement = 0, .function = &first}).back();
  kernel.is_toolkits =
      has_toolkit_namespace(kernel.info.name) && is_library_header(kernel.info.location.file);
  trace_call_paths(kernel);
}

}  // namespace warpfuzz::emulator
