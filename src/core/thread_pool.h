#pragma once

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memory>

namespace svetlo {

/// Runs loops on a fixed set of threads, the caller's among them. Loops may nest, and the pool survives `fork`.
/// One outside thread uses a pool at a time.
class ThreadPool {
 public:
  /// 0 threads means `available_cores()`. No thread starts before the first loop.
  explicit ThreadPool(int threads = 0);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  [[nodiscard]] int size() const { return size_; }

  /// Calls `body(index)` for each index below `count`, starting them in order. Rethrows the exception of the lowest
  /// index that threw, so that errors do not depend on timing.
  void for_each(size_t count, const std::function<void(size_t)>& body);

  /// Calls `body(begin, end)` on runs of `grain` indices.
  void for_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body);

  void run_together(std::initializer_list<std::function<void()>> tasks);

  /// The calling thread's number in this pool, below `size()`.
  [[nodiscard]] int worker_index() const;

 private:
  class Crew;
  int size_;
  std::unique_ptr<Crew> crew_;
};

}  // namespace svetlo
