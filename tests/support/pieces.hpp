// Bytes in memory, which come a few at a time.
#pragma once

#include <algorithm>

#include "connect/formats/byte_source.hpp"

namespace ep::test {

class Pieces final : public formats::ByteSource {
 public:
  Pieces(std::string_view bytes, std::size_t piece) : rest_(bytes), piece_(piece) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    const std::size_t size = rest_.copy(into.data(), std::min(into.size(), piece_));
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
  std::size_t piece_;
};

}  // namespace ep::test
