#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpfuzz {

enum class MessageType : uint32_t {
  // To a worker.
  RunCase,  ///< An encoded script.
  Fuzz,     ///< Start, or go on after `CaseDone`. It may hold an encoded script to run first.
  Answer,   ///< To a `Question`. It is empty for no.
  // To the supervisor.
  Finding,    ///< As JSON.
  Question,   ///< Whether the user has accepted this fault, as JSON. The worker waits.
  Tolerated,  ///< What a tolerance has let through, as JSON.
  Lines,      ///< An encoded `LineCoverage`: what is new to this worker, and a described case's kernels.
  Draws,      ///< Encoded `DrawCounts` of one case.
  CaseDone,
  Refusal,  ///< The message.
};

struct Message {
  MessageType type;
  std::string payload;
};

/// Messages over a stream socket, which it does not own.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  /// If the other side has gone, the message is dropped; reading tells.
  void send(MessageType type, std::string_view payload = {});
  /// Keeps a message back until the next `send`, which spares the other side a wake-up.
  void send_later(MessageType type, std::string_view payload);

  /// Blocks. None if the other side has gone.
  std::optional<Message> receive();

  /// Reads once, blocking if nothing has arrived. False if the other side has gone.
  bool fill();
  /// A message that has arrived whole.
  std::optional<Message> take();

 private:
  int socket_;
  std::string unsent_;
  std::string arrived_;
};

}  // namespace warpfuzz
