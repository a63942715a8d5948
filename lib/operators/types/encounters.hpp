// Evidence for why events that should go together did not: their keys never met, or they came too far apart.
//
// Some events *open* a key. Others, of a few numbered *kinds*, are expected to come soon after with the same
// key. Each key's events must be noted in order of time. Only a sample of keys is remembered.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/time.hpp"

namespace ep::types {

class Encounters {
 public:
  explicit Encounters(std::size_t kinds) : kinds_(kinds) {}

  // Keys are the bytes of Role::key. For an event that is both, call expected() first.
  void expected(std::size_t kind, std::string_view key, EventTime time);
  void open(std::string_view key, EventTime time);
  // Adds the evidence of another replica, which may be done more than once.
  void absorb(Encounters& other);
  // Frees the sample, once there is nothing left to explain.
  void close();

  bool has_opener() const { return first_opener_.has_value(); }
  std::uint64_t count(std::size_t kind) const { return kinds_[kind].count; }
  // The shortest time from an opener to an event of this kind with its key, or nothing if they never met.
  std::optional<Duration> quickest(std::size_t kind) const { return kinds_[kind].quickest; }

  // For these two, `name` and `opener` are the types as a message shows them.
  // "no shipment came after any order with the same key; is --key right? (the first shipment had ...)"
  std::string describe_unmet(std::size_t kind, std::string_view name, std::string_view opener) const;
  // "the quickest shipment came 30s after order, for key 7". It needs a quickest().
  std::string describe_quickest(std::size_t kind, std::string_view name, std::string_view opener) const;

 private:
  struct Example {
    EventTime time;
    std::string key;
  };

  struct Kind {
    std::uint64_t count = 0;
    std::optional<Example> first;
    std::optional<Duration> quickest;
    std::string quickest_key;
  };

  static void keep_earlier(std::optional<Example>& kept, const std::optional<Example>& other);

  std::vector<Kind> kinds_;
  std::optional<Example> first_opener_;
  tsl::robin_map<std::uint64_t, EventTime> opened_;  // By the hash of the key.
};

}  // namespace ep::types
