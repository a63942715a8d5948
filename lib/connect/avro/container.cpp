// A container is a header (metadata and a sync marker), then blocks: a count, the data, and the marker again.
// While the markers are in place, damage costs one block and is rejected; otherwise the run fails.
#include "connect/avro/container.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "connect/avro/codec.hpp"
#include "connect/avro/transcode.hpp"
#include "core/base/text.hpp"

namespace ep::avro {
namespace {

constexpr std::size_t kMarkerSize = 16;

struct Header {
  std::string bytes;
  Schema schema;
  std::string_view codec;
  std::string marker;
};

Header read_header(Cursor& in) {
  const std::string_view start = in.rest();
  if (in.take(kContainerMagic.size()) != kContainerMagic) throw RecordError{"not an Avro container"};
  std::string_view schema;
  std::string_view codec_name = "null";
  while (const std::uint64_t count = in.item_count()) {
    for (std::uint64_t i = 0; i < count; ++i) {
      const std::string_view key = in.bytes();
      const std::string_view value = in.bytes();
      if (key == "avro.schema") schema = value;
      if (key == "avro.codec") codec_name = value;
    }
  }
  const std::string_view marker = in.take(kMarkerSize);
  const auto* codec = std::ranges::find(kCodecs, codec_name);
  if (codec == kCodecs.end()) {
    throw RecordError{fmt::format("the codec \"{}\" is not supported, only {}", excerpt(codec_name),
                                  fmt::join(kCodecs, ", "))};
  }
  try {
    return {std::string{start.substr(0, start.size() - in.rest().size())}, Schema{schema}, *codec,
            std::string{marker}};
  } catch (const SchemaError& error) {
    throw RecordError{fmt::format("invalid schema: {}", error.what())};
  }
}

}  // namespace

class ContainerReader::State {
 public:
  // Writers make blocks of many records, so a low limit on records does not apply to blocks.
  State(std::string name, json::Limits limits)
      : name_(std::move(name)),
        max_block_(std::max(limits.max_record, json::Limits{}.max_record)),
        transcoder_(limits),
        skipper_({.max_record = max_block_, .max_depth = SIZE_MAX}) {}

  const Record* next(std::string_view& input) {
    while (true) {
      if (!in_block() && !load_block(input)) return nullptr;
      if (!in_block()) continue;
      read_record();
      if (++returned_ > to_skip_) return &record_;
    }
  }

  void finish() const {
    if (!header_ || used_ < pending_.size()) fail("the file is cut short");
  }

  void save(StateWriter& out) const {
    out.text(header_ ? std::string_view{header_->bytes} : std::string_view{});
    out.number(in_block() ? record_.block_offset : offset_);
    out.number(in_block() ? returned_ : resumed_after_);
  }

  std::uint64_t restore(StateReader& in) {
    Cursor header{in.text()};
    try {
      if (!header.rest().empty()) header_ = read_header(header);
    } catch (const RecordError&) {
      StateReader::fail();
    }
    offset_ = in.number();
    resumed_after_ = in.number();
    return offset_;
  }

 private:
  bool in_block() const { return records_left_ > 0 || !unread_.empty(); }

  // Returns false if more input is needed.
  bool load_block(std::string_view& input) {
    while (!read_piece()) {
      if (pending_.size() - used_ > 2 * max_block_) fail("the header is too long");
      if (input.empty()) return false;
      if (used_ > 0) pending_.drop_front(std::exchange(used_, 0));
      pending_.append(std::exchange(input, {}));
    }
    return true;
  }

  // Reads a header or a block, if all of it has come.
  bool read_piece() {
    const std::string_view bytes = pending_.view().substr(used_);
    Cursor in{bytes};
    try {
      // As a count, the first byte of the magic would be negative.
      if (!header_ || bytes.starts_with(kContainerMagic.front())) {
        header_ = read_header(in);
      } else {
        read_block(in);
      }
    } catch (const Truncated&) {
      return false;
    } catch (const RecordError& error) {
      fail(error.what());
    }
    used_ += bytes.size() - in.rest().size();
    offset_ += bytes.size() - in.rest().size();
    return true;
  }

  void read_block(Cursor& in) {
    const std::uint64_t count = in.length();
    const std::uint64_t size = in.length();
    if (count > max_block_ || size > max_block_) {
      throw RecordError{
          fmt::format("a block is damaged, or larger than {} (--max-record)", format_size(max_block_))};
    }
    const std::string_view data = in.take(size);
    if (in.take(kMarkerSize) != header_->marker) {
      throw RecordError{"a block does not end with the sync marker"};
    }
    record_.block_offset = offset_;
    records_left_ = count;
    returned_ = 0;
    to_skip_ = std::exchange(resumed_after_, 0);
    record_.count = 1;
    block_error_.clear();
    try {
      decompress(header_->codec, data, block_, max_block_);
    } catch (const RecordError& error) {
      block_error_ = error.what();
      block_.clear();
      block_.append(data);
    }
    unread_ = block_.view();
  }

  void read_record() {
    record_.type_name = {};
    if (!block_error_.empty()) return reject_rest(block_error_);
    if (records_left_ == 0) return reject_rest("bytes are left over after the block's last record");
    record_.error.clear();
    try {
      record_.text = transcoder_.next(header_->schema, unread_);
      record_.type_name = transcoder_.type_name();
    } catch (const RecordError& error) {
      if (!skip_record()) return reject_rest(error.what());
      record_.error = error.what();
    }
    --records_left_;
  }

  // Nothing marks the end of a record, so one can be stepped over only if it is sound but past a limit.
  bool skip_record() {
    try {
      record_.text = skipper_.next(header_->schema, unread_);
      return true;
    } catch (const RecordError&) {
      return false;
    }
  }

  void reject_rest(std::string_view cause) {
    record_.text = std::exchange(unread_, {});
    record_.count = std::max<std::uint64_t>(records_left_, 1);
    record_.error = fmt::format("invalid Avro: {}", cause);
    if (records_left_ > 1) {
      record_.error += fmt::format(" (this costs {} records of its block)", records_left_);
    }
    records_left_ = 0;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw Failure{fmt::format("{}: Avro container, at byte {}: {}", name_, offset_, problem)};
  }

  std::string name_;
  std::size_t max_block_;
  Transcoder transcoder_;
  Transcoder skipper_;
  std::optional<Header> header_;

  Buffer pending_;
  std::size_t used_ = 0;      // Of pending_.
  std::uint64_t offset_ = 0;  // In the file, of the first byte that is not used.

  Buffer block_;
  std::string_view unread_;  // Of block_.
  std::string block_error_;
  std::uint64_t records_left_ = 0;
  std::uint64_t returned_ = 0;
  std::uint64_t to_skip_ = 0;        // The records of this block that came before the checkpoint.
  std::uint64_t resumed_after_ = 0;  // The same, until that block has been loaded.
  Record record_;
};

ContainerReader::ContainerReader(std::string name, json::Limits limits)
    : state_(std::make_unique<State>(std::move(name), limits)) {}
ContainerReader::~ContainerReader() = default;

const ContainerReader::Record* ContainerReader::next(std::string_view& input) { return state_->next(input); }
void ContainerReader::finish() const { state_->finish(); }
void ContainerReader::save(StateWriter& out) const { state_->save(out); }
std::uint64_t ContainerReader::restore(StateReader& in) { return state_->restore(in); }

}  // namespace ep::avro
