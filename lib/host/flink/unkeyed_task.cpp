// The only task of a tool that has state but no keys, which is ep-merge.
#include "connect/io/clock.hpp"
#include "host/flink/stage_task.hpp"

namespace ep::flink {
namespace {

class UnkeyedTask final : public StageTask {
 public:
  explicit UnkeyedTask(Chain& chain) : StageTask(chain), op_(*chain.head().job.op), out_(chain.out()) {
    // As on a live stream, each event is passed on at once, and so keeps its origin.
    StreamInfo info = chain.info_for(chain.head());
    info.live = true;
    op_.on_start(info, out_);
  }

 private:
  void on_event(std::size_t input, std::string_view origin, StateReader& record) override {
    Event event = read_event(record);
    event.input = input;
    event.fields = &fields_;
    op_.projection().scan(event.object, fields_);
    chain().origin().clear();
    append_big_endian(chain().origin(), static_cast<std::uint16_t>(input));
    chain().origin().append(origin);
    out_.count_input();
    op_.on_event(event, now_, out_);
  }

  void on_tombstone(const Control& tombstone, std::size_t input) override {
    op_.on_tombstone(tombstone, input, out_);
  }
  void on_watermark(Mark mark) override { op_.on_watermark(mark, now_ = io::now(), out_); }
  void on_idle(Mark mark) override { op_.on_idle(mark, now_ = io::now(), out_); }
  void on_input_end(std::size_t input, Ending ending) override { op_.on_input_end(input, ending, out_); }
  void on_end(Ending ending) override { op_.on_end(ending, out_); }

  void save_own(std::size_t key_group, PieceLog& log) override {
    if (key_group != 0) return;
    StateWriter out;
    op_.save(out);
    log.append(out.bytes());
  }

  void restore_own(std::string_view chunk) override {
    StateReader in{chunk};
    op_.restore(in);
  }

  Operator& op_;
  ToolOutput& out_;
  json::Fields fields_;
  ProcessingTime now_ = io::now();
};

}  // namespace

std::unique_ptr<StageTask> make_unkeyed_task(Chain& chain) { return std::make_unique<UnkeyedTask>(chain); }

}  // namespace ep::flink
