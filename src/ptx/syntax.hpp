#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/finding.hpp"
#include "ptx/types.hpp"

/// PTX as written, with names resolved to their scopes. Every `string_view` points into its module's text.
namespace warpfuzz::ptx {

/// Part of an initial value that is the address of a variable or function.
struct Relocation {
  uint64_t offset = 0;
  uint32_t size = 0;
  uint32_t shift = 0;  ///< Packed structures take an address a byte at a time.
  std::string_view symbol;
  int64_t addend = 0;
};

enum class Linkage : uint8_t { Internal, Visible, Extern };

struct Variable {
  std::string_view name;
  Space space = Space::Global;
  Linkage linkage = Linkage::Internal;
  uint64_t size = 0;  ///< Zero for an array of unknown length.
  uint32_t alignment = 1;
  std::vector<std::byte> initial;  ///< The bytes after these are zero.
  std::vector<Relocation> relocations;
};

struct Operand {
  enum class Kind : uint8_t {
    Register,  ///< `index` into `Body::registers`; `name` holds a selector such as "b0", if any.
    Integer,   ///< `value`
    Float32,   ///< The bits are in `value`.
    Float64,
    Variable,  ///< `index` into `Body::variables`, plus `value`.
    Label,     ///< `index` into `Body::labels`.
    Symbol,    ///< `name` plus `value`: something at module scope, or a special register.
    Sink,      ///< `_`
    List,      ///< `{a, b}` or `(a, b)`
    Pair,      ///< `a|b`
    Address,   ///< `[elements[0] + value]`
  };

  Kind kind = Kind::Sink;
  bool negated = false;
  uint32_t index = 0;
  uint64_t value = 0;
  std::string_view name;
  std::vector<Operand> elements;
};

inline constexpr uint32_t kNone = ~uint32_t{0};

struct Location {
  uint32_t file = 0;
  uint32_t line = 0;
  std::string_view function_label;  ///< Into `Module::debug_strings`, for an inlined function.
  uint64_t function_offset = 0;
  uint32_t inlined_at = kNone;  ///< Into `Body::locations`.
};

struct Statement {
  std::string_view mnemonic;  ///< The opcode and its modifiers, such as "ld.global.u32".
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t location = kNone;  ///< Into `Body::locations`.
  uint32_t ptx_line = 0;
  uint32_t used_bytes = ~0U;  ///< A bit for each byte of a vector load that nvcc did not add by widening it.
};

struct Label {
  uint32_t statement = kNone;
  std::vector<uint32_t> branch_targets;  ///< The labels of a `.branchtargets` list.
};

struct Body {
  std::vector<Type> registers;      ///< Only those that a statement names.
  std::vector<Variable> variables;  ///< The results, the parameters, then what the body declares.
  std::vector<Label> labels;
  std::vector<Location> locations;
  std::vector<Statement> statements;
};

/// Modules reach tens of megabytes and a program runs few of their kernels, so a body stays text until
/// needed.
struct Function {
  std::string_view name;
  Linkage linkage = Linkage::Internal;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  uint32_t max_threads = 0;
  std::optional<Dim3> required_threads;
  std::string_view body_text;  ///< Between the braces.
  uint32_t body_line = 0;
};

struct Module {
  std::unique_ptr<const std::string> text;
  int architecture = 0;  ///< Such as 80, for sm_80.
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< Definitions only.
  std::map<std::string_view, std::string_view> aliases;
  std::map<uint32_t, std::string> files;
  std::string_view debug_strings;  ///< The text of the `.debug_str` section.
};

}  // namespace warpfuzz::ptx
