#include "model/mutant.hpp"

#include <fmt/core.h>

#include <sstream>

namespace warpfuzz {

std::string encode_mutant(const Mutant& mutant) {
  return fmt::format("{} {} {} {} {}\n{}", mutant.id, mutant.line, mutant.column, mutant.mutator,
                     mutant.description, mutant.file);
}

Mutant decode_mutant(std::string_view bytes) {
  Mutant mutant;
  std::istringstream text{std::string(bytes)};
  std::getline(text >> mutant.id >> mutant.line >> mutant.column >> mutant.mutator >> std::ws,
               mutant.description);
  std::getline(text, mutant.file, '\0');
  return mutant;
}

MutationScore::MutationScore(const std::vector<MutantResult>& results) {
  for (const MutantResult& result : results) {
    ++(result.status == MutantStatus::Unreached  ? unreached
       : result.status == MutantStatus::Survived ? survived
       : result.status == MutantStatus::Invalid  ? invalid
                                                 : killed);
  }
}

}  // namespace warpfuzz
