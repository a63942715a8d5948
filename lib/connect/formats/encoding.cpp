#include "connect/formats/encoding.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>

#include <array>
#include <string>

#include "core/base/error.hpp"

namespace ep::formats {
namespace {

using namespace std::string_view_literals;

void check(UErrorCode status) {
  if (U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR) {
    throw Failure{fmt::format("cannot convert text to UTF-8: {}", u_errorName(status))};
  }
}

class Transcoder final : public Decoder {
 public:
  explicit Transcoder(std::string_view encoding) : from_(open(std::string{encoding})), to_(open("UTF-8")) {}

  std::size_t decode(std::string_view& in, std::span<char> out) override {
    const char* source = in.empty() ? "" : in.data();
    const char* const source_end = source + in.size();
    char* target = out.data();
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(to_.get(), from_.get(), &target, out.data() + out.size(), &source, source_end,
                   pivot_.data(), &pivot_read_, &pivot_written_, pivot_.data() + pivot_.size(),
                   /*reset=*/0, /*flush=*/0, &status);
    check(status);
    in = {source, source_end};
    return static_cast<std::size_t>(target - out.data());
  }

 private:
  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

  static Converter open(const std::string& encoding) {
    UErrorCode status = U_ZERO_ERROR;
    Converter converter{ucnv_open(encoding.c_str(), &status), ucnv_close};
    check(status);
    return converter;
  }

  Converter from_;
  Converter to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
};

}  // namespace

std::string_view wide_encoding_of(std::string_view head) {
  if (head.starts_with("\xff\xfe\0\0"sv)) return "UTF-32LE";
  if (head.starts_with("\0\0\xfe\xff"sv)) return "UTF-32BE";
  // Without a byte order mark, only the start of JSON is telling.
  const auto opens = [&](std::size_t at) { return head[at] == '{' || head[at] == '['; };
  if (head.starts_with("\xff\xfe") || (head.size() > 1 && opens(0) && head[1] == '\0')) return "UTF-16LE";
  if (head.starts_with("\xfe\xff") || (head.size() > 1 && head[0] == '\0' && opens(1))) return "UTF-16BE";
  return {};
}

std::unique_ptr<Decoder> make_transcoder(std::string_view encoding) {
  return std::make_unique<Transcoder>(encoding);
}

}  // namespace ep::formats
