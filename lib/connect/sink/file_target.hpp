// Events into a file or stdout. A regular file is cut back to a checkpoint when that is resumed.
#pragma once

#include <memory>
#include <string>

#include "connect/io/writer.hpp"
#include "connect/sink/layout.hpp"
#include "connect/sink/target.hpp"

namespace ep::run {

class FileTarget final : public Target {
 public:
  struct Options {
    std::string path = "-";
    bool append = false;
    std::unique_ptr<Layout> layout;  // JSON Lines without one.
  };

  explicit FileTarget(Options options);

  void expect_replay() override { releases_in_time_ = !writer_.file().is_regular(); }
  void open(StateReader* saved) override;
  void write(const Event& event) override;
  void flush() override;
  std::optional<ProcessingTime> deadline() const override { return release_due_; }
  void commit(StateWriter& out) override;
  void close() override;
  bool is_stdout() const override { return writer_.file().is_stdout(); }

 private:
  bool is_ours() const { return writer_.file().is_regular() && !writer_.file().is_standard(); }
  std::uint64_t fingerprint(std::uint64_t size) const;
  void cut_back(std::uint64_t size, std::uint64_t expected_fingerprint);
  void finish_last_line();
  void release();

  io::Writer writer_;
  bool append_;
  std::unique_ptr<Layout> layout_;
  bool releases_in_time_ = true;  // Someone may be waiting for what the layout holds.
  bool holding_ = false;
  std::optional<ProcessingTime> release_due_;
};

}  // namespace ep::run
