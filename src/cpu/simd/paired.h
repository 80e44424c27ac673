// Highway's operations on two registers at a time.
//
// A shading kernel is one long chain of dependent instructions, longer than a processor can look ahead, so on one
// register it leaves most of the vector units idle. Two independent chains side by side fill them, and share the
// kernel's branches and address arithmetic.
#pragma once

#include <concepts>

#include "cpu/simd/target.h"

SIMD_BEGIN
// NOLINTBEGIN(readability-identifier-naming): the names are Highway's
namespace paired_ops {

namespace one = hwy::HWY_NAMESPACE;

template <class Register>
struct Two {
  Register low, high;
};

template <class Lane>
struct ScalableTag {
  using T = Lane;
  using One = one::ScalableTag<Lane>;
};

template <class Lane, class /*Tag*/>
using Repartition = ScalableTag<Lane>;
template <class Tag>
using Vec = Two<one::Vec<typename Tag::One>>;
template <class Tag>
using Mask = Two<one::Mask<typename Tag::One>>;
template <class Tag>
using TFromD = typename Tag::T;

template <class Lane>
constexpr size_t MaxLanes(ScalableTag<Lane>) {
  return 2 * one::MaxLanes(one::ScalableTag<Lane>());
}

template <bool High, class Register>
SIMD_INLINE Register half_of(Two<Register> two) {
  return High ? two.high : two.low;
}
template <bool High, class Lane>
SIMD_INLINE one::ScalableTag<Lane> half_of(ScalableTag<Lane>) {
  return {};
}
template <bool High, std::regular Scalar>
SIMD_INLINE Scalar half_of(Scalar scalar) {
  return scalar;
}

// clang-format off
#define SVETLO_PAIR(op)                                                                    \
  template <class... Arguments>                                                            \
  SIMD_INLINE auto op(Arguments... arguments) {                                            \
    return Two<decltype(one::op(half_of<false>(arguments)...))>{                           \
        one::op(half_of<false>(arguments)...), one::op(half_of<true>(arguments)...)};      \
  }
SVETLO_PAIR(Set) SVETLO_PAIR(BitCast) SVETLO_PAIR(ConvertTo) SVETLO_PAIR(RebindMask) SVETLO_PAIR(IfThenElse)
SVETLO_PAIR(Add) SVETLO_PAIR(Sub) SVETLO_PAIR(Mul) SVETLO_PAIR(Div) SVETLO_PAIR(MulAdd) SVETLO_PAIR(NegMulAdd)
SVETLO_PAIR(Neg) SVETLO_PAIR(Abs) SVETLO_PAIR(Min) SVETLO_PAIR(Max) SVETLO_PAIR(Floor) SVETLO_PAIR(Sqrt)
SVETLO_PAIR(CopySign) SVETLO_PAIR(And) SVETLO_PAIR(Or) SVETLO_PAIR(Xor) SVETLO_PAIR(Not)
SVETLO_PAIR(Eq) SVETLO_PAIR(Ne) SVETLO_PAIR(Lt) SVETLO_PAIR(Le) SVETLO_PAIR(Gt) SVETLO_PAIR(Ge)
SVETLO_PAIR(ShiftLeftSame) SVETLO_PAIR(ShiftRightSame) SVETLO_PAIR(Shr)
SVETLO_PAIR(ApproximateReciprocalSqrt) SVETLO_PAIR(InterleaveLower) SVETLO_PAIR(InterleaveUpper)
SVETLO_PAIR(OddEvenBlocks) SVETLO_PAIR(SwapAdjacentBlocks)
SVETLO_PAIR(GatherIndex) SVETLO_PAIR(IndicesFromVec) SVETLO_PAIR(TableLookupLanes)
#undef SVETLO_PAIR
    // clang-format on

    template <class Tag>
    SIMD_INLINE Vec<Tag> Iota(Tag tag, TFromD<Tag> first) {
  return {one::Iota(half_of<false>(tag), first), one::Iota(half_of<true>(tag), first + MaxLanes(tag) / 2)};
}

template <class Tag>
SIMD_INLINE Vec<Tag> LoadU(Tag tag, const TFromD<Tag>* from) {
  return {one::LoadU(half_of<false>(tag), from), one::LoadU(half_of<true>(tag), from + MaxLanes(tag) / 2)};
}

template <class Tag>
SIMD_INLINE void StoreU(Vec<Tag> value, Tag tag, TFromD<Tag>* to) {
  one::StoreU(value.low, half_of<false>(tag), to);
  one::StoreU(value.high, half_of<true>(tag), to + MaxLanes(tag) / 2);
}

template <class Tag>
SIMD_INLINE bool AllFalse(Tag tag, Mask<Tag> mask) {
  return one::AllFalse(half_of<false>(tag), one::Or(mask.low, mask.high));
}

template <class Tag>
SIMD_INLINE bool AllTrue(Tag tag, Mask<Tag> mask) {
  return one::AllTrue(half_of<false>(tag), one::And(mask.low, mask.high));
}

template <class Register>
SIMD_INLINE auto GetLane(Two<Register> value) {
  return one::GetLane(value.low);
}

}  // namespace paired_ops
// NOLINTEND(readability-identifier-naming)
SIMD_END
