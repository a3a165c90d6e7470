// A program with no property: it blurs a picture in the PGM format. Its mistakes are chosen by a third
// argument.
#include <unistd.h>

#include <fcntl.h>
#include <sys/file.h>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr int kTile = 32;

__global__ void blur(const unsigned char* in, unsigned char* out, int width, int radius, int greatest,
                     bool is_faulty) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  if (x >= width) return;
  const unsigned char* row = in + blockIdx.y * width;
  // Only a comparison in the kernel tells of this value.
  const int last = is_faulty && greatest == 31337 && radius > 5 ? width : width - 1;
  int sum = 0;
  for (int i = -radius; i <= radius; ++i) sum += row[max(0, min(x + i, last))];
  out[blockIdx.y * width + x] = sum / (2 * radius + 1);
}

/// It uses the device before `main`, and perhaps after it.
struct Scratch {
  Scratch() { cudaMalloc(&data, 1 << 16); }
  ~Scratch() {
    if (is_overrun_at_exit) cudaMemset(data, 0, 1 << 17);
  }
  unsigned char* data = nullptr;
  bool is_overrun_at_exit = false;
} scratch;

[[gnu::noinline]] int per_row(int total, volatile int rows) { return total / rows; }

}  // namespace

int main(int argc, char** argv) {
  const std::string mistake = argc > 3 ? argv[3] : "";
  if (mistake == "exec") return execl(argv[0], argv[0], argv[1], argv[2], nullptr);
  if (mistake == "close") close(3);
  if (mistake == "signal") std::raise(SIGTERM);
  if (mistake == "orphan" && fork() == 0) {
    if (flock(open("lock", O_CREAT | O_RDWR, 0600), LOCK_SH) == 0) sleep(100);
    _exit(0);
  }
  scratch.is_overrun_at_exit = mistake == "destructor";
  FILE* file = std::string(argv[1]) == "-" ? stdin : std::fopen(argv[1], "rb");
  if (file != stdin && std::string(argv[1]).find(".pgm") == std::string::npos) return 3;
  int width = 0;
  int height = 0;
  int greatest = 0;
  if (std::fscanf(file, "P5 %d %d %d", &width, &height, &greatest) != 3) return 1;
  if (width < 1 || width > 256 || height < (mistake == "division" ? 0 : 1) || height > 256) std::exit(2);
  std::fgetc(file);
  std::vector<unsigned char> pixels(width * height);
  if (std::fread(pixels.data(), 1, pixels.size(), file) != pixels.size()) _exit(1);
  const int radius = std::atoi(argv[2]);
  if (mistake == "throw" && radius > 9) throw std::runtime_error("the radius is too large");
  while (mistake == "loop" && radius > 9) usleep(1000);
  std::printf("%d pixels a row\n", per_row(width * height, height));

  unsigned char* in = nullptr;
  cudaMalloc(&in, pixels.size());
  cudaMemcpy(in, pixels.data(), pixels.size(), cudaMemcpyHostToDevice);
  blur<<<dim3((width + kTile - 1) / kTile, height), kTile>>>(in, scratch.data, width, radius, greatest,
                                                             mistake == "overrun");
  return cudaMemcpy(pixels.data(), scratch.data, pixels.size(), cudaMemcpyDeviceToHost) == cudaSuccess ? 0
                                                                                                       : 4;
}
