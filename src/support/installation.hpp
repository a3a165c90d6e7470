#pragma once

#include <string>
#include <string_view>

/// Where warpfuzz's files are. A home is an installation's prefix or a build folder, which are laid out
/// alike.
namespace warpfuzz {

/// The first home that has `file`: the one that holds this program, then the one that it was built against.
/// Empty if neither has.
std::string home_with(std::string_view file);

/// The default of `--corpus`; empty if the program has none.
std::string default_corpus();

/// In the installed `warpfuzz`, the installed copy of a source file that its compiler recorded. Otherwise
/// `recorded`.
std::string installed_source(std::string recorded);

}  // namespace warpfuzz
