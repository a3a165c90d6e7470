#pragma once

#include <string>
#include <vector>

#include "model/mutant.hpp"
#include "reports/output/json_fields.hpp"
#include "reports/source_lines.hpp"

/// These write the results of `mutate`, which must be in the order of their lines.
namespace warpfuzz {

/// Gives text such as "93.4% of 212 reached mutants killed".
std::string mutation_score_text(const MutationScore& score);

/// Lists the survivors by source line, then the lines that no case reaches, and then what killed the rest.
std::string mutants_to_text(const std::vector<MutantResult>& results, SourceLines& sources);

JsonFields mutant_fields(const MutantResult& result);

/// Gives the report that the viewers of mutation-testing-elements read, in version 2 of its schema.
std::string mutants_to_elements_json(const std::vector<MutantResult>& results);

}  // namespace warpfuzz
