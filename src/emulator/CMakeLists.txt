# The checkers observe the emulator from inside, so the two are one library.
add_library(warpfuzz_emulator STATIC
  emulator.cpp
  execution/access.cpp
  execution/barrier.cpp
  execution/block.cpp
  execution/collective.cpp
  execution/launch.cpp
  execution/scheduler.cpp
  execution/warp.cpp
  instructions/async_copy.cpp
  instructions/atomic.cpp
  instructions/bits.cpp
  instructions/builtins.cpp
  instructions/call.cpp
  instructions/carry.cpp
  instructions/compare.cpp
  instructions/control.cpp
  instructions/convert.cpp
  instructions/device_printf.cpp
  instructions/election.cpp
  instructions/families.cpp
  instructions/float_formats.cpp
  instructions/floating.cpp
  instructions/half.cpp
  instructions/integer.cpp
  instructions/lanewise.cpp
  instructions/load_store.cpp
  instructions/matrix.cpp
  instructions/matrix_memory.cpp
  instructions/matrix_product.cpp
  instructions/memory_modifiers.cpp
  instructions/move.cpp
  instructions/special_registers.cpp
  instructions/synchronisation.cpp
  instructions/video.cpp
  instructions/warp_exchange.cpp
  memory/global_memory.cpp
  memory/memory_object.cpp
  memory/meter.cpp
  memory/page.cpp
  memory/sub_allocations.cpp
  memory/thread_stacks.cpp
  program/control_flow.cpp
  program/decoder.cpp
  program/function_context.cpp
  program/kernel.cpp
  program/kernel_builder.cpp
  program/launch_constants.cpp
  program/linked_module.cpp
  program/reached_lines.cpp
  program/register_allocation.cpp
  ../checks/access_history.cpp
  ../checks/atomic_idioms.cpp
  ../checks/bad_address.cpp
  ../checks/data_race.cpp
  ../checks/hang.cpp
  ../checks/happens_before.cpp
  ../checks/index_overflow.cpp
  ../checks/knowledge.cpp
  ../checks/load_effects.cpp
  ../checks/plain_accesses.cpp
  ../checks/reporter.cpp
  ../checks/row_history.cpp
  ../checks/sync_misuse.cpp
  ../checks/uninitialized_read.cpp
  ../checks/value_flow.cpp
)
target_link_libraries(warpfuzz_emulator PUBLIC warpfuzz_common PRIVATE warpfuzz_ptx)

# Registers and device memory are read as whatever type an instruction names, and each float operation must round
# as written.
target_compile_options(warpfuzz_emulator PRIVATE
  -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition
  $<$<NOT:$<CONFIG:Debug>>:-O3>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Generic tuning splits 256-bit loads and copies. This adds no instruction that an older processor lacks.
  target_compile_options(warpfuzz_emulator PRIVATE -mtune=skylake)
endif()
