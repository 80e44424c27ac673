// Mattes as compositors read them (Friedman and Jones, "Fully automatic ID mattes with support for motion blur and
// transparency", 2015).
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/fail.h"
#include "svetlo/frame.h"

namespace svetlo {

/// Appleby's MurmurHash3, of 32 bits and with a seed of 0.
uint32_t murmur_hash3(std::string_view bytes);

class Cryptomatte {
 public:
  /// `aov` is one of the two mattes. A name that is empty, or whose hash is taken, gains its id.
  Cryptomatte(Aov aov, const IdNames& names);

  /// For the OpenEXR header.
  [[nodiscard]] std::map<std::string, std::string> attributes() const;
  /// In the order of a matte's own.
  [[nodiscard]] std::vector<std::string> channel_names() const;
  /// What stands in the file for an id of the matte. It is a normal number, or 0 for none.
  [[nodiscard]] float hash_of(float id) const {
    const auto count = static_cast<float>(std::ssize(hashes_));
    if (!(id >= 0 && id < count)) fail(ErrorKind::kUsage, "id {} of a matte has no name", float{id});
    return hashes_[static_cast<ptrdiff_t>(id)];
  }

 private:
  std::string_view layer_;
  std::vector<float> hashes_{0};  // by id
  std::string manifest_;
};

}  // namespace svetlo
