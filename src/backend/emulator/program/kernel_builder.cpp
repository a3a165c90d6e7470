#include <fmt/core.h>

#include <algorithm>

#include "backend/emulator/checks/hooks.hpp"
#include "backend/emulator/instructions/families.hpp"
#include "backend/emulator/program/address_folding.hpp"
#include "backend/emulator/program/call_paths.hpp"
#include "backend/emulator/program/control_flow.hpp"
#include "backend/emulator/program/decoder.hpp"
#include "backend/emulator/program/launch_constants.hpp"
#include "backend/emulator/program/store_targets.hpp"
#include "model/library_headers.hpp"
#include "ptx/mutation/mutation_sites.hpp"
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

/// The IR instructions of a whole body, with targets that count IR instructions.
std::vector<IrInstruction> decode_body(FunctionContext& context) {
  const auto statement_count = static_cast<uint32_t>(context.body().statements.size());
  std::vector<IrInstruction> code;
  std::vector<uint32_t> first_ir;
  for (uint32_t statement = 0; statement < statement_count; ++statement) {
    first_ir.push_back(code.size());
    std::ranges::move(Decoder(context, statement).decode(), std::back_inserter(code));
  }
  first_ir.push_back(code.size());
  code.push_back(make_return(statement_count));
  for (uint32_t index = 0; index < code.size(); ++index) {
    for (uint32_t& target : code[index].targets) target = target == kNextIr ? index + 1 : first_ir[target];
  }
  return code;
}

/// Makes each block's successors the targets of its last IR instruction, and leaves a jump only where one is
/// needed.
void connect_blocks(FlowGraph& graph) {
  for (uint32_t index = 0; index < graph.blocks.size(); ++index) {
    BasicBlock& block = graph.blocks[index];
    const uint32_t statement = block.code.back().instruction.statement;
    if (block.code.back().targets.size() == 1 && block.code.back().inputs.empty()) block.code.pop_back();
    if (!block.code.empty() && !block.code.back().falls_through) {
      block.code.back().targets = block.successors;
    } else if (block.successors.front() != index + 1) {
      block.code.push_back(make_jump(statement, block.successors.front()));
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
    instructions += block.code.size();
    for (const IrInstruction& ir : block.code) {
      operands += ir.results.size() + ir.inputs.size();
      successors += ir.targets.size();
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
    for (const IrInstruction& ir : block.code) {
      Instruction& instruction = function.instructions.emplace_back(ir.instruction);
      instruction.function = &function;
      instruction.step = ir.needs_all_lanes ? Step::Steers : ir.is_guarded() ? Step::Guarded : Step::Plain;
      for_each_register(ir, [&](const Operand& operand) { instruction.slot_bits |= slot_bit(operand.slot); });
      instruction.results = append(ir.results);
      instruction.result_count = ir.results.size();
      instruction.inputs = append(ir.inputs);
      instruction.input_count = ir.inputs.size();
      instruction.successors = function.successors.data() + function.successors.size();
      for (const uint32_t target : ir.targets) {
        function.successors.push_back(function.instructions.data() + block_starts[target]);
      }
      instruction.site = static_cast<uint32_t>(scramble(name_hash + function.instructions.size()));
      if (ir.compares_integers) kernel.comparisons.push_back(&instruction);
      if (instruction.memory.bytes == 0) continue;
      kernel.is_asynchronous |= instruction.memory.agent > Agent::Copy;
      instruction.is_plain_access = !instruction.memory.strong && instruction.memory.agent == Agent::Thread &&
                                    instruction.memory.space != ptx::Space::Local &&
                                    (instruction.doubtful_results | instruction.spare_threads) == 0;
      kernel.has_guesses |= instruction.memory.is_guess;
      instruction.site = kernel.memory_sites.size();
      kernel.memory_sites.push_back({&instruction});
    }
  }
  function.site_count = kernel.memory_sites.size() - function.first_site;
}

/// Without line information, only names can tell that a function is the toolkit's. A shared variable of the
/// user's shows that their own code, inlined into it, may be what races.
bool is_toolkits_by_names(const Function& function, const ptx::Body& body) {
  const auto is_toolkits = [](std::string_view symbol) {
    return has_toolkit_namespace(demangle(std::string(symbol)));
  };
  const auto is_users = [&](const ptx::Variable& variable) {
    return variable.space == ptx::Space::Shared &&
           function.syntax->body_text.find(variable.name) != std::string_view::npos &&
           !is_toolkits(variable.name);
  };
  return is_toolkits(function.syntax->name) && std::ranges::none_of(body.variables, is_users) &&
         std::ranges::none_of(function.unit->variables, is_users);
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
  if (files.empty() && is_toolkits_by_names(function, body)) function.library_files.insert(ptx::kNone);
}

void build_function(KernelContext& kernel, Function& function, const CheckSet& checks) {
  if (const std::string_view directive = function.syntax->unknown_directive; !directive.empty())
    throw Refusal(fmt::format("the emulator does not know the directive '{}' of {}", directive,
                              demangle(std::string(function.syntax->name))));
  ptx::Body body = ptx::parse_body(*function.syntax);
  if (Kernel& built = kernel.kernel(); built.mutant != 0)
    ptx::apply_mutant(built.mutant, *function.unit, body, built.mutated_mnemonics);
  FunctionContext context(kernel, function, body);
  std::vector<IrInstruction> code = decode_body(context);
  FlowGraph graph = build_flow_graph(std::move(code), context.register_bytes());
  record_sources(body, function);
  hooks::on_function_decoded(graph, function, checks);
  find_store_targets(graph, function, kernel.kernel().store_targets);
  if (function.syntax->is_kernel) hoist_launch_constants(graph, function);
  fold_addresses(graph);
  function.frame = allocate_registers(graph);
  connect_blocks(graph);
  find_repeated_bases(graph);
  assemble(graph, function, kernel.kernel());
}

KernelInfo describe_entry(const LinkedModule::Symbol& entry) {
  const ptx::Function& syntax = *entry.function;
  KernelInfo info{.name = demangle(std::string(syntax.name)),
                  .max_threads_per_block = syntax.max_threads,
                  .required_block = syntax.required_threads,
                  .clusters = syntax.clusters,
                  .ptx_architecture = entry.unit->architecture};
  for (const ptx::Variable& parameter : syntax.parameters) {
    const uint64_t offset = round_up(info.parameter_bytes, parameter.alignment);
    if (offset + parameter.size > kMaxParameterBytes) {
      throw Refusal(fmt::format("{} has more than {} bytes of parameters", info.name, kMaxParameterBytes));
    }
    using Form = KernelParameter::Form;
    const Form form = !parameter.scalar_type                  ? Form::Structure
                      : ptx::is_float(*parameter.scalar_type) ? Form::Float
                                                              : Form::Integer;
    info.parameters.push_back({static_cast<uint32_t>(offset), static_cast<uint32_t>(parameter.size), form});
    info.parameter_bytes = offset + parameter.size;
  }
  return info;
}

}  // namespace

void build_kernel(Kernel& kernel, LinkedModule& module, LinkedModule::Symbol& entry, const CheckSet& checks) {
  kernel.info = describe_entry(entry);
  kernel.entry_edge = static_cast<uint32_t>(hash_of(entry.function->name));
  KernelContext context(kernel, module, entry);
  context.require(entry);
  // Building a function may add more, so this cannot be a range loop.
  for (size_t built = 0; built != kernel.functions.size();)
    build_function(context, kernel.functions[built++], checks);
  const Function& first = kernel.functions.front();
  kernel.info.local_bytes = first.stack_bytes;
  kernel.info.location = source_stack(Instruction{.statement = 0, .function = &first}).back();
  kernel.is_toolkits =
      first.library_files.contains(ptx::kNone) ||
      (has_toolkit_namespace(kernel.info.name) && is_library_header(kernel.info.location.file));
  kernel.is_tritons = first.unit->is_tritons();
  trace_call_paths(kernel);
}

}  // namespace warpfuzz::emulator
