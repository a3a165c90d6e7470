#include <algorithm>
#include <charconv>
#include <iterator>

#include "ptx/constants.hpp"
#include "ptx/declarations.hpp"
#include "ptx/parser.hpp"
#include "ptx/register_parameters.hpp"
#include "support/installation.hpp"

namespace warpfuzz::ptx {
namespace {

std::vector<Variable> parse_parameter_list(Lexer& lexer) {
  std::vector<Variable> parameters;
  if (!lexer.accept("(")) return parameters;
  while (!lexer.accept(")")) {
    parameters.push_back(lexer.accept(".reg")
                             ? parse_register_parameter(lexer)
                             : std::move(parse_variables(lexer, Linkage::Internal, true).front()));
    if (!lexer.at(")")) lexer.expect(",");
  }
  return parameters;
}

Dim3 parse_extent(Lexer& lexer) {
  Dim3 extent;
  extent.x = parse_count(lexer);
  if (lexer.accept(",")) extent.y = parse_count(lexer);
  if (lexer.accept(",")) extent.z = parse_count(lexer);
  return extent;
}

void parse_function_directives(Lexer& lexer, Function& function) {
  // These only steer how ptxas uses registers.
  constexpr auto kHints = std::to_array<std::string_view>(
      {".maxnreg", ".minnctapersm", ".maxnctapersm", ".noreturn", ".abi_preserve", ".abi_preserve_control"});
  while (lexer.at(Token::Kind::Directive)) {
    const std::string_view directive = lexer.take().text;
    const Dim3 extent = lexer.at(Token::Kind::Number) ? parse_extent(lexer) : Dim3{};
    if (directive == ".pragma") {
      lexer.skip_past(";");
    } else if (directive == ".maxntid") {
      function.max_threads = static_cast<uint32_t>(extent.volume());
    } else if (directive == ".reqntid") {
      function.required_threads = extent;
    } else if (directive == ".reqnctapercluster") {
      function.clusters.size = extent;
    } else if (directive == ".maxclusterrank") {
      function.clusters.most_blocks = extent.x;
    } else if (directive == ".explicitcluster") {
      function.clusters.must_be_given = true;
    } else if (directive == ".blocksareclusters") {
      function.clusters.are_counted = true;
    } else if (std::ranges::count(kHints, directive) == 0) {
      function.unknown_directive = directive;
    }
  }
}

void parse_function(Lexer& lexer, Linkage linkage, Module& module) {
  Function function{.linkage = linkage, .is_kernel = lexer.take().text == ".entry"};
  function.results = parse_parameter_list(lexer);
  function.name = lexer.expect(Token::Kind::Word, "a function's name");
  function.parameters = parse_parameter_list(lexer);
  parse_function_directives(lexer, function);
  if (lexer.accept(";")) return;
  function.body_line = lexer.peek().line;
  function.body_text = lexer.take_block();
  module.functions.push_back(std::move(function));
}

void parse_target(Lexer& lexer, Module& module) {
  do {
    const std::string_view name = lexer.expect(Token::Kind::Word, "a target");
    module.is_debug |= name == "debug";
    if (name.starts_with("sm_"))
      std::from_chars(name.data() + 3, name.data() + name.size(), module.architecture);
  } while (lexer.accept(","));
}

/// Undoes the C escapes in a path. nvcc writes bytes outside ASCII in octal.
std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\' || i + 1 == text.size()) {
      plain += text[i];
      continue;
    }
    ++i;
    unsigned code = static_cast<unsigned char>(text[i]);
    const char* digits = text.data() + i;
    const char* end = std::from_chars(digits, digits + std::min<size_t>(3, text.size() - i), code, 8).ptr;
    if (end != digits) i += end - digits - 1;
    plain += static_cast<char>(code);
  }
  return plain;
}

void parse_file(Lexer& lexer, Module& module) {
  const uint32_t index = parse_count(lexer);
  module.files[index] = installed_source(unescaped(lexer.expect(Token::Kind::String, "a file name")));
  while (lexer.accept(",")) lexer.take();
}

void parse_section(Lexer& lexer, Module& module) {
  const std::string_view name = lexer.take().text;
  const std::string_view contents = lexer.take_block();
  if (name == ".debug_str") module.debug_strings = contents;
}

void parse_alias(Lexer& lexer, Module& module) {
  const std::string_view alias = lexer.expect(Token::Kind::Word, "a function's name");
  lexer.expect(",");
  module.aliases[alias] = lexer.expect(Token::Kind::Word, "a function's name");
  lexer.expect(";");
}

Linkage parse_linkage(Lexer& lexer) {
  if (lexer.accept(".extern")) return Linkage::Extern;
  const bool visible = lexer.accept(".visible") || lexer.accept(".weak") || lexer.accept(".common");
  return visible ? Linkage::Visible : Linkage::Internal;
}

void parse_item(Lexer& lexer, Module& module) {
  if (lexer.accept(".version")) {
    lexer.expect(Token::Kind::Number, "a version");
  } else if (lexer.accept(".address_size")) {
    if (parse_count(lexer) != 64) lexer.fail("only 64-bit addresses are supported");
  } else if (lexer.accept(".target")) {
    parse_target(lexer, module);
  } else if (lexer.accept(".file")) {
    parse_file(lexer, module);
  } else if (lexer.accept(".section")) {
    parse_section(lexer, module);
  } else if (lexer.accept(".alias")) {
    parse_alias(lexer, module);
  } else if (lexer.accept(".pragma")) {
    lexer.skip_past(";");
  } else if (const Linkage linkage = parse_linkage(lexer); lexer.at(".entry") || lexer.at(".func")) {
    parse_function(lexer, linkage, module);
  } else {
    std::ranges::move(parse_variables(lexer, linkage), std::back_inserter(module.variables));
    lexer.expect(";");
  }
}

}  // namespace

Module parse_module(std::string text) {
  Module module{.text = std::make_unique<const std::string>(std::move(text))};
  for (Lexer lexer(*module.text); !lexer.at(Token::Kind::End);) parse_item(lexer, module);
  return module;
}

void for_each_moved_name(const Function& function, const std::function<void(std::string_view)>& visit) {
  const std::string_view text = function.body_text;
  for (size_t at = text.find("mov."); at != std::string_view::npos; at = text.find("mov.", at + 1)) {
    const size_t comma = text.find(',', at);
    const size_t begin = text.find_first_not_of(", \t\n", comma);
    if (begin == std::string_view::npos) return;
    if (text[begin] != '%') visit(text.substr(begin, text.find_first_of("; \t\n", begin) - begin));
  }
}

}  // namespace warpfuzz::ptx
