// Open files of the operating system. Failures are thrown as `std::system_error`.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace svetlo {

/// Passes on a system call's result, unless it is a failure.
template <class T>
T checked(T result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

template <class Call>
size_t uninterrupted(const Call& transfer) {
  for (;;) {
    const ssize_t count = transfer();
    if (count >= 0 || errno != EINTR) return checked(count);
  }
}

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(checked(number)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

  /// Network file systems report a full disk only here.
  void close() { checked(::close(std::exchange(number_, -1))); }

 private:
  int number_;
};

}  // namespace svetlo
