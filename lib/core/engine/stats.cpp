#include "core/engine/stats.hpp"

#include "core/json/text.hpp"

namespace ep {

void Stats::add(std::string_view name, std::uint64_t count) { add_raw(name, std::to_string(count)); }

void Stats::add_raw(std::string_view name, std::string_view json) {
  json::append_key(text_, name);
  text_.append(json);
}

}  // namespace ep
