#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/mutant.hpp"
#include "ptx/syntax.hpp"

/// Mutation testing, which changes a function's PTX as a mistake in its source might have.
namespace warpfuzz::ptx {

struct MutationSite {
  Mutant mutant;
  uint32_t statement = 0;
  std::vector<Statement> replacement;
};

/// Lists every change to a statement that has a line in the user's files, in the statements' order. The
/// replacements need the registers that it adds to `body`, and the texts that it adds to `mnemonics`.
std::vector<MutationSite> find_mutation_sites(const Module& unit, Body& body,
                                              std::deque<std::string>& mnemonics);

/// Makes the change at all of the mutant's sites. The body then points into `mnemonics`.
void apply_mutant(MutantId mutant, const Module& unit, Body& body, std::deque<std::string>& mnemonics);

}  // namespace warpfuzz::ptx
