// The part of a checkpoint that grows by appending, so that saving costs in proportion to what has changed.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ep {

// A sequence of opaque chunks, in segments. A checkpoint covers all that was appended before it was saved.
class ChangeLog {
 public:
  virtual ~ChangeLog() = default;

  virtual void append(std::string_view chunk) = 0;
  virtual void start_segment() = 0;
  // The next checkpoint, and those after it, need only the newest segment.
  virtual void drop_earlier_segments() = 0;
  // Visits the chunks of the checkpoint that is being resumed, oldest first.
  virtual void replay(const std::function<void(std::string_view)>& visit) = 0;
};

class MemoryChangeLog final : public ChangeLog {
 public:
  void append(std::string_view chunk) override { chunks_.emplace_back(chunk); }
  void start_segment() override { segment_begin_ = std::ssize(chunks_); }
  void drop_earlier_segments() override {
    chunks_.erase(chunks_.begin(), chunks_.begin() + segment_begin_);
    segment_begin_ = 0;
  }
  void replay(const std::function<void(std::string_view)>& visit) override {
    for (const std::string& chunk : chunks_) visit(chunk);
  }

 private:
  std::vector<std::string> chunks_;
  std::ptrdiff_t segment_begin_ = 0;
};

}  // namespace ep
