#pragma once

namespace warpfuzz {

/// Unwinds work that the user has stopped.
struct Interrupted {};

/// From now on SIGINT and SIGTERM only make `was_interrupted` true, so that the command can end cleanly.
void catch_interrupts();
bool was_interrupted();

}  // namespace warpfuzz
