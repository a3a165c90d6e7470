#pragma once

#include <algorithm>
#include <cstddef>
#include <thread>
#include <vector>

/// Threads for tables of real size. Smaller ones stay on the calling thread.
namespace oracles::plot {

inline size_t threads_for(size_t items) {
  constexpr size_t kMinItemsPerThread = size_t{1} << 16;
  if (items < 2 * kMinItemsPerThread) return 1;
  return std::clamp<size_t>(std::thread::hardware_concurrency(), 1, items / kMinItemsPerThread);
}

/// Calls `work(begin, end)` for ranges that make up [0, items).
template <class Work>
void for_ranges(size_t items, const Work& work) {
  const size_t parts = threads_for(items);
  std::vector<std::thread> threads;
  for (size_t part = 1; part < parts; ++part) {
    threads.emplace_back([&, part] { work(items * part / parts, items * (part + 1) / parts); });
  }
  work(0, items / parts);
  for (std::thread& thread : threads) thread.join();
}

template <class Iterator, class Less>
void sort_in_parallel(Iterator begin, Iterator end, const Less& less, size_t threads) {
  if (threads == 1) return std::sort(begin, end, less);
  const Iterator middle = begin + (end - begin) / 2;
  std::nth_element(begin, middle, end, less);
  std::thread lower([&] { sort_in_parallel(begin, middle, less, threads / 2); });
  sort_in_parallel(middle, end, less, threads - threads / 2);
  lower.join();
}

template <class T, class Less>
void sort_in_parallel(std::vector<T>& values, const Less& less) {
  sort_in_parallel(values.begin(), values.end(), less, threads_for(values.size()));
}

}  // namespace oracles::plot
