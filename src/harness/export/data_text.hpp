#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "backend/transcript/slice.hpp"

namespace warpfuzz {

/// Gives a C++ string literal.
std::string string_literal(std::string_view text);

/// Spells a slice's names and data in C++. The bytes are exact, and only the type that they are shown in is a
/// guess.
class DataText {
 public:
  /// `ptx` hints at the types.
  DataText(const transcript::Transcript& transcript, const transcript::Slice& slice, std::string_view ptx);

  const std::string& name_of(size_t buffer) const { return buffer_names_.at(buffer); }
  const std::string& name_of(KernelId kernel) const { return kernel_names_.at(kernel); }
  bool has_floats() const { return has_floats_ || has_doubles_; }
  std::string place(transcript::Place place) const;
  std::string rows(const transcript::Rows& rows) const;
  std::string data(const transcript::Data& data);
  std::string argument(const transcript::Data& data, KernelParameter::Form form);

  /// Data too large to read are in these files, by their names.
  const std::map<std::string, std::string>& files() const { return files_; }

 private:
  std::string identifier(std::string_view wish, std::string_view suffix);
  std::string relocation(const transcript::Relocation& relocation) const;
  std::string values(const std::string& bytes);

  std::set<std::string> identifiers_;
  std::map<size_t, std::string> buffer_names_;
  std::map<KernelId, std::string> kernel_names_;
  std::map<std::string, std::string> files_;
  bool has_floats_;
  bool has_doubles_;
};

}  // namespace warpfuzz
