#include "cases/exceptions.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

/// Call this while the exception is being handled.
Finding exception_finding(const std::string& what, std::vector<uintptr_t> thrown_at) {
  // A type's name is mangled as in the symbol of its typeinfo.
  constexpr std::string_view kPrefix = "typeinfo for ";
  std::string type = demangle(std::string("_ZTI") + abi::__cxa_current_exception_type()->name());
  if (type.starts_with(kPrefix)) type.erase(0, kPrefix.size());
  const std::string text = what.empty() ? type : fmt::format("{}: {}", type, what);
  // The label stops before the first number in the text, since numbers change as the case shrinks.
  std::vector<std::string> words;
  for (std::string_view rest = trim(text); !rest.empty() && words.size() < 6;) {
    const std::string_view word = take_word(rest);
    const bool has_digit = std::ranges::any_of(word, [](unsigned char c) { return std::isdigit(c) != 0; });
    if (has_digit && !words.empty()) break;
    words.emplace_back(word);
  }
  return {.kind = FindingKind::Crash,
          .message = "uncaught " + text,
          .sites = {{.role = std::string(kThrownRole), .host_addresses = std::move(thrown_at)}},
          .label = join(words, " "),
          .host_side = true};
}

}  // namespace

ExceptionOutcome outcome_of(const std::exception_ptr& exception, std::vector<uintptr_t> thrown_at) {
  try {
    std::rethrow_exception(exception);
  } catch (const MemoryCapExceeded&) {
    return {.skips_case = true};
  } catch (const std::bad_alloc&) {
    return {.skips_case = true};
  } catch (const Refusal& refusal) {
    return {.refusal = refusal.what()};
  } catch (const std::exception& error) {
    return {.crash = exception_finding(error.what(), std::move(thrown_at))};
  } catch (...) {
    return {.crash = exception_finding("", std::move(thrown_at))};
  }
}

}  // namespace warpfuzz
