#pragma once

namespace warpfuzz {

/// Unwinds work that the user has stopped.
struct Interrupted {};

/// From now on SIGINT, SIGTERM and SIGHUP only make `was_interrupted` true, so that the command can end
/// cleanly.
void catch_interrupts();
bool was_interrupted();

/// From now on a write to a closed pipe, or over the limit on file sizes, fails as it does on a full disk.
/// The programs that this one starts are not affected.
void survive_failed_writes();

/// Says whether a signal is ignored, as `nohup` leaves SIGHUP.
bool is_ignored(int signal);

}  // namespace warpfuzz
