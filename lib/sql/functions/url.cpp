// Functions on URLs, which follow java.net.URL, URLEncoder and URLDecoder.
#include <array>

#include "core/base/text.hpp"
#include "sql/functions/families.hpp"
#include "sql/functions/text_support.hpp"
#include "sql/functions/unicode.hpp"

namespace ep::functions {
namespace {

using Part = std::optional<std::string_view>;

// Cuts `text` at the first `mark`, and returns what came after that.
Part cut_after(std::string_view& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view after = text.substr(at + 1);
  text = text.substr(0, at);
  return after;
}

struct Url {
  Part protocol, authority, user_info, host, file, path, query, reference;

  // Java knows only the protocols that it can open.
  bool read(std::string_view text) {
    constexpr std::array<std::string_view, 5> kProtocols{"http", "https", "ftp", "file", "mailto"};
    std::string_view scheme = trim(text);
    Part rest = cut_after(scheme, ':');
    for (const std::string_view known : kProtocols) {
      if (equals_ignoring_case(scheme, known)) protocol = known;
    }
    if (!rest || !protocol) return false;

    reference = cut_after(*rest, '#');
    host = "";
    if (rest->starts_with("//")) {
      authority = rest->substr(2, rest->find_first_of("/?", 2) - 2);
      rest->remove_prefix(2 + authority->size());
      if (!read_authority(*authority)) return false;
    }
    file = rest;
    query = cut_after(*rest, '?');
    path = rest;
    return true;
  }

  bool read_authority(std::string_view text) {
    std::string_view user = text;
    if (const Part after = cut_after(user, '@')) {
      if (after->find('@') != std::string_view::npos) return true;
      user_info = user;
      text = *after;
    }
    const std::size_t bracket = text.starts_with('[') ? text.find(']') : 0;
    if (bracket == std::string_view::npos) return false;
    host = text.substr(0, text.find(':', bracket));
    const std::string_view port = text.substr(std::min(text.size(), host->size() + 1));
    return std::all_of(port.begin(), port.end(), is_digit);
  }

  Part part(std::string_view name) const {
    const std::array<std::pair<std::string_view, Part>, 8> parts{{{"HOST", host},
                                                                  {"PATH", path},
                                                                  {"QUERY", query},
                                                                  {"REF", reference},
                                                                  {"PROTOCOL", protocol},
                                                                  {"FILE", file},
                                                                  {"AUTHORITY", authority},
                                                                  {"USERINFO", user_info}}};
    for (const auto& [known, text] : parts) {
      if (known == name) return text;
    }
    return std::nullopt;
  }

  Part parameter(std::string_view key) const {
    for (Part rest = query; rest;) {
      std::string_view pair = *rest;
      rest = cut_after(pair, '&');
      if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) {
        return pair.substr(key.size() + 1);
      }
    }
    return std::nullopt;
  }
};

Value parse_url(Arguments args) {
  Url url;
  if (!url.read(args.string(0)) || (args.has(2) && args.string(1) != "QUERY")) return {};
  const Part part = args.has(2) ? url.parameter(args.string(2)) : url.part(args.string(1));
  return part ? Value::string(*part) : Value{};
}

Value url_encode(Arguments args) {
  Buffer& out = args.scratch();
  for (const char c : args.string(0)) {
    if (is_letter(c) || is_digit(c) || c == '-' || c == '_' || c == '.' || c == '*') {
      out.push_back(c);
    } else if (c == ' ') {
      out.push_back('+');
    } else {
      out.push_back('%');
      append_hex(out, {&c, 1});
    }
  }
  return args.keep(out.view());
}

Value url_decode(Arguments args) {
  const std::string_view text = args.string(0);
  Buffer& out = args.scratch();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      out.push_back(text[i] == '+' ? ' ' : text[i]);
      continue;
    }
    if (i + 2 >= text.size() || hex_value(text[i + 1]) < 0 || hex_value(text[i + 2]) < 0) return {};
    out.push_back(static_cast<char>((hex_value(text[i + 1]) * 16) + hex_value(text[i + 2])));
    i += 2;
  }
  return args.keep(unicode::repair(out.view(), args.arena()));
}

}  // namespace

void add_url(Registry& registry) {
  registry.add({
      .name = "PARSE_URL",
      .parameters = {{"url", Type::kString}, {"part", Type::kString}, {"key", Type::kString, kOptional}},
      .returns = Type::kString,
      .summary =
          "The 'HOST', 'PATH', 'QUERY', 'REF', 'PROTOCOL', 'FILE', 'AUTHORITY' or 'USERINFO' of an http, "
          "https, ftp, file or mailto URL, or one key's value in its 'QUERY'. NULL if there is none.",
      .examples = {{"PARSE_URL('https://example.com:8443/a?q=1', 'HOST')", R"("example.com")"},
                   {"PARSE_URL('https://example.com/a?q=1&page=2', 'QUERY', 'page')", R"("2")"}},
      .body = parse_url,
  });
  registry.add({
      .name = "URL_ENCODE",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "Encodes text as an HTML form does.",
      .examples = {{"URL_ENCODE('café noir')", R"("caf%C3%A9+noir")"}},
      .body = url_encode,
  });
  registry.add({
      .name = "URL_DECODE",
      .parameters = {{"text", Type::kString}},
      .returns = Type::kString,
      .summary = "Undoes URL_ENCODE. NULL for a malformed escape.",
      .examples = {{"URL_DECODE('caf%C3%A9+noir')", R"("café noir")"}, {"URL_DECODE('50%')", "null"}},
      .body = url_decode,
  });
}

}  // namespace ep::functions
