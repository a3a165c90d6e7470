#include <fmt/core.h>

#include <array>

#include "device/control.hpp"
#include "support/errors.hpp"

namespace warpfuzz::device {
namespace {

struct Card {
  std::string_view name;
  std::string_view generation;  ///< The first card of a generation stands for it.
  std::string_view product;
  int architecture;
  uint32_t multiprocessors;
  uint32_t threads_per_multiprocessor;
  uint32_t blocks_per_multiprocessor;
  uint32_t shared_kib_per_multiprocessor;
  uint32_t shared_kib_opt_in;
  uint64_t global_gib;
};

constexpr auto kCards = std::to_array<Card>({
    {"h100", "hopper", "NVIDIA H100 80GB HBM3", 90, 132, 2048, 32, 228, 227, 80},
    {"gtx750ti", "maxwell", "NVIDIA GeForce GTX 750 Ti", 50, 5, 2048, 32, 64, 48, 2},
    {"gtx980", "maxwell", "NVIDIA GeForce GTX 980", 52, 16, 2048, 32, 96, 48, 4},
    {"p100", "pascal", "Tesla P100-PCIE-16GB", 60, 56, 2048, 32, 64, 48, 16},
    {"gtx1080", "pascal", "NVIDIA GeForce GTX 1080", 61, 20, 2048, 32, 96, 48, 8},
    {"v100", "volta", "Tesla V100-SXM2-32GB", 70, 80, 2048, 32, 96, 96, 32},
    {"t4", "turing", "Tesla T4", 75, 40, 1024, 16, 64, 64, 16},
    {"a100", "ampere", "NVIDIA A100-SXM4-80GB", 80, 108, 2048, 32, 164, 163, 80},
    {"rtx3090", "ampere", "NVIDIA GeForce RTX 3090", 86, 82, 1536, 16, 100, 99, 24},
    {"rtx4090", "ada", "NVIDIA GeForce RTX 4090", 89, 128, 1536, 24, 100, 99, 24},
    {"h200", "hopper", "NVIDIA H200", 90, 132, 2048, 32, 228, 227, 140},
    {"b200", "blackwell", "NVIDIA B200", 100, 148, 2048, 32, 228, 227, 178},
    {"rtx5090", "blackwell", "NVIDIA GeForce RTX 5090", 120, 170, 1536, 24, 100, 99, 32},
});

constexpr DeviceModel model_of(const Card& card) {
  return {.name = card.name,
          .product = card.product,
          .major = card.architecture / 10,
          .minor = card.architecture % 10,
          .multiprocessors = card.multiprocessors,
          .max_threads_per_multiprocessor = card.threads_per_multiprocessor,
          .max_blocks_per_multiprocessor = card.blocks_per_multiprocessor,
          .shared_bytes_per_block_opt_in = card.shared_kib_opt_in * 1024,
          .shared_bytes_per_multiprocessor = card.shared_kib_per_multiprocessor * 1024,
          .reserved_shared_bytes_per_block = card.architecture >= 80 ? 1024U : 0U,
          .global_bytes = card.global_gib << 30,
          .concurrent_managed_access = card.architecture >= 60};
}

constexpr auto kModels = [] {
  std::array<DeviceModel, kCards.size()> models;
  for (size_t i = 0; i < kCards.size(); ++i) models[i] = model_of(kCards[i]);
  return models;
}();

}  // namespace

std::span<const DeviceModel> device_models() { return kModels; }

const DeviceModel& device_model_named(std::string_view name) {
  std::string known;
  for (size_t i = 0; i < kCards.size(); ++i) {
    const Card& card = kCards[i];
    const std::string architecture = fmt::format("sm_{}", card.architecture);
    if (name == card.name || name == card.generation || name == architecture) return kModels[i];
    known += fmt::format("{}{} ({}, {})", i == 0 ? "" : ", ", card.name, card.generation, architecture);
  }
  throw Refusal(fmt::format("there is no device model '{}'; the models are {}", name, known));
}

}  // namespace warpfuzz::device
