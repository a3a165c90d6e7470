#pragma once

#include <stdexcept>

namespace warpfuzz {

/// warpfuzz cannot do the job: bad usage, a bad file, unsupported PTX or API. It is never a finding and never
/// a pass, but exit status 2. The message names the cause and, where there is one, the remedy.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The work touched more memory than the cap allows. A case that does so is skipped and counted.
class MemoryCapExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace warpfuzz
