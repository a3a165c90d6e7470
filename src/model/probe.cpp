#include "model/probe.hpp"

#include <cstring>

namespace warpfuzz {
namespace {

struct EncodedReading {
  uint32_t name;
  uint32_t taken;
  Reading reading;
};

}  // namespace

std::string Probe::encode() const {
  std::string bytes;
  for (const auto& [name, reading] : readings_) {
    const auto ways = ways_.find(name);
    const EncodedReading entry = {name, ways == ways_.end() ? 0U : ways->second.taken, reading};
    bytes.append(reinterpret_cast<const char*>(&entry), sizeof entry);
  }
  return bytes;
}

void Probe::merge_encoded(std::string_view bytes) {
  for (EncodedReading entry{}; bytes.size() >= sizeof entry; bytes.remove_prefix(sizeof entry)) {
    std::memcpy(&entry, bytes.data(), sizeof entry);
    ways_[entry.name].taken |= entry.taken;
    readings_[entry.name] = entry.reading;
  }
}

}  // namespace warpfuzz
