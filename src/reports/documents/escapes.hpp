#pragma once

#include <string>
#include <string_view>

/// Each of these functions makes any bytes safe in one kind of place. What `printable` spells out is spelt
/// out here too.
namespace warpfuzz {

/// Turns the tabs in a line of source into blanks, up to the next multiple of four columns.
std::string expand_tabs(std::string_view line);

/// Returns text for use within a line: as it is if no Markdown, link or mention could be read into it, and
/// else as code.
std::string markdown_text(std::string_view text);
std::string markdown_code(std::string_view text);
/// Returns a fenced block with its blank line.
std::string markdown_block(std::string_view text, std::string_view language);

/// Returns a path as a relative reference, or as a `file:` URI if it is absolute.
std::string path_to_uri(std::string_view path);
/// Returns a `data:` URI that holds the bytes.
std::string bytes_to_uri(std::string_view bytes);

}  // namespace warpfuzz
