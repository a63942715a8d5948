// A file is the magic line, the fields in the encoding of core/base/state.hpp, and a checksum of all that in
// 16 hexadecimal digits.
#include "host/recovery/checkpoint.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/text.hpp"

namespace ep::recovery {
namespace {

constexpr std::string_view kMagic = "ep checkpoint\n";
constexpr std::size_t kChecksumSize = 16;

std::string checksum(std::string_view bytes) { return fmt::format("{:016x}", hash_bytes(bytes)); }

Checkpoint read_head(StateReader& in) {
  const std::uint64_t version = in.number();
  return {.id = in.number(), .last = in.flag(), .version = version};
}

}  // namespace

std::string encode(const Checkpoint& checkpoint) {
  StateWriter out;
  out.buffer().append(kMagic);
  out.number(checkpoint.version);
  out.number(checkpoint.id);
  out.flag(checkpoint.last);
  out.text(checkpoint.command);
  out.number(checkpoint.participants.size());
  for (const std::string& name : checkpoint.participants) out.text(name);
  out.text(checkpoint.state);
  if (checkpoint.version > 1) {
    out.text(checkpoint.offsets);
    out.number(checkpoint.newest_held);
  }
  for (const Segment& segment : checkpoint.segments) {
    out.number(segment.number);
    out.number(segment.length);
  }
  out.buffer().append(checksum(out.bytes()));
  return out.buffer().str();
}

Checkpoint decode(std::string_view bytes, std::string_view file) {
  const std::string_view body = bytes.substr(0, bytes.size() - std::min(bytes.size(), kChecksumSize));
  if (!body.starts_with(kMagic) || checksum(body) != bytes.substr(body.size())) {
    fail_as_damaged(file, "its checksum is wrong");
  }
  StateReader in{body.substr(kMagic.size())};
  if (const std::uint64_t version = StateReader{in}.number(); version > kStateVersion) {
    throw Failure{
        fmt::format("the checkpoint {} has format version {}, and this tool reads up to {}: upgrade ep",
                    printable(file), version, kStateVersion)};
  }
  Checkpoint checkpoint = read_head(in);
  checkpoint.command = in.text();
  checkpoint.participants.resize(in.count());
  for (std::string& name : checkpoint.participants) name = in.text();
  checkpoint.state = in.text();
  if (checkpoint.version > 1) {
    checkpoint.offsets = in.text();
    checkpoint.newest_held = in.number();
  }
  while (!in.at_end()) checkpoint.segments.push_back({.number = in.number(), .length = in.number()});
  return checkpoint;
}

bool is_marked_last(std::string_view head) {
  if (!head.starts_with(kMagic)) return false;
  StateReader in{head.substr(kMagic.size())};
  return read_head(in).last;
}

void fail_as_damaged(std::string_view file, std::string_view problem) {
  throw Failure{fmt::format(
      "the checkpoint {} is damaged: {}. Restore it, or remove the whole directory to start afresh",
      printable(file), problem)};
}

}  // namespace ep::recovery
