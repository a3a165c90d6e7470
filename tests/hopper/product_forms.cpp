#include <fmt/core.h>

#include <array>

#include "hopper/forms.hpp"

namespace forms {
namespace {

struct Types {
  std::string sum, a, b;
  int depth;
  std::string suffix;

  bool is_integer() const { return sum == "s32"; }
  bool can_transpose() const { return depth == 16; }
};

struct Product {
  Types types;
  int columns = 32;
  bool a_in_registers = false;
  bool transposes_a = false, transposes_b = false;
  uint64_t swizzle = 1;
  uint64_t start = 0, first_row = 0;
  int accumulates = 1, scale_a = 1, scale_b = 1;
  bool wild = false;
};

constexpr uint64_t kStartOfB = 8192;
constexpr size_t kFragmentBytes = size_t{16} * kThreads;

uint64_t descriptor(const Product& product, uint64_t start, bool is_transposed) {
  const uint64_t span = product.swizzle == 0 ? 16 : 256 >> product.swizzle;
  const bool leads_far = is_transposed && product.swizzle != 0;
  const uint64_t leading = leads_far ? 16 * span : 128;
  const uint64_t stride = product.swizzle == 0 ? 256 : 8 * span;
  return (start + product.start) >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | product.first_row << 49 |
         product.swizzle << 62;
}

std::string text_of(const Product& product, int registers) {
  const Types& types = product.types;
  std::string text = fmt::format(R"(
  cvt.u64.u32 %d0, %s;
  shr.u64 %d0, %d0, 4;
  ld.param.u64 %d1, [words];
  ld.param.u64 %d2, [words + 8];
  add.u64 %d1, %d1, %d0;
  add.u64 %d2, %d2, %d0;
  mad.wide.u32 %d0, %t, 16, %in;
  ld.global.v4.b32 {{%r1, %r2, %r3, %r4}}, [%d0 + {}];
  mad.wide.u32 %d3, %t, 4, %out;
)",
                                 kSharedBytes);
  std::string list;
  std::string stores;
  for (int index = 0; index < registers; ++index) {
    text += fmt::format("ld.global.b32 %c{}, [%d3 + {}];\n", index, index * 4 * kThreads);
    stores += fmt::format("st.global.b32 [%d3 + {}], %c{};\n", index * 4 * kThreads, index);
    list += fmt::format("{}%c{}", index == 0 ? "" : ", ", index);
  }
  std::string options = std::to_string(product.accumulates);
  if (!types.is_integer()) options += fmt::format(", {}, {}", product.scale_a, product.scale_b);
  if (types.can_transpose() && !product.a_in_registers) options += product.transposes_a ? ", 1" : ", 0";
  if (types.can_transpose()) options += product.transposes_b ? ", 1" : ", 0";
  return text +
         fmt::format(R"(
  wgmma.fence.sync.aligned;
  wgmma.mma_async.sync.aligned.m64n{}k{}.{}.{}.{}{} {{{}}}, {}, %d2, {};
  wgmma.commit_group.sync.aligned;
  wgmma.wait_group.sync.aligned 0;
)",
                     product.columns, types.depth, types.sum, types.a, types.b, types.suffix, list,
                     product.a_in_registers ? "{%r1, %r2, %r3, %r4}" : "%d1", options) +
         stores;
}

void run(const Product& product, std::string_view variant) {
  const Types& types = product.types;
  const int registers = product.columns / (types.sum == "f16" ? 4 : 2);
  Bytes data = random_elements(types.a, kStartOfB, product.wild);
  for (const Bytes& more : {random_elements(types.b, kSharedBytes - kStartOfB, product.wild),
                            random_elements(types.a, kFragmentBytes, product.wild)})
    data.insert(data.end(), more.begin(), more.end());
  Bytes sums = random_elements(types.sum, size_t{4} * kThreads * registers, product.wild);
  // Integer sums start near both ends of their range.
  for (size_t at = 0; types.is_integer() && at < sums.size(); at += 4) {
    sums[at + 2] = sums[at + 3] < 0x80 ? 0xff : 0;
    sums[at + 3] = sums[at + 3] < 0x80 ? 0x7f : 0x80;
  }
  const Buffer in(data);
  const Buffer out(sums);
  Kernel{text_of(product, registers),
         {descriptor(product, 0, product.transposes_a), descriptor(product, kStartOfB, product.transposes_b)}}
      .run(in, out);
  record(
      fmt::format("n{}.{}.{}.{}{}.{}", product.columns, types.sum, types.a, types.b, types.suffix, variant),
      out.download());
}

std::vector<Types> all_types() {
  std::vector<Types> types = {{"f32", "f16", "f16", 16},
                              {"f16", "f16", "f16", 16},
                              {"f32", "bf16", "bf16", 16},
                              {"f32", "tf32", "tf32", 8},
                              {"s32", "b1", "b1", 256, ".and.popc"}};
  for (const char* sum : {"f32", "f16"}) {
    for (const char* a : {"e4m3", "e5m2"}) {
      for (const char* b : {"e4m3", "e5m2"}) types.push_back({sum, a, b, 32});
    }
  }
  for (const char* suffix : {"", ".satfinite"}) {
    for (const char* a : {"s8", "u8"}) {
      for (const char* b : {"s8", "u8"}) types.push_back({"s32", a, b, 32, suffix});
    }
  }
  return types;
}

void run_layouts(const Types& types) {
  for (uint64_t swizzle = 0; swizzle < 4; ++swizzle) {
    for (const bool a : {false, true}) {
      for (const bool b : {false, true}) {
        if (types.can_transpose() || !(a || b))
          run({types, 96, false, a, b, swizzle}, fmt::format("swizzle{}.transposes{:d}{:d}", swizzle, a, b));
      }
    }
  }
}

}  // namespace

void run_products() {
  const std::vector<Types> types = all_types();
  for (int columns = 8; columns <= 256; columns += 8) run({types[0], columns}, "plain");
  for (const Types& each : types) {
    for (const int columns : {8, 224})
      run({.types = each, .columns = columns, .a_in_registers = true}, "registers");
    run({each, 48}, "shared");
    run({.types = each, .accumulates = 0}, "afresh");
    if (each.is_integer()) continue;
    run({.types = each, .wild = true}, "wild");
    run({.types = each, .scale_a = -1}, "negated");
  }
  run({.types = types[0], .scale_a = -1, .scale_b = -1}, "both-negated");
  run({.types = types[0], .a_in_registers = true, .transposes_b = true, .scale_b = -1},
      "registers.transposed");
  for (const size_t index : {0, 3, 4, 5}) run_layouts(types[index]);
  for (uint64_t swizzle = 1; swizzle < 4; ++swizzle) {
    for (const auto [start, first_row] :
         std::to_array<std::array<uint64_t, 2>>({{32, 0}, {128, 0}, {128, 1}, {384, 3}, {0, 5}})) {
      for (const bool transposes : {false, true}) {
        run({types[0], 32, false, transposes, transposes, swizzle, start, first_row},
            fmt::format("swizzle{}.start{}.row{}.transposes{:d}", swizzle, start, first_row, transposes));
      }
    }
  }
}

}  // namespace forms
