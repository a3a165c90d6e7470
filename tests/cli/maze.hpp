#pragma once

namespace sample {

inline constexpr int kRooms = 24;

/// `steps` has a count for each room. Only a first count of 77 reaches the kernel's last lines.
void launch_walk(const int* steps, int* out);

}  // namespace sample
