#include "cases/artefact.hpp"
#include "cases/case_file.hpp"
#include "harness.hpp"
#include "reports/records/records.hpp"

using namespace warpfuzz;
using namespace warpfuzz::fuzzing;

namespace {

std::string encoded(const Choices& choices) {
  std::string bytes;
  for (const Choice& choice : choices) encode_choice(choice, bytes, true);
  return bytes;
}

}  // namespace

/// Case files, and the binary form of choices, which is what the stock libFuzzer binaries are given.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text = text_of(data, size);
  describe_case(text);
  accepts([&] { read_artefact(text); });
  const Choices decoded = decode_choices(text);
  require(decode_choices(encoded(decoded)).size() == decoded.size(), "decoded choices encode again");

  CaseFile saved;
  if (!accepts([&] { saved = case_from_text(text, "a.case"); })) return 0;
  const std::string written = case_to_text(saved);
  require(case_to_text(case_from_text(written, "b.case")) == written, "a saved case reads back");
  decode_choices(encoded(saved.choices));
  return 0;
}
