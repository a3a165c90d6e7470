#include "filters.hpp"
#include "maths.cuh"

__global__ void definitions(int* out, int imported) {
  store_sum(out + threadIdx.x, FROM_ELSEWHERE + FROM_DIRECTORY + FROM_FLAGS + FROM_DEPENDENCY + FROM_SOURCE +
                                   FROM_OPTIONS + imported);
}

void write_definitions(int* out, int count) { definitions<<<1, count>>>(out, imported_definition()); }
