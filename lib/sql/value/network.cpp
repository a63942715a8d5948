#include "sql/value/network.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>
#include <functional>

#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace ep {
namespace {

constexpr int kV4Bits = 32;
constexpr int kV6Bits = 128;

std::optional<Network> parse_in_own_family(std::string_view text) {
  Network address{.is_v6 = text.find(':') != std::string_view::npos};
  if (address.is_v6) text = text.substr(0, text.find('%'));
  std::array<char, INET6_ADDRSTRLEN> terminated{};
  std::array<unsigned char, kV6Bits / 8> bytes{};
  if (text.size() >= terminated.size() || text.find('\0') != std::string_view::npos) return std::nullopt;
  text.copy(terminated.data(), text.size());
  if (inet_pton(address.is_v6 ? AF_INET6 : AF_INET, terminated.data(), bytes.data()) != 1)
    return std::nullopt;
  for (const unsigned char byte : bytes) address.bits = address.bits << 8 | byte;
  address.prefix = address.is_v6 ? kV6Bits : kV4Bits;
  return address;
}

// Turns a part of ::ffff:0:0/96 into the IPv4 network that it stands for.
Network unmapped(const Network& network) {
  constexpr int kMappedPrefix = kV6Bits - kV4Bits;
  if (network.prefix < kMappedPrefix || network.bits >> kV4Bits != 0xFFFF) return network;
  return {.bits = network.bits << kMappedPrefix, .prefix = network.prefix - kMappedPrefix};
}

}  // namespace

std::optional<Network> Network::parse_address(std::string_view text) {
  const std::optional<Network> address = parse_in_own_family(trim(text));
  return address ? std::optional{unmapped(*address)} : std::nullopt;
}

std::optional<Network> Network::parse_endpoint(std::string_view text) {
  if (const std::optional<Network> address = parse_address(text)) return address;
  text = trim(text);
  const std::size_t colon = text.rfind(':');
  const bool has_port = colon != std::string_view::npos && parse_integer(text.substr(colon + 1));
  const std::string_view host = has_port ? text.substr(0, colon) : text;
  if (host.starts_with('[') && host.ends_with(']')) return parse_address(host.substr(1, host.size() - 2));
  return host.find(':') == std::string_view::npos ? parse_address(host) : std::nullopt;
}

std::optional<Network> Network::parse(std::string_view text) {
  text = trim(text);
  const std::size_t slash = text.find('/');
  if (slash == std::string_view::npos) return parse_address(text);
  const std::optional<Network> address = parse_in_own_family(text.substr(0, slash));
  const std::optional<std::int64_t> length = parse_integer(text.substr(slash + 1));
  if (!address || !length || *length < 0 || *length > address->prefix) return std::nullopt;
  return unmapped(address->shortened(static_cast<int>(*length)));
}

Network Network::shortened(int length) const {
  const int dropped = kV6Bits - length;
  return {length == 0 ? 0 : bits >> dropped << dropped, length, is_v6};
}

bool Network::holds(const Network& address) const {
  return prefix <= address.prefix && address.shortened(prefix) == *this;
}

std::size_t NetworkTable::Hash::operator()(const Network& network) const {
  std::array<char, sizeof network.bits + 1> bytes{static_cast<char>(network.prefix)};
  std::memcpy(&bytes[1], &network.bits, sizeof network.bits);
  return hash_bytes({bytes.data(), bytes.size()});
}

std::optional<std::size_t> NetworkTable::insert(const Network& network, std::size_t number) {
  const auto [entry, is_new] = numbers_.try_emplace(network, number);
  if (!is_new) return entry->second;
  std::vector<int>& prefixes = prefixes_[network.is_v6 ? 1 : 0];
  const auto place = std::ranges::lower_bound(prefixes, network.prefix, std::greater{});
  if (place == prefixes.end() || *place != network.prefix) prefixes.insert(place, network.prefix);
  return std::nullopt;
}

std::optional<std::size_t> NetworkTable::find(const Network& address) const {
  for (const int prefix : prefixes_[address.is_v6 ? 1 : 0]) {
    if (const auto found = numbers_.find(address.shortened(prefix)); found != numbers_.end())
      return found->second;
  }
  return std::nullopt;
}

}  // namespace ep
