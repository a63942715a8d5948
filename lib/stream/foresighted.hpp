// An operator that looks up one property of each event in a state too large for the cache. It is shown that
// property some events ahead, so that it can prefetch.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "json/projection.hpp"

namespace ep {

class Foresighted {
 public:
  virtual ~Foresighted() = default;

  // In the operator's projection. Nothing if the key is computed.
  virtual std::optional<json::Slot> key_slot() const = 0;
  // Whether the state is now so large that looking ahead pays.
  virtual bool wants_foresight() const = 0;
  // Raw values, not validated, of events that may never come. Must not change any result.
  virtual void foresee(std::span<const std::string_view> keys) = 0;
};

}  // namespace ep
