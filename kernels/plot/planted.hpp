#pragma once

#include "plot/plot.hpp"

/// An upload is enqueued before the release of the slot that it fills.
namespace plot::early_refill {
Buckets<Keyed> make_line_points(Pipeline& pipeline, const Buckets<RMapRecord>& rmap,
                                const Buckets<Keyed>& lmap, uint32_t max_new_index);
}
