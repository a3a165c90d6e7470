#include "backend/gpu/edge_counters.hpp"
#include "harness.hpp"
#include "ptx/mutation/mutation_sites.hpp"
#include "ptx/parser.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

namespace {

void parse_function(const ptx::Module& module, const ptx::Function& function) {
  ptx::for_each_moved_name(function, [](std::string_view /*name*/) {});
  ptx::Body body = ptx::parse_body(function);
  for (const ptx::Location& location : body.locations) ptx::inlined_function_name(module, location);
  std::deque<std::string> mnemonics;
  if (const auto sites = ptx::find_mutation_sites(module, body, mnemonics); !sites.empty())
    ptx::apply_mutant(sites[sites.size() / 2].mutant.id, module, body, mnemonics);
}

}  // namespace

/// The PTX parser, and the rewriting of what it parsed by the GPU back end and by `mutate`. `kernel_fuzzer`
/// goes on to decode and run.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ptx::Module module;
  if (!accepts([&] { module = ptx::parse_module(std::string(text_of(data, size))); })) return 0;
  for (const ptx::Function& function : module.functions) accepts([&] { parse_function(module, function); });
  gpu::CountedPtx counted;
  if (!accepts([&] { counted = gpu::add_edge_counters(module, "counters"); })) return 0;
  require(ptx::parse_module(counted.text).functions.size() == module.functions.size(),
          "the PTX with edge counters has the same functions");
  return 0;
}
