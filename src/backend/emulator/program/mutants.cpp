#include "backend/emulator/program/mutants.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "ptx/mutation/mutation_sites.hpp"
#include "ptx/parser.hpp"

namespace warpfuzz::emulator {
namespace {

/// Gives the first statement of each stretch that is entered only at its top, and then the end.
std::set<uint32_t> block_starts(const ptx::Body& body) {
  std::set<uint32_t> starts = {0, static_cast<uint32_t>(body.statements.size())};
  for (const ptx::Label& label : body.labels) starts.insert(label.statement);
  for (uint32_t index = 0; index < body.statements.size(); ++index) {
    for (const std::string_view leaving : {"bra", "brx", "ret", "exit"}) {
      if (body.statements[index].mnemonic.starts_with(leaving)) starts.insert(index + 1);
    }
  }
  return starts;
}

}  // namespace

KernelMutants::KernelMutants(Kernel& original, LinkedModule& module) : original_(original), module_(module) {
  for (const Function& function : original.functions) add_sites(function);
}

void KernelMutants::add_sites(const Function& function) {
  std::vector<const Instruction*>& code = instructions_.emplace_back();
  for (const Instruction& instruction : function.instructions) code.push_back(&instruction);
  std::ranges::stable_sort(code, {}, &Instruction::statement);
  const auto from = [&](uint32_t statement) {
    return std::ranges::lower_bound(code, statement, {}, &Instruction::statement);
  };
  ptx::Body body = ptx::parse_body(*function.syntax);
  const std::set<uint32_t> starts = block_starts(body);
  std::deque<std::string> mnemonics;
  for (ptx::MutationSite& site : ptx::find_mutation_sites(*function.unit, body, mnemonics)) {
    std::span<const Instruction* const> witnesses(from(site.statement), from(site.statement + 1));
    // A guard becomes a branch around some statements, and that branch runs either way.
    if (witnesses.size() > 1 && witnesses.front()->step == Step::Steers) witnesses = witnesses.subspan(1);
    // A statement that was hoisted or folded away counts with its block, or else with the nearest before
    // that.
    const auto end = starts.upper_bound(site.statement);
    for (auto start = end; witnesses.empty() && start != starts.begin();)
      witnesses = {from(*--start), from(*end)};
    sites_.push_back({std::move(site.mutant), witnesses.empty() ? code : witnesses});
  }
}

Kernel& KernelMutants::with(MutantId mutant, const CheckSet& checks) {
  auto found = mutated_.find(mutant);
  if (found == mutated_.end()) {
    std::unique_ptr<Kernel> kernel;
    if (std::ranges::any_of(sites_, [&](const Site& site) { return site.mutant.id == mutant; })) {
      kernel = std::make_unique<Kernel>();
      kernel->mutant = mutant;
      kernel->lines_are_watched = true;
      const Function& entry = original_.functions.front();
      build_kernel(*kernel, module_, *module_.find(entry.unit, entry.syntax->name), checks);
      kernel->info = original_.info;
    }
    found = mutated_.emplace(mutant, std::move(kernel)).first;
  }
  return found->second ? *found->second : original_;
}

void KernelMutants::watch() {
  if (std::exchange(is_watched_, true)) return;
  for (const Function& function : original_.functions) {
    for (const Instruction& instruction : function.instructions) instruction.watch |= WatchFirstRun;
  }
}

void KernelMutants::report(const BackendOptions& options) {
  if (!std::exchange(is_watched_, false)) return;
  const auto has_run = [](const Instruction* instruction) {
    return (instruction->watch & WatchFirstRun) == 0;
  };
  for (const Site& site : sites_)
    options.on_mutant(site.mutant, std::ranges::any_of(site.witnesses, has_run));
}

}  // namespace warpfuzz::emulator
