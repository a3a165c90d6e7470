#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpfuzz {

enum class MessageType : uint32_t {
  // These go to a worker.
  RunCase,  ///< The payload is an encoded script.
  Fuzz,     ///< The worker starts or goes on fuzzing. An encoded script in the payload runs first.
  Answer,   ///< This answers a `Question`, and is empty for no.
  // These go to the supervisor.
  Finding,    ///< The payload is a finding as JSON.
  Question,   ///< The worker waits to hear whether the user has accepted this fault, as JSON.
  Tolerated,  ///< The payload is what a tolerance has let through, as JSON.
  /// The payload is an encoded `LineCoverage` of what is new to the worker, with a described case's kernels.
  Lines,
  Draws,           ///< The payload is the encoded `DrawCounts` of one case.
  Mutant,          ///< The payload is an encoded `Mutant` that is new to the worker.
  ReachedMutants,  ///< The payload is an array of the `MutantId`s that a survey's case has reached.
  /// A fork server's child has died. The payload is a finding that holds its stack, and the rest is in the
  /// crash record.
  Death,
  CaseDone,
  Refusal,  ///< The payload is the reason.
};

struct Message {
  MessageType type;
  std::string payload;
};

/// A `Channel` passes messages over a stream socket, which it does not own.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  /// If the other side has gone, the message is dropped; reading tells.
  void send(MessageType type, std::string_view payload = {});
  /// Keeps a message back until the next `send`, which spares the other side a wake-up.
  void send_later(MessageType type, std::string_view payload);

  /// Waits for a message. Returns nothing if the other side has gone.
  std::optional<Message> receive();

  /// Reads once, blocking if nothing has arrived. Returns false if the other side has gone.
  bool fill();
  /// Returns a message that has arrived whole.
  std::optional<Message> take();

 private:
  int socket_;
  std::string unsent_;
  std::string arrived_;
};

}  // namespace warpfuzz
