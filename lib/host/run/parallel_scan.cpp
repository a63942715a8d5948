#include "host/run/parallel_scan.hpp"

#include <algorithm>
#include <system_error>

#include "connect/io/resources.hpp"
#include "core/engine/absent_properties.hpp"
#include "core/stream/wire.hpp"

namespace ep::run {
namespace {

constexpr std::size_t kScanBlockSize = 256 * kKiB;
constexpr std::size_t kFewestBlocks = 8;
// One thread writes all the output, and cannot keep up with more than this.
constexpr unsigned kMostThreads = 4;
constexpr std::size_t kSlotsPerThread = 4;
// Bounds memory if events grow a lot. The rest of such a block is left.
constexpr std::size_t kLargestResult = 4 * kScanBlockSize;

}  // namespace

class ParallelScan::Worker final : private Output {
 public:
  Worker(std::unique_ptr<Operator> op, const StreamInfo& info, const Settings& settings)
      : op_(std::move(op)),
        parser_(op_->projection(), settings.max_depth),
        max_record_(settings.max_record),
        absent_(op_->projection()) {
    if (info.framed) parser_.trust();
    op_->on_start(info, *this);
  }

  // Leaves the block without pieces if it cannot be had. The run loop will then meet the cause itself.
  void fill(ScannedBlock& block, const io::File& file, std::uint64_t offset) noexcept {
    block_ = &block;
    block.text.clear();
    block.pieces.clear();
    try {
      const std::span<char> input{input_.room(kScanBlockSize), kScanBlockSize};
      if (file.read_at(offset, input) == input.size()) work_through(input);
    } catch (const std::exception&) {
      block.pieces.clear();
    }
  }

 private:
  void work_through(std::span<char> input) {
    const std::string_view text{input.data(), input.size()};
    std::size_t begin = std::min(text.find('\n'), text.size() - 1) + 1;
    leave(text.substr(0, begin));
    while (block_->text.size() <= kLargestResult) {
      const std::size_t size = text.substr(begin).find('\n');
      if (size == std::string_view::npos) break;
      if (!take(input.subspan(begin, size))) leave(text.substr(begin, size + 1));
      begin += size + 1;
    }
    leave(text.substr(begin));
  }

  bool take(std::span<char> line) {
    if (line.size() > max_record_) return false;
    const std::size_t before = block_->text.size();
    results_ = 0;
    try {
      // The run loop warns of a property that no event has, so it must see one event with each.
      ordinary_ =
          parser_.parse(line) == RecordParser::Result::kEvent && !absent_.observe(*parser_.event().fields);
      if (ordinary_) op_->on_event(parser_.event(), ProcessingTime{}, *this);
    } catch (const std::runtime_error&) {
      ordinary_ = false;
    }
    if (!ordinary_) {
      parser_.restore(line);
      block_->text.truncate(before);
      return false;
    }
    ScannedBlock::Piece& piece = block_->pieces.back();
    piece.result_size += block_->text.size() - before;
    piece.done_size += line.size() + 1;
    piece.results += results_;
    ++piece.lines;
    return true;
  }

  void leave(std::string_view bytes) {
    if (block_->pieces.empty() || block_->pieces.back().lines > 0) block_->pieces.emplace_back();
    block_->pieces.back().left_size += bytes.size();
    block_->text.append(bytes);
  }

  void event(const Event& event, Port port) override {
    ordinary_ &= port == Port::kMain;
    writer_.append(block_->text, event);
    ++results_;
  }
  void watermark(EventTime /*time*/) override { ordinary_ = false; }
  void idle(EventTime /*time*/) override { ordinary_ = false; }
  void late(const Event& /*event*/, Duration /*behind*/) override { ordinary_ = false; }
  void reject(const Event& /*event*/, std::string_view /*cause*/) override { ordinary_ = false; }
  void warn(std::string_view /*message*/) override { ordinary_ = false; }

  std::unique_ptr<Operator> op_;
  RecordParser parser_;
  RecordWriter writer_;
  std::size_t max_record_;
  AbsentProperties absent_;
  Buffer input_;
  ScannedBlock* block_ = nullptr;
  std::uint64_t results_ = 0;
  bool ordinary_ = true;
};

std::unique_ptr<ParallelScan> ParallelScan::start(const io::File& file, const Operator& op,
                                                  const StreamInfo& info, const Settings& settings) {
  if (!file.is_regular() || file.size() < file.position() + kFewestBlocks * kScanBlockSize) return nullptr;
  std::vector<std::unique_ptr<Worker>> workers(
      std::min<std::size_t>(settings.file_threads.value_or(io::usable_cores()), kMostThreads));
  if (workers.size() < 2) return nullptr;
  for (std::unique_ptr<Worker>& worker : workers) {
    std::unique_ptr<Operator> replica = op.replicate();
    if (!replica) return nullptr;
    worker = std::make_unique<Worker>(std::move(replica), info, settings);
  }
  return std::unique_ptr<ParallelScan>{new ParallelScan{file, std::move(workers)}};
}

ParallelScan::ParallelScan(const io::File& file, std::vector<std::unique_ptr<Worker>> workers)
    : file_(file),
      begin_(file.position()),
      workers_(std::move(workers)),
      slots_(kSlotsPerThread * workers_.size()),
      blocks_((file.size() - begin_) / kScanBlockSize) {
  threads_.reserve(workers_.size());
  try {
    for (std::size_t i = 1; i < workers_.size(); ++i) {
      threads_.emplace_back([this, i] { help(*workers_[i]); });
    }
  } catch (const std::system_error&) {
    // Ignored: with fewer threads it only takes longer.
  }
}

ParallelScan::~ParallelScan() {
  {
    const std::lock_guard lock{mutex_};
    blocks_ = 0;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void ParallelScan::help(Worker& worker) {
  std::unique_lock lock{mutex_};
  while (claimed_ < blocks_) {
    if (can_claim()) {
      do_next_block(worker, lock);
    } else {
      changed_.wait(lock);
    }
  }
}

void ParallelScan::do_next_block(Worker& worker, std::unique_lock<std::mutex>& lock) {
  const std::uint64_t number = claimed_++;
  Slot& slot = slots_[number % slots_.size()];
  lock.unlock();
  worker.fill(slot.block, file_, begin_ + number * kScanBlockSize);
  lock.lock();
  slot.ready = true;
  changed_.notify_all();
}

const ScannedBlock* ParallelScan::next() {
  std::unique_lock lock{mutex_};
  released_ = handed_out_;
  changed_.notify_all();
  if (handed_out_ == blocks_) return nullptr;
  Slot& slot = slots_[handed_out_ % slots_.size()];
  while (!slot.ready) {
    if (can_claim()) {
      do_next_block(*workers_.front(), lock);
    } else {
      changed_.wait(lock);
    }
  }
  slot.ready = false;
  ++handed_out_;
  return slot.block.pieces.empty() ? nullptr : &slot.block;
}

}  // namespace ep::run
