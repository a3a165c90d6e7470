#include "instructions/forms.hpp"

#include <fmt/core.h>

#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

namespace warpfuzz::testing {
namespace {

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// Adds a row for each choice from each `<a,b>`. `#1` repeats the first choice, and so on.
void expand_alternatives(const std::string& row, int number, std::vector<std::string>& rows) {
  const size_t open = row.find('<');
  if (open == std::string::npos) return rows.push_back(row);
  const size_t close = row.find('>', open);
  std::istringstream choices(row.substr(open + 1, close - open - 1) + ',');
  for (std::string choice; std::getline(choices, choice, ',');) {
    const std::string chosen = row.substr(0, open) + choice + row.substr(close + 1);
    expand_alternatives(replaced(chosen, fmt::format("#{}", number), choice), number + 1, rows);
  }
}

/// Turns each `$kind` and `=kind`, perhaps with `*count`, into new registers.
void name_operands(Form& form) {
  std::string& text = form.statements;
  for (size_t at = text.find_first_of("$="); at != std::string::npos; at = text.find_first_of("$=", at)) {
    const size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_*", at + 1);
    const std::string mention = text.substr(at + 1, end - at - 1);
    const size_t star = mention.find('*');
    const bool is_input = text[at] == '$';
    std::vector<std::string>& kinds = is_input ? form.inputs : form.results;
    std::string registers;
    for (int left = star == std::string::npos ? 1 : std::stoi(mention.substr(star + 1)); left > 0; --left) {
      registers += fmt::format("{}{}{}", is_input ? "in" : "out", kinds.size(), left > 1 ? ", " : "");
      kinds.push_back(mention.substr(0, star));
    }
    text.replace(at, mention.size() + 1, registers);
  }
}

std::string load_input(const Form& form, size_t index) {
  const uint32_t bits = OperandKind(form.inputs[index]).bits;
  const size_t offset = 8 * index * form.cases();
  if (bits != 1)
    return fmt::format(".reg .b{0} in{1}; ld.global.b{0} in{1}, [from+{2}];\n", bits, index, offset);
  return fmt::format(".reg .pred in{0}; ld.global.b32 r0, [from+{1}]; setp.ne.b32 in{0}, r0, 0;\n", index,
                     offset);
}

std::string declare_result(const Form& form, size_t index) {
  const uint32_t bits = OperandKind(form.results[index]).bits;
  return bits == 1 ? fmt::format(".reg .pred out{};\n", index)
                   : fmt::format(".reg .b{} out{};\n", bits, index);
}

std::string store_result(const Form& form, size_t index) {
  const uint32_t bits = OperandKind(form.results[index]).bits;
  const size_t offset = 8 * index * form.cases();
  if (bits != 1) return fmt::format("st.global.b{} [to+{}], out{};\n", bits, offset, index);
  return fmt::format("selp.b32 r0, 1, 0, out{}; st.global.b32 [to+{}], r0;\n", index, offset);
}

constexpr std::string_view kPrologue = R"(
.reg .pred p<4>; .reg .b16 h<4>; .reg .b32 r<8>, lane, tile_shared, own_shared;
.reg .b64 d<4>, from, to, tile_global, own_global, tile_generic, own_generic;
.shared .align 128 .b8 tile[4096];
mov.u32 lane, %laneid; mov.u32 r0, %ctaid.x; mad.lo.u32 r1, r0, 32, lane;
ld.param.u64 from, [inputs]; mad.wide.u32 from, r1, 8, from;
ld.param.u64 to, [results]; mad.wide.u32 to, r1, 8, to;
ld.param.u64 d0, [scratch]; mad.wide.u32 tile_global, r0, 4096, d0; mad.wide.u32 own_global, r1, 128, d0;
mov.u32 tile_shared, tile; mad.lo.u32 own_shared, lane, 128, tile_shared;
cvta.shared.u64 tile_generic, tile; mad.wide.u32 own_generic, lane, 128, tile_generic;
)";

std::string kernel_text(const Form& form, size_t number) {
  std::string text =
      fmt::format(".visible .entry {}(.param .u64 inputs, .param .u64 results, .param .u64 scratch) {{{}",
                  kernel_name(number), kPrologue);
  for (size_t i = 0; i < form.inputs.size(); ++i) text += load_input(form, i);
  for (size_t i = 0; i < form.results.size(); ++i) text += declare_result(form, i);
  text += form.statements + '\n';
  for (size_t i = 0; i < form.results.size(); ++i) text += store_result(form, i);
  return text + "ret;\n}\n";
}

}  // namespace

std::vector<std::string> read_lines(const std::filesystem::path& file) {
  std::ifstream stream(file);
  if (!stream) throw std::runtime_error("cannot read " + file.string());
  std::vector<std::string> lines;
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty() && !line.starts_with("//")) lines.push_back(line);
  }
  return lines;
}

Form parse_form(const std::string& row, const Macros& macros) {
  const size_t tilde = row.find(" ~ ");
  Form form{.name = row.substr(0, tilde), .statements = row.substr(0, tilde) + ';'};
  if (tilde != std::string::npos) {
    Tolerance exponents;
    if (!(std::istringstream(row.substr(tilde + 3)) >> exponents.relative >> exponents.absolute))
      throw std::runtime_error("a tolerance needs two exponents: " + row);
    form.tolerance = {std::exp2(exponents.relative), std::exp2(exponents.absolute)};
  }
  for (const auto& [name, text] : macros) form.statements = replaced(form.statements, name, text);
  name_operands(form);
  return form;
}

std::vector<Form> read_forms(const std::filesystem::path& table) {
  Macros macros;
  std::vector<Form> forms;
  for (const std::string& line : read_lines(table)) {
    if (const size_t at = line.find(" := "); at != std::string::npos) {
      macros[line.substr(0, at)] = line.substr(at + 4);
      continue;
    }
    std::vector<std::string> rows;
    expand_alternatives(line, 1, rows);
    for (const std::string& row : rows) forms.push_back(parse_form(row, macros));
  }
  return forms;
}

std::string module_text(std::span<const Form> forms) {
  std::string text = ".version 8.4\n.target sm_90\n.address_size 64\n";
  for (size_t index = 0; index < forms.size(); ++index) text += kernel_text(forms[index], index);
  return text;
}

std::string kernel_name(size_t index) { return fmt::format("form{}", index); }

std::vector<uint64_t> input_words(const Form& form) {
  static std::map<std::string, std::vector<uint64_t>> drawn;
  std::vector<uint64_t> words;
  const bool alone = form.inputs.size() == 1;
  for (size_t position = 0; position < form.inputs.size(); ++position) {
    const std::string& kind = form.inputs[position];
    std::vector<uint64_t>& values = drawn[fmt::format("{} {} {} {}", kind, position, alone, form.cases())];
    if (values.empty()) values = operand_values(OperandKind(kind), position, alone, form.cases());
    words.insert(words.end(), values.begin(), values.end());
  }
  return words;
}

}  // namespace warpfuzz::testing
