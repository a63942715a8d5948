// A file is the magic line, the fields in the encoding of base/state.hpp, and a checksum of all that in 16
// hexadecimal digits.
#include "host/recovery/checkpoint.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/state.hpp"
#include "core/base/text.hpp"

namespace ep::recovery {
namespace {

constexpr std::string_view kMagic = "ep checkpoint\n";
constexpr std::size_t kChecksumSize = 16;

std::string checksum(std::string_view bytes) { return fmt::format("{:016x}", hash_bytes(bytes)); }

}  // namespace

std::string encode(const Checkpoint& checkpoint) {
  StateWriter header;
  header.number(checkpoint.version);
  header.number(checkpoint.id);
  header.flag(checkpoint.last);
  header.text(checkpoint.command);
  header.number(checkpoint.sources.size());
  for (const std::string& source : checkpoint.sources) header.text(source);
  header.number(checkpoint.state.size());

  std::string bytes;
  bytes.reserve(kMagic.size() + header.bytes().size() + checkpoint.state.size() + kChecksumSize);
  bytes.append(kMagic).append(header.bytes()).append(checkpoint.state);
  bytes += checksum(bytes);
  return bytes;
}

Checkpoint decode(std::string_view bytes, std::string_view file) {
  const std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), kChecksumSize));
  if (!body.starts_with(kMagic) || checksum(body) != bytes.substr(body.size())) {
    throw Failure{fmt::format(
        "the checkpoint {} is damaged: its checksum is wrong. Restore it, or remove the whole directory to "
        "start afresh",
        printable(file))};
  }
  StateReader in{body.substr(kMagic.size())};
  const std::uint64_t version = in.number();
  if (version > kStateVersion) {
    throw Failure{
        fmt::format("the checkpoint {} has format version {}, and this tool reads up to {}: upgrade ep",
                    printable(file), version, kStateVersion)};
  }
  Checkpoint checkpoint{.id = in.number(), .last = in.flag(), .command = std::string{in.text()}};
  checkpoint.sources.resize(in.count());
  for (std::string& source : checkpoint.sources) source = in.text();
  checkpoint.state = in.text();
  checkpoint.version = version;
  return checkpoint;
}

}  // namespace ep::recovery
