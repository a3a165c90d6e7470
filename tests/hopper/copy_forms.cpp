#include <fmt/format.h>

#include <array>

#include "hopper/forms.hpp"

namespace forms {
namespace {

struct Element {
  std::string_view name;
  std::string_view data;  ///< This is the PTX type of its values.
  uint32_t bytes;
};

/// They are in the order of `CUtensorMapDataType`.
constexpr auto kElements = std::to_array<Element>({{"u8", "u8", 1},
                                                   {"u16", "u16", 2},
                                                   {"u32", "u32", 4},
                                                   {"s32", "s32", 4},
                                                   {"u64", "u64", 8},
                                                   {"s64", "s64", 8},
                                                   {"f16", "f16", 2},
                                                   {"f32", "f32", 4},
                                                   {"f64", "f64", 8},
                                                   {"bf16", "bf16", 2},
                                                   {"f32-ftz", "f32", 4},
                                                   {"tf32", "f32", 4},
                                                   {"tf32-ftz", "f32", 4}});
constexpr size_t kTensorBytes = 64 << 10;

struct Tile {
  std::vector<cuuint64_t> sizes;
  std::vector<cuuint32_t> box;
  std::vector<int> corner;
  size_t type = CU_TENSOR_MAP_DATA_TYPE_UINT32;
  int swizzle = 0;
  uint64_t offset = 0;  ///< It lies so far into shared memory.
  std::vector<cuuint32_t> steps = {1, 1, 1, 1, 1};
  bool fills_with_nan = false;
  bool wild = false;
  bool is_tiny = false;  ///< Its floats are subnormal, or nearly so.

  uint64_t bytes() const {
    uint64_t total = uint64_t{kElements.at(type).bytes} * box[0];
    for (size_t axis = 1; axis < box.size(); ++axis) total *= (box[axis] + steps[axis] - 1) / steps[axis];
    return total;
  }
  std::string name(std::string_view kind) const {
    return fmt::format("{}.{}.size{}.box{}.at{}.steps{}.swizzle{}.offset{}{}{}", kind,
                       kElements.at(type).name, fmt::join(sizes, "x"), fmt::join(box, "x"),
                       fmt::join(corner, ","), fmt::join(steps, ""), swizzle, offset,
                       fills_with_nan ? ".nan" : "",
                       wild      ? ".wild"
                       : is_tiny ? ".tiny"
                                 : "");
  }
  Bytes data(size_t size) const {
    Bytes elements = random_elements(kElements.at(type).data, size, wild);
    for (size_t at = 3; is_tiny && at < size; at += 4) elements[at] &= 0x80;
    return elements;
  }

  /// The tile is at %r6, its size in %r7, and its corner in the registers that follow.
  Kernel kernel(const std::string& body, const Buffer& tensor) const {
    Kernel made{"ld.param.u32 %r6, [words];\nadd.u32 %r6, %r6, %s;\nld.param.u32 %r7, [words + 8];\n",
                {offset, bytes()}};
    std::vector<cuuint64_t> strides = {(sizes[0] * kElements.at(type).bytes + 31) / 16 * 16};
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      made.body += fmt::format("ld.param.u32 %r{}, [words + {}];\n", 8 + axis, 16 + 8 * axis);
      made.words.push_back(corner[axis]);
      if (axis != 0) strides.push_back(strides.back() * sizes[axis]);
    }
    made.body += body;
    require(cuTensorMapEncodeTiled(&made.map, static_cast<CUtensorMapDataType>(type), sizes.size(),
                                   reinterpret_cast<void*>(tensor.address()), sizes.data(), strides.data(),
                                   box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
                                   static_cast<CUtensorMapSwizzle>(swizzle), CU_TENSOR_MAP_L2_PROMOTION_NONE,
                                   fills_with_nan ? CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA
                                                  : CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    return made;
  }
  std::string place() const {
    std::string text = "[%map, {%r8";
    for (size_t axis = 1; axis < sizes.size(); ++axis) text += fmt::format(", %r{}", 8 + axis);
    return text + "}]";
  }
};

constexpr std::string_view kFinishGroup = "cp.async.bulk.commit_group;\ncp.async.bulk.wait_group 0;\n";

void load(const Tile& tile, std::string_view kind = "load", const std::string& preparation = "") {
  const Buffer in(tile.data(kSharedBytes));
  const Buffer tensor(tile.data(kTensorBytes));
  const Buffer out(Bytes(kDumpBytes + 256, 0));
  tile.kernel(fmt::format(R"({}
  @%first mbarrier.arrive.expect_tx.shared.b64 _, [%bar], %r7;
  @%first cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes [%r6], {}, [%bar];
  {}{})",
                          preparation, tile.sizes.size(), tile.place(), kWait, kDump),
              tensor)
      .run(in, out);
  Bytes results = out.download();
  results.resize(kDumpBytes);
  record(tile.name(kind), results);
}

/// `reduction` is empty, or such as ".add".
void store(const Tile& tile, const std::string& reduction = "") {
  const Buffer in(tile.data(kSharedBytes));
  const Buffer tensor(tile.data(kTensorBytes));
  tile.kernel(fmt::format("@%first cp{}.async.bulk.tensor.{}d.global.shared::cta{}.bulk_group {}, [%r6];\n{}",
                          reduction.empty() ? "" : ".reduce", tile.sizes.size(), reduction, tile.place(),
                          kFinishGroup),
              tensor)
      .run(in, tensor);
  record(tile.name("store" + reduction), tensor.download());
}

void load_and_store(const Tile& tile) {
  load(tile);
  store(tile);
}

/// The first warp builds a map from zeros in shared memory, and publishes it behind the results.
void load_by_own_map() {
  std::string text = R"(
  setp.lt.u32 %p, %t, 32;
  @!%p bra built;
  mad.lo.u32 %r0, %t, 4, %s;
  st.shared.u32 [%r0 + 8192], 0;
  bar.warp.sync -1;
)";
  for (const char* change : {"global_address.b64 [%s + 8192], %in", "rank.b32 [%s + 8192], 1",
                             "global_stride.b64 [%s + 8192], 0, 160", "global_dim.b32 [%s + 8192], 0, 70",
                             "global_dim.b32 [%s + 8192], 1, 20", "box_dim.b32 [%s + 8192], 0, 32",
                             "box_dim.b32 [%s + 8192], 1, 16", "element_stride.b32 [%s + 8192], 0, 1",
                             "element_stride.b32 [%s + 8192], 1, 1", "elemtype.b32 [%s + 8192], 10",
                             "interleave_layout.b32 [%s + 8192], 0", "swizzle_mode.b32 [%s + 8192], 2",
                             "fill_mode.b32 [%s + 8192], 1"}) {
    const std::string_view whole = change;
    text += fmt::format("@%first tensormap.replace.tile.{}.shared::cta.b1024{};\n",
                        whole.substr(0, whole.find('.')), whole.substr(whole.find('.')));
  }
  text += fmt::format(R"(
  add.u64 %map, %out, {};
  tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%map], [%s + 8192], 128;
  fence.proxy.tensormap::generic.acquire.gpu [%map], 128;
built:
)",
                      kDumpBytes);
  load({{64, 64}, {32, 16}, {48, 8}, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16}, "own-map", text);
}

}  // namespace

void run_tensor_copies() {
  load_and_store({{1001}, {256}, {800}});
  load_and_store({{37, 11}, {16, 8}, {24, 5}});
  load_and_store({{20, 5, 6}, {8, 4, 3}, {16, 2, 4}});
  load_and_store({{12, 3, 4, 5}, {8, 2, 3, 2}, {4, 2, 0, 4}});
  load_and_store({{9, 3, 4, 3, 2}, {4, 2, 3, 2, 3}, {8, 1, 2, 0, 0}});
  load({{20, 5, 6}, {16, 4, 3}, {-4, -2, -1}});
  load_and_store({{20, 5}, {16, 4}, {64, 9}});
  for (int swizzle = 1; swizzle <= 3; ++swizzle) {
    for (const uint64_t offset : {0, 128, 640}) {
      for (const uint32_t width : {4U << swizzle, 4U})
        load_and_store({{64, 40}, {width, 12}, {8, 3}, CU_TENSOR_MAP_DATA_TYPE_UINT32, swizzle, offset});
    }
  }
  load_and_store({{64, 40}, {24, 12}, {8, 3}, CU_TENSOR_MAP_DATA_TYPE_UINT32, 3});
  load_and_store({.sizes = {32, 20, 9}, .box = {8, 7, 4}, .corner = {4, 15, 1}, .steps = {1, 3, 2, 1, 1}});
  for (size_t type = 0; type < kElements.size(); ++type) {
    const Tile tile{.sizes = {51, 30}, .box = {32, 16}, .corner = {32, 17}, .type = type, .wild = true};
    load_and_store(tile);
    if (type >= CU_TENSOR_MAP_DATA_TYPE_FLOAT16)
      load({.sizes = tile.sizes,
            .box = tile.box,
            .corner = tile.corner,
            .type = type,
            .fills_with_nan = true});
  }
  load_by_own_map();
}

void run_reductions() {
  const auto in_tile = [](std::string_view operation, std::initializer_list<size_t> types) {
    for (const size_t type : types)
      store({.sizes = {51, 30}, .box = {32, 16}, .corner = {32, 1}, .type = type, .wild = true},
            fmt::format(".{}", operation));
  };
  in_tile("add", {2, 3, 4, 6, 7, 9, 10, 11});
  for (const size_t type : {7, 10, 11, 12}) {
    const Tile tile{.sizes = {64, 30}, .box = {32, 16}, .corner = {0, 0}, .type = type, .is_tiny = true};
    load_and_store(tile);
    store(tile, ".add");
  }
  for (const char* operation : {"min", "max"}) in_tile(operation, {2, 3, 4, 5, 6, 9});
  for (const char* operation : {"inc", "dec"}) in_tile(operation, {2});
  for (const char* operation : {"and", "or", "xor"}) in_tile(operation, {2, 4});
  for (const char* form :
       {"add.u32", "add.s32", "add.u64", "add.f32", "add.f64",  "add.noftz.f16", "add.noftz.bf16",
        "min.u32", "min.s32", "min.u64", "min.s64", "min.f16",  "min.bf16",      "max.u32",
        "max.s32", "max.u64", "max.s64", "max.f16", "max.bf16", "inc.u32",       "dec.u32",
        "and.b32", "or.b32",  "xor.b32", "and.b64", "or.b64",   "xor.b64"}) {
    const Buffer in(random_elements("", kSharedBytes));
    const Buffer out(random_elements("", kSharedBytes));
    Kernel{fmt::format("@%first cp.reduce.async.bulk.global.shared::cta.bulk_group.{} [%out + 16], [%s + "
                       "32], 32768;\n{}",
                       form, kFinishGroup)}
        .run(in, out);
    record(fmt::format("bulk.{}", form), out.download());
  }
  // Half of the threads compare with the value that is there.
  const Buffer in(random_elements("", kSharedBytes));
  const Buffer out(random_elements("", size_t{64} * kThreads));
  Kernel{R"(
  .reg .b128 %old, %given, %other;
  mad.wide.u32 %d0, %t, 64, %out;
  mad.lo.u32 %r0, %t, 16, %s;
  ld.relaxed.cta.shared.b128 %given, [%r0];
  atom.global.exch.b128 %old, [%d0], %given;
  mov.b128 {%d1, %d2}, %given;
  cvt.u64.u32 %d3, %t;
  and.b64 %d3, %d3, 1;
  xor.b64 %d2, %d2, %d3;
  mov.b128 %other, {%d1, %d2};
  atom.global.cas.b128 %given, [%d0], %other, %old;
  st.relaxed.gpu.global.b128 [%d0 + 16], %given;
  atom.shared.cas.b128 %given, [%r0], %other, %old;
  atom.shared.exch.b128 %old, [%r0], %other;
  st.relaxed.gpu.global.b128 [%d0 + 32], %old;
)"}
      .run(in, out);
  record("atom.b128", out.download());
}

}  // namespace forms
