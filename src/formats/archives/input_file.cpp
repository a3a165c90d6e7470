#include "formats/archives/input_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <functional>

#include "formats/archives/scipy_sparse.hpp"
#include "formats/archives/unpacker.hpp"
#include "formats/formats.hpp"
#include "support/errors.hpp"
#include "support/strings.hpp"

namespace warpfuzz {
namespace {

namespace fs = std::filesystem;

/// Nesting needs a limit, since an archive can hold itself.
constexpr int kMaxNesting = 3;
constexpr size_t kMostListedMembers = 12;
constexpr std::array<std::string_view, 6> kDataExtensions = {".mtx", ".mm", ".npy", ".npz", ".hicsr", ".hex"};

/// macOS packs a file's attributes beside it as `._NAME`, and a folder's as `.DS_Store`.
bool is_macos_metadata(const Member& member) {
  const std::string file = fs::path(member.path).filename();
  return file.starts_with("._") || file == ".DS_Store";
}

bool is_named_as_data(const Member& member) {
  return std::ranges::find(kDataExtensions, format_extension(member.path)) != kDataExtensions.end();
}

/// SuiteSparse ships a matrix as NAME/NAME.mtx, and all that goes with it as NAME/NAME_*.
bool is_suitesparse_matrix(const Member& member, const Members& members) {
  const fs::path path = member.path;
  if (path.extension() != ".mtx" || path.stem() != path.parent_path().filename()) return false;
  const std::string prefix = (path.parent_path() / path.stem()).string() + "_";
  return std::ranges::all_of(
      members, [&](const Member& other) { return &other == &member || other.path.starts_with(prefix); });
}

std::string list_of(const Members& members) {
  std::vector<std::string> paths;
  for (size_t i = 0; i < std::min(members.size(), kMostListedMembers); ++i)
    paths.push_back(printable(members[i].path));
  if (members.size() > paths.size())
    paths.push_back(fmt::format("and {} more", members.size() - paths.size()));
  return join(paths, ", ");
}

Member choose_member(Members members, const std::string& name) {
  std::erase_if(members, is_macos_metadata);
  // To tar, a block of zeros is the end of an archive.
  if (members.empty())
    throw Refusal(fmt::format("{}: it is an archive with no file, or starts with zeros", name));
  if (std::ranges::any_of(members, is_named_as_data)) std::erase_if(members, std::not_fn(is_named_as_data));
  for (Member& member : members) {
    if (members.size() == 1 || is_suitesparse_matrix(member, members)) return std::move(member);
  }
  throw Refusal(
      fmt::format("{}: any of {} members may be the input: {}; unpack it and give the one that you mean",
                  name, members.size(), list_of(members)));
}

ParsedInput read_nested(Unpacker& unpacker, std::string_view bytes, const std::string& name, int nesting) {
  Unpacked unpacked = unpacker.unpack(bytes, name);
  if (std::holds_alternative<NotPacked>(unpacked)) return {name, read_literal(bytes, name)};
  if (const auto* file = std::get_if<Decompressed>(&unpacked)) return {name, read_literal(file->bytes, name)};
  if (nesting > kMaxNesting)
    throw Refusal(fmt::format("{}: archives are nested over the limit of {} deep", name, kMaxNesting));
  auto& members = std::get<Members>(unpacked);
  if (std::optional<Literal> matrix = read_scipy_sparse(members, name)) return {name, std::move(*matrix)};
  const Member member = choose_member(std::move(members), name);
  return read_nested(unpacker, member.bytes, fmt::format("{}:{}", name, printable(member.path)), nesting + 1);
}

}  // namespace

ParsedInput read_input_file(std::string_view bytes, const std::string& name, size_t max_unpacked_bytes) {
  Unpacker unpacker(max_unpacked_bytes);
  return read_nested(unpacker, bytes, name, 1);
}

}  // namespace warpfuzz
