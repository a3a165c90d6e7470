#include "backend/backend.hpp"

#include <algorithm>

namespace warpfuzz {

void Backend::write_repeating(DeviceAddress to, uint64_t size, std::span<const std::byte> period) {
  constexpr uint64_t kPieceBytes = 16 << 20;
  std::vector<std::byte> piece;
  while (piece.size() < std::min(size, kPieceBytes)) piece.insert(piece.end(), period.begin(), period.end());
  for (uint64_t done = 0; done < size; done += piece.size())
    write(to + done, std::span(piece).first(std::min<uint64_t>(piece.size(), size - done)));
}

}  // namespace warpfuzz
