// The first line is a pattern, as a regular expression and for LIKE and SIMILAR TO. The rest is a text.
#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "core/base/error.hpp"
#include "core/base/utf8.hpp"
#include "fuzz/input.hpp"
#include "sql/functions/like.hpp"

namespace {

template <typename Work>
void attempt(Work work) {
  try {
    work();
  } catch (const ep::RecordError&) {
    // A bad pattern is ignored.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ep::functions;
  std::string_view text = ep::fuzz::as_text(data, size);
  if (!ep::utf8::is_valid(text)) return 0;
  const std::string_view pattern = ep::fuzz::take_line(text);

  attempt([&] { LikePattern{pattern, std::nullopt, LikePattern::Case::kExact}.matches(text); });
  attempt([&] { compile_similar(pattern, "!").matches_whole(text); });
  attempt([&] {
    JavaRegex regex = JavaRegex::compile(pattern);
    std::size_t end = 0;
    for (JavaRegex::Matches matches{regex, text, regex.group_count()}; matches.next(); end = matches.end()) {
      if (matches.begin() < end || matches.end() < matches.begin() || matches.end() > text.size()) {
        std::abort();
      }
    }
  });
  return 0;
}
