#include "backend/gpu/survey.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <new>

#include "backend/gpu/card.hpp"
#include "backend/gpu/driver.hpp"
#include "backend/gpu/gpu.hpp"
#include "backend/gpu/sweeper.hpp"

namespace warpfuzz::gpu {
namespace {

constexpr unsigned kSecondsToAnswer = 120;

/// What the child leaves in shared memory.
struct Answer {
  struct Entry {
    std::array<char, 256> name;
    int architecture;
    uint32_t multiprocessors;
    uint64_t total_bytes;
    uint64_t free_bytes;
    bool virtual_memory;
  };

  bool complete;
  std::array<char, 1024> problem;
  std::array<char, PATH_MAX> driver_path;
  int driver_version;
  int count;
  std::array<Entry, 64> cards;
};

template <size_t kSize>
void store(std::array<char, kSize>& field, std::string_view text) {
  text.copy(field.data(), kSize - 1);
}

void run_a_kernel() {
  constexpr size_t kBytes = 256;
  CUdeviceptr memory = 0;
  driver().cuMemAlloc(&memory, kBytes);
  Sweeper sweeper;
  sweeper.poison(memory, memory + kBytes);
  sweeper.run();
  if (sweeper.first_damage(memory, memory + kBytes)) throw Refusal("a test kernel gave a wrong result");
}

void describe_card(int ordinal, bool thorough, Answer::Entry& entry) {
  Card card(ordinal);
  const DeviceModel& model = card.model();
  entry = {{}, model.architecture(), model.multiprocessors, model.global_bytes, 0, card.has_virtual_memory()};
  store(entry.name, model.product);
  if (!thorough) return;
  entry.free_bytes = card.open();
  run_a_kernel();
}

void ask_driver(bool thorough, Answer& answer) {
  try {
    load_driver(kDriverFile);
    store(answer.driver_path, driver().path);
    driver().cuDriverGetVersion(&answer.driver_version);
    int count = 0;
    driver().cuDeviceGetCount(&count);
    if (count == 0) throw Refusal("the NVIDIA driver sees no GPU");
    while (answer.count < std::min(count, static_cast<int>(answer.cards.size()))) {
      const int ordinal = answer.count++;
      describe_card(ordinal, thorough, answer.cards.at(ordinal));
    }
  } catch (const std::exception& error) {
    store(answer.problem, error.what());
  }
  answer.complete = true;
}

Survey survey_from(const Answer& answer) {
  Survey survey = {answer.problem.data(), answer.driver_path.data(), answer.driver_version};
  if (!answer.complete)
    survey.problem = fmt::format("the NVIDIA driver crashed, or gave no answer in {} s", kSecondsToAnswer);
  for (int i = 0; i < answer.count; ++i) {
    const Answer::Entry& card = answer.cards.at(i);
    survey.cards.push_back({card.name.data(), card.architecture, card.multiprocessors, card.total_bytes,
                            card.free_bytes, card.virtual_memory});
  }
  return survey;
}

}  // namespace

Survey survey_gpus(bool thorough) {
  void* memory = mmap(nullptr, sizeof(Answer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  const pid_t child = memory == MAP_FAILED ? -1 : fork();
  if (child < 0) throw Refusal(fmt::format("cannot look for GPUs: {}", std::strerror(errno)));
  if (child == 0) {
    alarm(kSecondsToAnswer);
    ask_driver(thorough, *static_cast<Answer*>(memory));
    _exit(0);
  }
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  Survey survey = survey_from(*static_cast<Answer*>(memory));
  munmap(memory, sizeof(Answer));
  return survey;
}

}  // namespace warpfuzz::gpu
