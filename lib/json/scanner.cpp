#include "json/scanner.hpp"

namespace ep::json {

const char* Scanner::other_value(const char* at) {
  if (*at == '{') {
    return inner(object(at, [this](std::string_view, const char* start)
                                __attribute__((always_inline)) { return value(start); }));
  }
  if (*at == '[') {
    return inner(
        items(at, ']', [this](const char* start) __attribute__((always_inline)) { return value(start); }));
  }
  const std::string_view rest{at, end_};
  if (rest.starts_with("true") || rest.starts_with("null")) return at + 4;
  return rest.starts_with("false") ? at + 5 : nullptr;
}

const char* Scanner::rest_of_string(const char* stop) {
  for (; *stop == '\\'; stop = next_stop(stop + 2)) {
    last_escape_ = stop;
    switch (stop[1]) {
      case 'u':
        for (int i = 2; i < 6; ++i) {
          if (hex_value(stop[i]) < 0) return nullptr;
        }
        break;
      case '"':
      case '\\':
      case '/':
      case 'b':
      case 'f':
      case 'n':
      case 'r':
      case 't': break;
      default: return nullptr;
    }
  }
  return *stop == '"' ? stop + 1 : nullptr;
}

const char* Scanner::next_stop_beyond_window(const char* at) {
  while (end_ - window_ > simd::kWindow) {
    at = std::max(at, window_ + simd::kWindow);
    load_window(at);
    if (const std::uint64_t ahead = stops_ >> (at - window_); ahead != 0) return at + std::countr_zero(ahead);
  }
  return end_ - 1;
}

}  // namespace ep::json
