// Arrays of millions of elements, where touching fresh memory costs more than any sum.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/thread_pool.h"
#include "scene/model.h"

namespace svetlo::mesh {

inline constexpr uint32_t kNone = UINT32_MAX;
inline constexpr size_t kGrain = size_t{1} << 15;

/// For those of the pages that have not been touched.
inline void advise_huge_pages(void* first, size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  const size_t lead = -reinterpret_cast<uintptr_t>(first) % kHugePage;
  if (bytes >= lead + kHugePage)
    madvise(static_cast<std::byte*>(first) + lead, (bytes - lead) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

/// `count` zeros, on huge pages, with room to grow a little.
template <class T>
std::vector<T> zeros(size_t count) {
  std::vector<T> values;
  values.reserve(count + count / 8);
  advise_huge_pages(values.data(), values.capacity() * sizeof(T));
  values.resize(count);
  return values;
}

/// Where each piece's `member` starts if they are put end to end, and then the total.
template <class Piece, class Member>
std::vector<size_t> starts_of(const std::vector<Piece>& pieces, Member member) {
  std::vector<size_t> starts{0};
  for (const Piece& piece : pieces) starts.push_back(starts.back() + std::invoke(member, piece).size());
  return starts;
}

/// Takes each piece's `member`, a vector, and puts them end to end.
template <class Piece, class Member>
auto join(std::vector<Piece>& pieces, Member member, ThreadPool& pool) {
  using Values = std::remove_cvref_t<std::invoke_result_t<Member, Piece&>>;
  if (pieces.size() == 1) return std::exchange(std::invoke(member, pieces[0]), {});
  const std::vector<size_t> starts = starts_of(pieces, member);
  Values all = zeros<typename Values::value_type>(starts.back());
  pool.for_each(all.empty() ? 0 : pieces.size(), [&](size_t index) {
    std::ranges::copy(std::exchange(std::invoke(member, pieces[index]), {}), all.data() + starts[index]);
  });
  return all;
}

/// Appends to each attribute of `to` the values that `from` has at `vertices`. The two may be the same.
inline void append_vertices(Primitive& to, const Primitive& from, std::span<const uint32_t> vertices) {
  const auto append = [&](auto& target, const auto& source) {
    if (source.empty()) return;
    const size_t first = target.size();
    target.resize(first + vertices.size());
    for (size_t i = 0; i < vertices.size(); ++i) target[first + i] = source[vertices[i]];
  };
  append(to.positions, from.positions);
  append(to.normals, from.normals);
  append(to.uvs[0], from.uvs[0]);
  append(to.uvs[1], from.uvs[1]);
  append(to.colors, from.colors);
}

}  // namespace svetlo::mesh
