#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <algorithm>
#include "model/cluster_rules.hpp"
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
  std::optional<Type> scalar_type;    ///< It is empty for an array or a vector.
  std::optional<Type> register_type;  ///< It is set for a parameter or result that is declared with `.reg`.
};

struct Operand {
  enum class Kind : uint8_t {
    Register,  ///< `index` points into `Body::registers`. `name` holds a selector such as "b0", if any.
    Integer,   ///< The number is in `value`.
    Float32,   ///< The bits are in `value`.
    Float64,
    Variable,  ///< `index` points into `Body::variables`, and `value` is an offset.
    Label,     ///< `index` points into `Body::labels`.
    Symbol,    ///< `name` is something at module scope or a special register, and `value` is an offset.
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
  uint32_t column = 0;
  /// For an inlined function, this label and the offset locate its name in `Module::debug_strings`.
  std::string_view function_label;
  uint64_t function_offset = 0;
  uint32_t inlined_at = kNone;  ///< The call's location, as an index into `Body::locations`.
};

struct Statement {
  std::string_view mnemonic;  ///< The opcode and its modifiers, such as "ld.global.u32".
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  uint32_t location = kNone;  ///< It is an index into `Body::locations`.
  uint32_t ptx_line = 0;
  /// nvcc may widen a vector load. This has a bit for each byte that the source really asked for.
  uint32_t used_bytes = ~0U;
};

struct Label {
  uint32_t statement = kNone;
  std::vector<uint32_t> branch_targets;  ///< The labels of a `.branchtargets` list.
};

struct Body {
  std::vector<Type> registers;      ///< It lists only the registers that a statement names.
  std::vector<Variable> variables;  ///< The results, the parameters, then what the body declares.
  std::vector<Label> labels;
  std::vector<Location> locations;
  std::vector<Statement> statements;
};

/// A kernel or a device function. Modules reach tens of megabytes and a program runs few of their kernels, so
/// the body stays text until `parse_body` is called.
struct Function {
  std::string_view name;
  Linkage linkage = Linkage::Internal;
  bool is_kernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  uint32_t max_threads = 0;
  std::optional<Dim3> required_threads;
  ClusterRules clusters;
  std::string_view unknown_directive;  ///< It may change what the function means.
  std::string_view body_text;          ///< It is the text between the braces.
  uint32_t body_line = 0;
};

struct Module {
  std::unique_ptr<const std::string> text;
  int architecture = 0;   ///< Such as 80, for sm_80.
  bool is_debug = false;  ///< It was compiled with -G.
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< Functions that are only declared are left out.
  std::map<std::string_view, std::string_view> aliases;
  std::map<uint32_t, std::string> files;
  std::string_view debug_strings;  ///< The text of the `.debug_str` section.

  /// The Python package adds this variable to all that Triton compiles.
  bool is_tritons() const { return std::ranges::count(variables, "warpfuzz_triton", &Variable::name) != 0; }
};

}  // namespace warpfuzz::ptx
