#include "core/base/size.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/base/error.hpp"
#include "core/base/quantity.hpp"
#include "core/base/text.hpp"

namespace ep {
namespace {

constexpr std::string_view kPrefixes = "KMGT";

std::optional<Int128> bytes_in(std::string_view spelling) {
  const std::string unit = to_upper(spelling);
  if (unit.empty() || unit == "B") return 1;
  const std::size_t power = kPrefixes.find(unit.front());
  const std::string_view rest = std::string_view{unit}.substr(1);
  if (power == std::string_view::npos || !(rest.empty() || rest == "B" || rest == "IB")) return std::nullopt;
  return Int128{kKiB} << (10 * power);
}

}  // namespace

std::uint64_t parse_size(std::string_view text) {
  std::string_view rest = trim(text);
  const std::optional<Quantity> size = take_quantity(rest);
  const std::optional<Int128> unit = size && rest.empty() ? bytes_in(size->unit) : std::nullopt;
  if (!unit || size->times(*unit) < 1 || size->times(*unit) > std::numeric_limits<std::int64_t>::max()) {
    throw UsageError{fmt::format("not a size such as 512KiB, 64MiB or 2GiB: '{}'", excerpt(text))};
  }
  return static_cast<std::uint64_t>(size->times(*unit));
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  double amount = static_cast<double>(bytes) / kKiB;
  std::size_t power = 0;
  for (; amount >= kKiB && power + 1 < kPrefixes.size(); ++power) amount /= kKiB;
  std::string number = fmt::format("{:.1f}", amount);
  if (number.ends_with(".0")) number.resize(number.size() - 2);
  return fmt::format("{} {}iB", number, kPrefixes[power]);
}

}  // namespace ep
