// Prints recording.txt, when it is run on a card.
#include <cuda_runtime_api.h>

#include <iostream>

#include "textures/observations.hpp"

int main() {
  using namespace textures;
  for (const auto observe : {observe_lookups, observe_borders, observe_surfaces, observe_copies,
                             observe_queries, observe_mistakes}) {
    for (const auto& [name, value] : observe()) std::cout << value << ' ' << name << '\n';
  }
  const cudaError_t error = cudaDeviceSynchronize();
  if (error != cudaSuccess) std::cerr << cudaGetErrorString(error) << '\n';
  return error == cudaSuccess ? 0 : 1;
}
