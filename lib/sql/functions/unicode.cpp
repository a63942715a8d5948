#include "sql/functions/unicode.hpp"

#include <fmt/format.h>
#include <unicode/ucasemap.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <string>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/base/utf8.hpp"

namespace ep::functions::unicode {
namespace {

// Runs one of ICU's transformations, which tell how much room they need if they are given too little.
template <typename Transform>
std::string_view transformed(std::string_view text, Arena& arena, Transform transform) {
  if (text.empty()) return text;
  for (std::size_t room = text.size();;) {
    char* out = arena.allocate(room);
    UErrorCode status = U_ZERO_ERROR;
    room = static_cast<std::size_t>(transform(out, static_cast<std::int32_t>(room), text.data(),
                                              static_cast<std::int32_t>(text.size()), &status));
    if (U_SUCCESS(status)) return {out, room};
    if (status != U_BUFFER_OVERFLOW_ERROR) throw RecordError{u_errorName(status)};
  }
}

const UCaseMap* root_case_map() {
  UErrorCode status = U_ZERO_ERROR;
  static const UCaseMap* const kRoot = ucasemap_open("", 0, &status);
  return kRoot;
}

template <auto Map>
std::string_view map_case(std::string_view text, Arena& arena) {
  return transformed(text, arena, [](auto... arguments) { return Map(root_case_map(), arguments...); });
}

// ASCII and the accented letters of Latin-1 change case by one bit of their last byte. `first` is the first
// letter that changes, 'a' or 'A'. Gives up on any other character.
bool flip_latin_case(std::string_view text, char* out, unsigned first) {
  constexpr unsigned kCaseBit = 0x20;
  constexpr unsigned char kLatinLead = 0xC3;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned byte = static_cast<unsigned char>(text[i]);
    if (byte < 0x80) {
      out[i] = static_cast<char>(byte - first < 26 ? byte ^ kCaseBit : byte);
      continue;
    }
    if (byte != kLatinLead || i + 1 == text.size()) return false;
    out[i++] = static_cast<char>(byte);
    byte = static_cast<unsigned char>(text[i]);
    const unsigned column = byte & 0x1F;
    if (column == 0x17 || column == 0x1F) return false;  // × ÷ ß ÿ
    out[i] = static_cast<char>((byte & kCaseBit) == (first & kCaseBit) ? byte ^ kCaseBit : byte);
  }
  return true;
}

}  // namespace

std::string_view to_upper(std::string_view text, Arena& arena) {
  char* out = arena.allocate(text.size());
  if (flip_latin_case(text, out, 'a')) return {out, text.size()};
  return map_case<ucasemap_utf8ToUpper>(text, arena);
}

std::string_view to_lower(std::string_view text, Arena& arena) {
  char* out = arena.allocate(text.size());
  if (flip_latin_case(text, out, 'A')) return {out, text.size()};
  return map_case<ucasemap_utf8ToLower>(text, arena);
}

void append_folded(Buffer& out, std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    if ((text[at] & 0x80) == 0) {
      out.push_back(ep::to_lower(text[at++]));
    } else {
      const auto code_point = static_cast<UChar32>(utf8::next(text, at));
      utf8::append(out, static_cast<char32_t>(u_foldCase(code_point, U_FOLD_CASE_DEFAULT)));
    }
  }
}

bool is_letter(char32_t code_point) { return u_isalpha(static_cast<UChar32>(code_point)) != 0; }

bool is_digit(char32_t code_point) { return u_isdigit(static_cast<UChar32>(code_point)) != 0; }

std::string_view repair(std::string_view bytes, Arena& arena) {
  return utf8::is_valid(bytes) ? bytes : Charset::named("UTF-8").decode(bytes, arena);
}

Charset::Charset(UConverter* converter) : converter_(converter, ucnv_close) {}

Charset Charset::named(std::string_view name) {
  // ICU takes an empty name for the locale's character set, and some others for files or options.
  const bool is_plain = !name.empty() && std::all_of(name.begin(), name.end(), [](char c) {
    return ep::is_letter(c) || ep::is_digit(c) || c == '-' || c == '_';
  });
  // Version 2 is Java's: big-endian, after a byte order mark.
  const std::string icu_name{equals_ignoring_case(name, "UTF-16") ? "UTF-16,version=2" : name};
  UErrorCode status = U_ZERO_ERROR;
  Charset charset{is_plain ? ucnv_open(icu_name.c_str(), &status) : nullptr};
  if (!charset.converter_) {
    throw RecordError{
        fmt::format("unknown character set '{}'; try UTF-8, UTF-16 or ISO-8859-1", excerpt(name))};
  }
  ucnv_setSubstString(charset.converter_.get(), u"?", 1, &status);
  return charset;
}

std::string_view Charset::encode(std::string_view text, Arena& arena) {
  return transformed(text, arena, [&](auto... arguments) {
    return ucnv_fromAlgorithmic(converter_.get(), UCNV_UTF8, arguments...);
  });
}

std::string_view Charset::decode(std::string_view bytes, Arena& arena) {
  return transformed(bytes, arena, [&](auto... arguments) {
    return ucnv_toAlgorithmic(UCNV_UTF8, converter_.get(), arguments...);
  });
}

}  // namespace ep::functions::unicode
