#include "connect/source/generation.hpp"

#include <algorithm>
#include <array>

#include "connect/formats/table/layout.hpp"
#include "connect/io/clock.hpp"
#include "connect/io/signals.hpp"
#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace ep::source {
namespace {

std::uint64_t hash_both_ends(const io::File& file, Extent extent) {
  const Extent tail{extent.end - std::min<std::uint64_t>(extent.size(), kKiB), extent.end};
  return (3 * hash_head(file, extent)) + fingerprint(file, tail, kMiB);
}

std::string state_of(const formats::FileReader& reader) {
  StateWriter state;
  reader.save(state);
  return std::string{state.bytes()};
}

}  // namespace

class Generation::Bytes final : public FileBytes {
 public:
  explicit Bytes(Generation& owner) : owner_(owner) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    const Extent extent = owner_.extent_;
    const bool ends = owner_.is_closed_ || owner_.needs_end_;
    if (done_ >= extent.size()) return ends ? std::optional<std::size_t>{0} : std::nullopt;
    if (owner_.is_overwritten_ || io::stop_requested()) return std::nullopt;
    into = into.first(std::min<std::uint64_t>(into.size(), extent.size() - done_));
    const std::size_t size = owner_.file_.read_at(extent.begin + done_, into);
    // Checking after the read leaves no moment at which other bytes could be taken for ours.
    owner_.is_overwritten_ = size < into.size() || hash_both_ends(owner_.file_, extent) != owner_.checksum_;
    if (owner_.is_overwritten_) return std::nullopt;
    done_ += size;
    return size;
  }

  bool skip(std::uint64_t bytes) override {
    if (done_ + bytes > owner_.extent_.size()) return false;
    done_ += bytes;
    return true;
  }

 private:
  Generation& owner_;
};

Generation::Generation(io::File file, std::uint64_t begin, std::string name, formats::ReadOptions options)
    : file_(std::move(file)),
      name_(std::move(name)),
      options_(std::move(options)),
      extent_{begin, begin},
      checksum_(hash_both_ends(file_, extent_)) {
  start_reader();
  refresh();
}

void Generation::start_reader() {
  auto bytes = std::make_unique<Bytes>(*this);
  bytes_ = bytes.get();
  reader_ = std::make_unique<formats::FileReader>(std::move(bytes), name_, options_);
}

void Generation::seek(StateReader& position) { reader_->restore(position); }

bool Generation::refresh() {
  if (is_closed_ || is_overwritten_) return is_overwritten_;
  const FileStatus before = std::exchange(status_, FileStatus::of(file_));
  if (status_ == before) return false;
  // What is new is measured first, so that the check covers a truncation in between.
  const Extent extent{extent_.begin, std::max(status_.size, extent_.begin)};
  const std::uint64_t checksum = hash_both_ends(file_, extent);
  const std::optional<Head> head =
      identity_.is_distinctive() ? std::nullopt : std::optional{read_head(file_, {0, extent.end})};
  is_overwritten_ = status_.size < extent_.end || hash_both_ends(file_, extent_) != checksum_;
  if (is_overwritten_) status_.modified = before.modified;
  if (is_overwritten_ || extent.end == extent_.end) return is_overwritten_;
  extent_ = extent;
  checksum_ = checksum;
  if (head) {
    identity_ = FileIdentity::of(status_.inode, head->bytes);
    needs_end_ = std::ranges::any_of(std::array{"zstd", "xz", "bzip2", "lz4"}, [&](const char* name) {
      return head->wrapping.find(name) != std::string::npos;
    });
  }
  has_news_ = true;
  grown_at_ = io::now();
  return true;
}

std::unique_ptr<formats::FileReader> Generation::fork() {
  auto reader = std::make_unique<formats::FileReader>(std::make_unique<Bytes>(*this), name_, options_);
  const std::string state = reader_state();
  StateReader saved{state};
  reader->restore(saved);
  return reader;
}

// Reading them, rather than seeking, takes in a header and keeps the line numbers right.
void Generation::skip_to_end() {
  const std::unique_ptr<formats::FileReader> reader = fork();
  reader->stop_waiting();
  for (formats::Message message; reader->next(message) == formats::Status::kReady;) {
  }
  parked_at_ = state_of(*reader);
}

formats::Status Generation::next_or_park(formats::Message& message) {
  using formats::Status;
  try {
    if (parked_at_) {
      if (!has_news_ && !is_closed_) return Status::kWait;
      start_reader();
      StateReader saved{*parked_at_};
      reader_->restore(saved);
      message = {};
    }
    if (!needs_end_ || is_closed_) {
      parked_at_.reset();
      return reader_->next(message);
    }
    parked_at_ = state_of(*reader_);
    const Status status = reader_->next(message);
    const formats::Input& input = reader_->input();
    const bool is_partial =
        message.problem == formats::kCutOff || (input.has_failed() && input.bytes().empty());
    if (status == Status::kWait || (status == Status::kReady && !is_partial)) {
      parked_at_.reset();
      return status;
    }
  } catch (const Failure&) {
    // A failure at the very end is that of a block that is still being written.
    const bool is_unfinished = needs_end_ && !is_closed_ && reader_->input().has_failed() && unread() == 0;
    if (!is_unfinished && !(parked_at_ && io::stop_requested())) throw;
  }
  has_news_ = false;
  return Status::kWait;
}

std::string Generation::reader_state() const { return parked_at_ ? *parked_at_ : state_of(*reader_); }

void Generation::close() {
  is_closed_ = true;
  if (std::exchange(is_overwritten_, false)) extent_.end = extent_.begin + bytes_->done();
}

bool Generation::has_partial_record() const { return !parked_at_ && !trim(reader_->input().bytes()).empty(); }

Generation::Position Generation::position() const {
  return {identity_,     extent_, checksum_, status_.modified, unread() > 0 || has_partial_record(),
          reader_state()};
}

std::shared_ptr<const formats::TableLayout> Generation::last_table() {
  std::unique_ptr<formats::FileReader> ahead;
  try {
    // The run may not have got to its header yet.
    if (formats::Message first; bytes_->done() == 0) (ahead = fork())->next(first);
  } catch (const Failure&) {
    // Ignored: the run will get to the same place, and report it.
  }
  const formats::TableLayout* const table = (ahead ? ahead : reader_)->table();
  return table != nullptr ? std::make_shared<formats::TableLayout>(*table) : options_.earlier_table;
}

bool Generation::Position::is_intact_in(const io::File& file) const {
  return file.size() >= extent.end && hash_both_ends(file, extent) == checksum;
}

void Generation::Position::save(StateWriter& out) const {
  identity.save(out);
  for (const std::uint64_t number : {extent.begin, extent.end, checksum}) out.number(number);
  out.integer(modified.count());
  out.flag(has_unread);
  out.text(reader);
}

void Generation::Position::restore(StateReader& in) {
  identity.restore(in);
  for (std::uint64_t* number : {&extent.begin, &extent.end, &checksum}) *number = in.number();
  modified = Duration{in.integer()};
  has_unread = in.flag();
  reader = in.text();
}

}  // namespace ep::source
