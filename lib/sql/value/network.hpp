// IPv4 and IPv6 addresses and networks, and a table that finds the network that holds an address.
#pragma once

#include <tsl/robin_map.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace ep {

// An address is a network whose prefix covers all its bits. No IPv6 network holds an IPv4 address, but
// ::ffff:192.0.2.1, which a dual-stack server logs, is read as the IPv4 address that it stands for.
struct Network {
  unsigned __int128 bits = 0;  // The first bit of an address is the highest. Those after the prefix are zero.
  int prefix = 0;
  bool is_v6 = false;

  // Reads "192.0.2.1", "2001:db8::7" or "fe80::1%eth0".
  static std::optional<Network> parse_address(std::string_view text);
  // Also reads "192.0.2.1:443" and "[2001:db8::7]:443".
  static std::optional<Network> parse_endpoint(std::string_view text);
  // Reads "192.0.2.0/24", "2001:db8::/32" or an address. Bits after the prefix are ignored.
  static std::optional<Network> parse(std::string_view text);

  // The network of the first `length` bits, which are at most `prefix`.
  Network shortened(int length) const;
  bool holds(const Network& address) const;
  bool operator==(const Network&) const = default;
};

// Maps networks to numbers, such as the index of a row. A look-up is one hash probe for each prefix length in
// use.
class NetworkTable {
 public:
  // If the table has the network already, it stays as it is, and the earlier number is returned.
  std::optional<std::size_t> insert(const Network& network, std::size_t number);
  // The number of the network with the longest prefix that holds `address`.
  std::optional<std::size_t> find(const Network& address) const;

 private:
  struct Hash {
    std::size_t operator()(const Network& network) const;
  };

  tsl::robin_map<Network, std::size_t, Hash> numbers_;
  std::array<std::vector<int>, 2> prefixes_;  // For IPv4 and for IPv6, longest first.
};

}  // namespace ep
