// Counts a sample's id in its pixel's matte, which it keeps in order of coverage. A seventh id is left out.
#ifndef SVETLO_KERNELS_RANK_IDS_H
#define SVETLO_KERNELS_RANK_IDS_H

#include "kernels/image.h"
#include "kernels/params/labels.h"

KERNELS_BEGIN

KERNEL void rank_ids(IN(RankIdsParams) p, Pixel at) {
  Float id = Float(Int(load_bits(p.ids, at, 0)));
  Bool is_pending = id > 0.0f && is_inside(at, 0, 0);
  int last = 0;
  for (int rank = 0; rank < kRanks && any_lane(is_pending); ++rank) {
    Float known = load(p.matte, at, 2 * rank);
    Bool is_here = is_pending && (known == id || known == 0.0f);
    store_if(is_here, p.matte, at, 2 * rank, id);
    add(p.matte, at, 2 * rank + 1, select(is_here, p.weight, 0.0f));
    is_pending = is_pending && !is_here;
    last = rank;
  }
  for (int rank = last; rank > 0; --rank) {
    Bool rises = load(p.matte, at, 2 * rank + 1) > load(p.matte, at, 2 * rank - 1);
    for (int channel = 2 * rank; channel < 2 * rank + 2; ++channel) {
      Float above = load(p.matte, at, channel - 2);
      store_if(rises, p.matte, at, channel - 2, load(p.matte, at, channel));
      store_if(rises, p.matte, at, channel, above);
    }
  }
}

KERNELS_END
#endif
