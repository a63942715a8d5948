// The common and combined logs of Apache and nginx.
//
//   192.0.2.1 - ann [02/Mar/2026:10:00:07 +0000] "GET /a HTTP/1.1" 200 512 "https://example.org/" "curl/8"
#include <array>
#include <cstring>

#include "connect/formats/logs/cursor.hpp"
#include "connect/formats/registry.hpp"
#include "core/base/error.hpp"

namespace ep::formats {
namespace {

using namespace std::string_view_literals;

struct AccessLine {
  std::string_view site, client, user, time, request, status, bytes, referrer, agent, extra;
};

// Takes what precedes the time. A client chooses its user name, which may have brackets but no bare quote.
std::string_view take_until_time(LineCursor& in) {
  const std::string_view before = in.take(in.rest().rfind('[', in.rest().find("] \"")));
  in.take(1);
  return before;
}

// Takes `[time]` and what precedes it. The user's name may have spaces.
bool take_access_prefix(LineCursor& in, AccessLine& line) {
  LineCursor who{take_until_time(in)};
  line.client = who.take_until(' ');
  // Behind a proxy, the client may be the list of an X-Forwarded-For header.
  while (line.client.ends_with(',') && !who.rest().empty()) {
    line.client = {line.client.begin(), who.take_until(' ').end()};
  }
  const std::string_view identity = who.take_until(' ');
  // Debian's vhost_combined starts with the site.
  if (identity != "-" && who.rest().size() > 2 && who.accept("- ")) {
    line.site = std::exchange(line.client, identity);
  }
  line.user = trim(who.rest());
  line.time = in.take_until(']');
  return !line.client.empty() && !line.user.empty() && !line.time.empty();
}

// A line may be cut short in its last field.
std::string_view take_access_header(LineCursor& in) {
  if (!in.accept("\"")) return {};
  const std::optional<std::string_view> whole = in.take_quoted();
  in.accept(" ");
  return whole ? *whole : in.take(std::string_view::npos);
}

bool parse_access(std::string_view text, AccessLine& line) {
  LineCursor in{text};
  if (!take_access_prefix(in, line) || !in.accept(" \"")) return false;
  const std::optional<std::string_view> request = in.take_quoted();
  if (!request || !in.accept(" ")) return false;
  line.request = *request;
  line.status = in.take_until(' ');
  line.bytes = in.take_until(' ');
  line.referrer = take_access_header(in);
  line.agent = take_access_header(in);
  line.extra = trim(in.rest());
  return (line.status == "-" || (line.status.size() == 3 && starts_like(line.status, "999"))) &&
         (line.bytes == "-" || is_json_number(line.bytes));
}

using Rfc3339Text = std::array<char, sizeof "2026-03-02T10:00:07+01:00" - 1>;

// Turns 02/Mar/2026:10:00:07 +0100 into 2026-03-02T10:00:07+01:00, which expressions can read. Any other
// spelling is returned as it is.
std::string_view respell_access_time(std::string_view time, Rfc3339Text& text) {
  constexpr std::string_view kMonths = "Jan01Feb02Mar03Apr04May05Jun06Jul07Aug08Sep09Oct10Nov11Dec12";
  if (time.size() != text.size() + 1 || time[2] != '/' || time[6] != '/' || time[20] != ' ') return time;
  for (std::size_t month = 0; month < kMonths.size(); month += 5) {
    if (std::memcmp(&kMonths[month], &time[3], 3) != 0) continue;
    char* to = text.data();
    const auto write = [&to](auto... parts) { ((to += parts.copy(to, parts.size())), ...); };
    write(time.substr(7, 4), "-"sv, kMonths.substr(month + 3, 2), "-"sv, time.substr(0, 2), "T"sv,
          time.substr(12, 8), time.substr(21, 3), ":"sv, time.substr(24, 2));
    return {text.data(), text.size()};
  }
  return time;
}

class AccessConverter final : public Converter {
 public:
  explicit AccessConverter(const ReadOptions& /*options*/)
      : Converter({.format = kAccess.name, .is_timed = true}) {}

  [[gnu::flatten]] Result convert(std::string_view record, ObjectWriter& out) const override {
    AccessLine line;
    if (!parse_access(record, line)) throw RecordError{"the line is not of a common or combined access log"};
    // Without backslashes, no field in quotes can hold a quote.
    const bool is_plain = is_plain_ascii(record) &&
                          record.find('"') > static_cast<std::size_t>(line.time.end() - record.begin());
    const auto add = [&](std::string_view key, std::string_view field) {
      field = unless_dash(field);
      if (field.empty()) return out.add_json(key, "null");
      is_plain ? out.add_plain_string(key, field) : out.add_string(key, out.unescaped(field, "\"\\nrt"));
    };
    const Request request = split_request(line.request);
    out.begin();
    add(R"(,"client":)", line.client);
    add(R"(,"user":)", line.user == R"("")" ? "" : line.user);
    Rfc3339Text time;
    add(R"(,"time":)", respell_access_time(line.time, time));
    add(R"(,"method":)", request.method);
    add(R"(,"path":)", request.path);
    add(R"(,"protocol":)", request.protocol);
    // nginx logs 000 if the client left before there was a status.
    out.add_cell(R"(,"status":)", line.status == "000" ? "0" : unless_dash(line.status));
    out.add_cell(R"(,"bytes":)", unless_dash(line.bytes));
    add(R"(,"referrer":)", line.referrer);
    add(R"(,"agent":)", line.agent);
    if (!line.site.empty()) add(R"(,"site":)", line.site);
    if (!line.extra.empty()) out.add_string(R"(,"extra":)", line.extra);
    return {out.finish(), line.time};
  }

  [[gnu::flatten]] std::string_view peek_time(std::string_view record) const override {
    LineCursor in{record};
    take_until_time(in);
    return in.take_until(']');
  }

 private:
  struct Request {
    std::string_view method, path, protocol;
  };

  // What a client sent need not be HTTP. All of it is then the path.
  static Request split_request(std::string_view text) {
    const auto method_size = static_cast<std::size_t>(
        std::ranges::find_if_not(text, [](char c) { return is_letter(c) || c == '-' || c == '_'; }) -
        text.begin());
    if (method_size == 0 || !text.substr(method_size).starts_with(' ')) return {.path = text};
    const std::string_view method = text.substr(0, method_size);
    const std::string_view rest = text.substr(method_size + 1);
    const std::size_t space = rest.rfind(' ');
    if (space == std::string_view::npos || !starts_like(rest.substr(space), " AAAA/9")) return {method, rest};
    return {method, rest.substr(0, space), rest.substr(space + 1)};
  }
};

bool is_typical_of_access(std::string_view text) {
  AccessLine line;
  // Behind another log's prefix, such as syslog's, the words of that would pass for a user's name.
  return parse_access(text, line) && starts_like(line.time, "99/AAA/9999:99:99:99") &&
         std::ranges::count(line.user, ' ') < 2;
}

}  // namespace

constinit const Format kAccess{
    .name = "access", .make_converter = converter_of<AccessConverter>, .is_typical = is_typical_of_access};

}  // namespace ep::formats
