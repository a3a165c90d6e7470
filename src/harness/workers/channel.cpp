#include "harness/workers/channel.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

namespace warpfuzz {
namespace {

struct Header {
  MessageType type;
  uint32_t size;
};

}  // namespace

void Channel::send_later(MessageType type, std::string_view payload) {
  const Header header = {type, static_cast<uint32_t>(payload.size())};
  unsent_.append(reinterpret_cast<const char*>(&header), sizeof header).append(payload);
}

void Channel::send(MessageType type, std::string_view payload) {
  send_later(type, payload);
  const std::string bytes = std::exchange(unsent_, {});
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t sent = ::send(socket_, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) done += static_cast<size_t>(sent);
  }
}

bool Channel::fill() {
  std::array<char, 16384> buffer;
  const ssize_t size = read(socket_, buffer.data(), buffer.size());
  if (size > 0) arrived_.append(buffer.data(), static_cast<size_t>(size));
  return size > 0 || (size < 0 && errno == EINTR);
}

std::optional<Message> Channel::take() {
  Header header{};
  if (arrived_.size() < sizeof header) return std::nullopt;
  std::memcpy(&header, arrived_.data(), sizeof header);
  if (arrived_.size() - sizeof header < header.size) return std::nullopt;
  Message message = {header.type, arrived_.substr(sizeof header, header.size)};
  arrived_.erase(0, sizeof header + header.size);
  return message;
}

std::optional<Message> Channel::receive() {
  do {
    if (std::optional<Message> message = take()) return message;
  } while (fill());
  return std::nullopt;
}

}  // namespace warpfuzz
