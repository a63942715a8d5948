// An input that is read once, to its end: a pipe, or a regular file as far as it went when the run began.
#pragma once

#include <memory>
#include <optional>

#include "connect/source/input_file.hpp"
#include "connect/source/prescan.hpp"

namespace ep::source {

class FiniteFile final : public InputFile {
 public:
  using InputFile::InputFile;

  void measure() override;
  void begin() override;
  void prescan(EventMaker& maker, const PrescanOptions& options, ThreadPool& pool);
  void restore(StateReader& in) override;
  void survey(const Surveyor& visit) override;
  void save(StateWriter& out) const override;

  // Until it is opened, and once it is finished, a regular file takes no descriptor and next to no memory.
  bool is_open() const override { return reader_ != nullptr; }
  void open() override;
  formats::Status next(formats::Message& message, SplitId& split) override;
  std::size_t following_lines(std::span<std::string_view> lines) override;
  bool poll() override;

  const formats::FileReader* reader() const override { return reader_.get(); }
  std::uint64_t count_before(EventTime time, std::uint64_t most) const override {
    return plan_.count_before(time, messages_, most);
  }
  std::uint64_t size() const override { return extent_.size(); }
  std::uint64_t bytes_read() const override { return finished_ ? size() : is_open() ? bytes_->done() : 0; }
  int descriptor() const override { return is_pipe_ && file_ ? file_->descriptor() : -1; }
  void stop() override {
    bytes_->stop();
    reader_->stop_waiting();
  }

 private:
  void open_file();
  void close_file();
  void start_reader();
  void follow_plan();
  void reach_end();
  std::uint64_t identity() const;

  bool is_pipe_ = false;
  Extent extent_;
  std::uint64_t head_ = 0;      // For noticing a change while it is read.
  std::uint64_t identity_ = 0;  // For noticing one between runs.

  std::optional<io::File> file_;
  FileBytes* bytes_ = nullptr;  // The reader owns it.
  std::unique_ptr<formats::FileReader> reader_;

  WatermarkPlan plan_;
  std::optional<SplitId> exhausted_split_;  // The last message was its last.
  bool is_torn_ = false;                    // The last message was an incomplete line.
};

}  // namespace ep::source
