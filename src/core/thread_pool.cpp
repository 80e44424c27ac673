#include "core/thread_pool.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <tuple>
#include <vector>

#include "core/cores.h"
#include "core/math.h"
#include "core/stopwatch.h"

namespace svetlo {
namespace {

// The serial steps between a frame's loops are shorter than this, and waking a sleeping thread takes about as long.
constexpr double kSpinMs = 0.2;

struct Loop {
  const std::function<void(size_t)>& body;
  size_t count;
  std::atomic<size_t> next = 0;
  int helpers = 0;  // this and what follows are guarded by the crew's mutex
  std::exception_ptr error = nullptr;
  size_t error_index = 0;
};

thread_local const void* t_crew = nullptr;
thread_local int t_worker_index = 0;

}  // namespace

class ThreadPool::Crew {
 public:
  explicit Crew(int size) {
    for (int index = 1; index < size; ++index) {
      threads_.emplace_back([this, index] {
        t_crew = this;
        t_worker_index = index;
        help_until([this] { return stopping_; });
      });
    }
  }

  ~Crew() {
    change([this] { stopping_ = true; });
    for (std::thread& thread : threads_) thread.join();
  }

  [[nodiscard]] bool lost_in_fork() const { return process_ != getpid(); }

  void run(Loop& loop) {
    change([&] { open_.push_back(&loop); });
    drain(loop);
    {
      const std::lock_guard lock(mutex_);
      std::erase(open_, &loop);
    }
    help_until([&] { return loop.helpers == 0; });
  }

 private:
  template <class Edit>
  void change(Edit edit) {
    {
      const std::lock_guard lock(mutex_);
      edit();
      ++epoch_;
    }
    epoch_.notify_all();
  }

  void drain(Loop& loop) {
    for (size_t index = loop.next++; index < loop.count; index = loop.next++) {
      try {
        loop.body(index);
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (!loop.error || index < loop.error_index) {
          loop.error = std::current_exception();
          loop.error_index = index;
        }
        loop.next = loop.count;
      }
    }
  }

  template <class Done>
  void help_until(Done done) {
    for (;;) {
      std::unique_lock lock(mutex_);
      if (done()) return;
      const auto found = std::ranges::find_if(open_, [](const Loop* loop) { return loop->next < loop->count; });
      if (found == open_.end()) {
        const uint32_t seen = epoch_;
        lock.unlock();
        for (const Stopwatch idle; epoch_ == seen && idle.ms() < kSpinMs;) std::this_thread::yield();
        epoch_.wait(seen);
        continue;
      }
      Loop& loop = **found;
      ++loop.helpers;
      lock.unlock();
      drain(loop);
      change([&] { --loop.helpers; });
    }
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::vector<Loop*> open_;
  bool stopping_ = false;
  std::atomic<uint32_t> epoch_ = 0;
  std::vector<std::thread> threads_;
};

ThreadPool::ThreadPool(int threads) : size_(threads > 0 ? threads : available_cores()) {}

ThreadPool::~ThreadPool() {
  if (crew_ && crew_->lost_in_fork()) std::ignore = crew_.release();
}

void ThreadPool::for_each(size_t count, const std::function<void(size_t)>& body) {
  if (count <= 1 || size_ == 1) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  // A forked child has the crew's memory but not its threads, so it can neither use nor destroy it.
  if (crew_ && crew_->lost_in_fork()) std::ignore = crew_.release();
  if (!crew_) crew_ = std::make_unique<Crew>(size_);

  Loop loop{body, count};
  crew_->run(loop);
  if (loop.error) std::rethrow_exception(loop.error);
}

void ThreadPool::for_ranges(size_t count, size_t grain, const std::function<void(size_t, size_t)>& body) {
  for_each(divide_up(count, grain), [&](size_t run) { body(run * grain, std::min(count, (run + 1) * grain)); });
}

void ThreadPool::run_together(std::initializer_list<std::function<void()>> tasks) {
  for_each(tasks.size(), [&](size_t index) { std::data(tasks)[index](); });
}

int ThreadPool::worker_index() const { return t_crew == crew_.get() ? t_worker_index : 0; }

}  // namespace svetlo
