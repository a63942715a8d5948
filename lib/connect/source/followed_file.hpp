// An input under --follow. Whatever has piled up in it unseen is a backlog, which is scanned before it is
// read, so that none of its events is late.
#pragma once

#include "connect/source/rotating_log.hpp"
#include "connect/source/time_scanner.hpp"
#include "connect/source/watermark_plan.hpp"

namespace ep::source {

class FollowedFile final : public InputFile {
 public:
  // What the followed files of a run share.
  struct Shared {
    explicit Shared(const EventMaker& maker)
        : registry{.events_lack_time = [&maker] { return maker.events_lack_time(); }}, scanner(maker) {}

    RotatingLog::Registry registry;
    TimeScanner scanner;
    bool scans_saved_streams = false;
  };

  // A file that is not `named` was found in a directory, and ends when it is deleted.
  FollowedFile(std::string path, bool named, const Context& context, Shared& shared)
      : InputFile(std::move(path), context), is_named_(named), shared_(shared) {}

  void measure() override;
  void begin() override;
  // In place of begin(), for a file that has appeared since the first run began.
  void join() { split_ = listener().add_split(); }
  // After begin(): passes over the records that are there.
  void skip_to_end();
  void restore(StateReader& in) override;
  void survey(const Surveyor& visit) override;
  void save(StateWriter& out) const override;

  // Announces the backlog that it starts with.
  void start();
  formats::Status next(formats::Message& message, SplitId& split) override;
  bool poll() override { return look_for_news() || is_wait_for_rest_over(); }
  const formats::FileReader* reader() const override { return reader_; }
  bool look_ahead() override;
  std::uint64_t count_before(EventTime time, std::uint64_t most) const override {
    return plan_.count_before(time, messages_, most);
  }

 private:
  bool look_for_news();
  formats::Status read_round(formats::Message& message);
  void warn_of_unknown_lines();
  void begin_backlog();
  void scan_backlog();
  bool scan(formats::FileReader& reader, WatermarkPlan::Builder& times, std::uint64_t& position);
  void follow_plan();
  void end_backlog();
  void restore_format_1(StateReader& in);

  bool is_named_;
  Shared& shared_;
  RotatingLog log_{path_, name_, context_, shared_.registry};
  ProcessingTime polled_at_;

  std::size_t reading_ = 0;  // The generation that this round has got to.
  const formats::FileReader* reader_ = nullptr;
  bool is_in_backlog_ = false;
  bool needs_scan_ = false;
  bool has_warned_ = false;
  WatermarkPlan plan_;
};

}  // namespace ep::source
