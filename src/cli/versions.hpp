#pragma once

#include "reports/records/records.hpp"

namespace warpfuzz {

/// Of warpfuzz, of what it was built with, and of the system that it runs on.
NamedTexts versions();

}  // namespace warpfuzz
