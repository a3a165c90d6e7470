#pragma once

#include <cuda.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// Each form runs one of Hopper's instructions on fixed data, through the driver API.
namespace forms {

using Bytes = std::vector<uint8_t>;

/// It throws unless the call has succeeded.
void require(CUresult result);

/// Gives elements of a PTX type. Floats have moderate magnitudes, unless they are `wild` and so have any
/// bits.
Bytes random_elements(std::string_view type, size_t bytes, bool wild = false);

class Buffer {
 public:
  explicit Buffer(const Bytes& contents);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cuMemFree(address_); }

  CUdeviceptr address() const { return address_; }
  Bytes download() const;

 private:
  CUdeviceptr address_ = 0;
  size_t size_;
};

inline constexpr unsigned kThreads = 128;
inline constexpr unsigned kSharedBytes = 40 << 10;

/// A kernel starts with its shared memory at %s holding the first bytes at %in. An mbarrier at %bar expects
/// one arrival, %t is the thread's number, and %first holds in thread 0. The 8 words at `words` are its to
/// use.
struct Kernel {
  std::string body;
  std::vector<uint64_t> words;
  CUtensorMap map{};
  std::string directives;
  unsigned grid_x = 1, grid_y = 1, grid_z = 1;

  void run(const Buffer& in, const Buffer& out) const;
};

/// This waits for the mbarrier's first phase, but not for ever, and sets %done if that has completed.
inline constexpr std::string_view kWait = R"(
  mov.u32 %r0, 0;
wait:
  mbarrier.try_wait.parity.shared.b64 %done, [%bar], 0;
  add.u32 %r0, %r0, 1;
  setp.lt.and.u32 %p, %r0, 20000, !%done;
  @%p bra wait;
)";
/// This copies the first 4 KiB of shared memory to %out, and then a word for each thread that says if it is
/// %done.
inline constexpr std::string_view kDump = R"(
  mad.lo.u32 %r0, %t, 32, %s;
  mad.wide.u32 %d0, %t, 32, %out;
  ld.shared.v4.b32 {%r1, %r2, %r3, %r4}, [%r0];
  st.global.v4.b32 [%d0], {%r1, %r2, %r3, %r4};
  ld.shared.v4.b32 {%r1, %r2, %r3, %r4}, [%r0 + 16];
  st.global.v4.b32 [%d0 + 16], {%r1, %r2, %r3, %r4};
  selp.u32 %r1, 1, 0, %done;
  mad.wide.u32 %d0, %t, 4, %out;
  st.global.u32 [%d0 + 4096], %r1;
)";
inline constexpr size_t kDumpBytes = 4096 + 4 * kThreads;

/// Prints the form's name and a digest of its results. The data of the next form starts afresh.
void record(const std::string& name, const Bytes& results);

void run_products();
void run_tensor_copies();
void run_reductions();
void run_clusters();

}  // namespace forms
