#pragma once

#include <string>
#include <string_view>

/// These functions find warpfuzz's files. A home is an installation's prefix or a build folder, which are
/// laid out alike.
namespace warpfuzz {

/// Returns the first home that has `file`: the one that holds this program, then the one that it was built
/// against. The result is empty if neither has.
std::string home_with(std::string_view file);

/// Returns the default of `--corpus`; empty if the program has none.
std::string default_corpus();

/// In the installed `warpfuzz`, this returns the installed copy of a source file that its compiler recorded.
/// Otherwise it returns `recorded`.
std::string installed_source(std::string recorded);

}  // namespace warpfuzz
