#pragma once

#include <string>

#include "cli/common_options.hpp"

/// `export` takes a case, or a program as `run` does. These are the parts that both forms share.
namespace warpfuzz {

struct ExportOptions {
  std::string folder;
  std::string signature;

  void declare(OptionList& options);
  /// Throws a `Refusal` if the options do not allow an export.
  void require_sense(const CommonOptions& common) const;
  bool is_written() const;
  /// Says where the reproducer is, and returns the exit status. Throws a `Refusal` if none was written.
  int finish() const;
};

}  // namespace warpfuzz
