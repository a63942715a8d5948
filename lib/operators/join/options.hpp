// What ep-join is asked to do.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "core/engine/keyed_operator.hpp"
#include "operators/types/options.hpp"
#include "operators/window/grid.hpp"

namespace ep::join {

// It serves as an index, also among the classifier's types.
enum Side : std::size_t { kLeft, kRight };
inline constexpr std::array kSides{kLeft, kRight};
constexpr Side other(Side side) { return side == kLeft ? kRight : kLeft; }

enum class Kind { kInner, kLeft, kRight, kFull, kAnti };

struct Options {
  std::array<std::string, 2> names;
  types::Options types;
  Kind kind = Kind::kInner;
  std::optional<std::string> where;
  Needs::Idle idle = Needs::Idle::kAsWatermark;

  // How long a right event may come before a left one, and after it.
  std::optional<Duration> before;
  std::optional<Duration> after;
  std::optional<window::Length> tumble;
  Duration offset{};
  bool latest = false;
  std::optional<std::string> deleted;

  // Whether an event of that side is written if it has no partner.
  bool is_outer(Side side) const {
    if (side == kRight) return kind == Kind::kRight || kind == Kind::kFull;
    return kind == Kind::kLeft || kind == Kind::kFull || kind == Kind::kAnti;
  }
};

}  // namespace ep::join
