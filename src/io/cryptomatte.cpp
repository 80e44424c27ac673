#include "io/cryptomatte.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_set>

#include "core/fail.h"
#include "io/json_string.h"

namespace svetlo {
namespace {

/// As a float's bits, it is never infinite, not a number or denormal, which programs would not carry unchanged.
uint32_t id_of(std::string_view name) {
  const uint32_t hash = murmur_hash3(name);
  const uint32_t exponent = (hash >> 23) & 0xFF;
  return exponent == 0 || exponent == 0xFF ? hash ^ (1U << 23) : hash;
}

}  // namespace

uint32_t murmur_hash3(std::string_view bytes) {
  uint32_t hash = 0;
  for (size_t start = 0; start < bytes.size(); start += 4) {
    const size_t count = std::min<size_t>(bytes.size() - start, 4);
    uint32_t word = 0;
    std::memcpy(&word, &bytes[start], count);
    hash ^= std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (count == 4) hash = std::rotl(hash, 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

Cryptomatte::Cryptomatte(Aov aov, const IdNames& names)
    : layer_(aov == Aov::kInstanceMatte ? "CryptoObject" : "CryptoMaterial") {
  const bool is_of_instances = aov == Aov::kInstanceMatte;
  std::unordered_set<uint32_t> taken;
  for (std::string name : is_of_instances ? names.instances : names.materials) {
    const size_t number = hashes_.size();
    if (name.empty()) name = fmt::format("{}.{}", is_of_instances ? "instance" : "material", number);
    while (!taken.insert(id_of(name)).second) name += fmt::format(".{}", number);
    const uint32_t id = id_of(name);
    hashes_.push_back(std::bit_cast<float>(id));
    manifest_ += fmt::format(R"({}{}:"{:08x}")", number > 1 ? "," : "", json_string(name), id);
  }
}

std::map<std::string, std::string> Cryptomatte::attributes() const {
  const std::string prefix = fmt::format("cryptomatte/{:07x}/", id_of(layer_) >> 4);
  return {{prefix + "name", std::string(layer_)},
          {prefix + "hash", "MurmurHash3_32"},
          {prefix + "conversion", "uint32_to_float32"},
          {prefix + "manifest", fmt::format("{{{}}}", manifest_)}};
}

std::vector<std::string> Cryptomatte::channel_names() const {
  std::vector<std::string> names(size_t{2} * kMatteRanks);
  for (size_t channel = 0; channel < names.size(); ++channel)
    names[channel] = fmt::format("{}{:02}.{}", layer_, channel / 4, "RGBA"[channel % 4]);
  return names;
}

}  // namespace svetlo
