// The counters that --stats prints, as one JSON object.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/base/buffer.hpp"

namespace ep {

class Stats {
 public:
  Stats() { text_.push_back('{'); }

  void add(std::string_view name, std::uint64_t count);
  void add_raw(std::string_view name, std::string_view json);

  std::string json() const { return text_.str() + '}'; }

 private:
  Buffer text_;
};

}  // namespace ep
