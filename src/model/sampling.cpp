#include "model/sampling.hpp"

#include <fmt/core.h>

#include "support/strings.hpp"

namespace warpfuzz {

Sampling& Sampling::operator+=(const Sampling& other) {
  launches += other.launches;
  blocks_run += other.blocks_run;
  blocks_left_out += other.blocks_left_out;
  return *this;
}

std::string Sampling::text() const {
  if (launches == 0) return "";
  return fmt::format(" ({} sampled: {} of {} ran)", with_commas(launches), with_commas(blocks_run),
                     counted(blocks_run + blocks_left_out, "block"));
}

void SharedSampling::add(const Sampling& more) {
  if (more.launches == 0) return;
  launches_ += more.launches;
  blocks_run_ += more.blocks_run;
  blocks_left_out_ += more.blocks_left_out;
}

}  // namespace warpfuzz
