#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <ctime>

#include "support/sanitizers.hpp"

namespace warpfuzz::testing {

/// While it lives, this process and each that it starts have 1 GiB of addresses and 30 s of processor time.
/// AddressSanitizer reserves terabytes of addresses, so under it only the time is capped.
class ResourceCaps {
 public:
  ResourceCaps() {
    if (!has_address_sanitizer()) lower(RLIMIT_AS, rlim_t{1} << 30);
    lower(RLIMIT_CPU, std::clock() / CLOCKS_PER_SEC + 30);
  }
  ResourceCaps(const ResourceCaps&) = delete;
  ResourceCaps& operator=(const ResourceCaps&) = delete;
  ~ResourceCaps() {
    setrlimit(RLIMIT_AS, &addresses_);
    setrlimit(RLIMIT_CPU, &time_);
  }

 private:
  static rlimit current(int resource) {
    rlimit limit{};
    getrlimit(resource, &limit);
    return limit;
  }
  static void lower(int resource, rlim_t value) {
    rlimit limit = current(resource);
    limit.rlim_cur = std::min(limit.rlim_cur, value);
    setrlimit(resource, &limit);
  }

  rlimit addresses_ = current(RLIMIT_AS);
  rlimit time_ = current(RLIMIT_CPU);
};

}  // namespace warpfuzz::testing
