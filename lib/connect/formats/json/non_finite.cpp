#include "connect/formats/json/non_finite.hpp"

#include "core/base/text.hpp"

namespace ep::formats {

bool quote_non_finite_numbers(std::string_view text, Buffer& out) {
  out.clear();
  std::size_t copied = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') in_string = !in_string;
    if (in_string) {
      if (text[at] == '\\') ++at;
      continue;
    }
    for (const std::string_view word : {"NaN", "Infinity", "-Infinity"}) {
      if (!text.substr(at).starts_with(word) || trim(text.substr(at + word.size())).starts_with(':'))
        continue;
      for (const std::string_view part : {text.substr(copied, at - copied), {"\""}, word, {"\""}})
        out.append(part);
      copied = at + word.size();
      at = copied - 1;
      break;
    }
  }
  if (copied > 0) out.append(text.substr(copied));
  return copied > 0;
}

}  // namespace ep::formats
