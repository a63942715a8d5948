#include "connect/formats/encoding.hpp"

#include <fmt/format.h>
#include <unicode/ucnv.h>

#include <array>
#include <string>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::formats {
namespace {

void check(UErrorCode status) {
  if (U_FAILURE(status) && status != U_BUFFER_OVERFLOW_ERROR) {
    throw Failure{fmt::format("cannot convert text to UTF-8: {}", u_errorName(status))};
  }
}

class Transcoder final : public Decoder {
 public:
  explicit Transcoder(const std::string& encoding) : from_(open(encoding)), to_(open("UTF-8")) {}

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
    if (!converter) {
      throw UsageError{fmt::format(
          "--encoding: \"{}\" is unknown; try a name such as windows-1252 or Shift_JIS", excerpt(encoding))};
    }
    return converter;
  }

  Converter from_;
  Converter to_;
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
};

}  // namespace

std::string_view marked_encoding(std::string_view head) {
  constexpr std::size_t kLongestMark = 4;
  head = head.substr(0, kLongestMark);
  UErrorCode status = U_ZERO_ERROR;
  const char* name =
      ucnv_detectUnicodeSignature(head.data(), static_cast<int>(head.size()), nullptr, &status);
  return name != nullptr ? name : "";
}

std::unique_ptr<Decoder> make_transcoder(const std::string& encoding) {
  return std::make_unique<Transcoder>(encoding);
}

}  // namespace ep::formats
