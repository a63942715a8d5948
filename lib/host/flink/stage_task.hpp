// The receiving side of a shuffle: one task of a tool with state.
#pragma once

#include <vector>

#include "core/state/change_log.hpp"
#include "host/flink/batch.hpp"
#include "host/flink/chain.hpp"

namespace ep::flink {

class StageTask {
 public:
  explicit StageTask(Chain& chain) : chain_(chain), inputs_(chain.head().settings().inputs.size()) {}
  virtual ~StageTask() = default;

  void take(std::string_view batch);

  // A key group's state is pieces, each of which stands on its own. So a task can restore any groups.
  void save(std::size_t key_group, FrameWriter& java);
  void restore(std::string_view piece);
  // After the last restore().
  virtual void open() {}
  // What the first writes at a checkpoint comes back to the second when that checkpoint is complete.
  virtual void prepare_commit(StateWriter& /*out*/) const {}
  virtual void commit(StateReader& /*prepared*/) {}

 protected:
  enum class Piece : std::uint8_t { kInputs, kOwn };

  // Sends each chunk to Java as a piece for restore_own().
  class PieceLog final : public ChangeLog {
   public:
    explicit PieceLog(FrameWriter& java) : java_(java) {}

    void append(std::string_view chunk) override;
    void start_segment() override {}
    void drop_earlier_segments() override {}
    void replay(const std::function<void(std::string_view)>& /*visit*/) override {}

   private:
    FrameWriter& java_;
  };

  Chain& chain() { return chain_; }
  const std::vector<Channels>& inputs() const { return inputs_; }
  // The worst of the inputs' endings, once all have ended.
  std::optional<Ending> ending() const;
  // Counts up across restarts, and never repeats a number that a key has seen in another task.
  std::uint64_t next_sequence() { return sequence_++; }

 private:
  // `record` is the rest of a BatchRecord::kEvent.
  virtual void on_event(std::size_t input, std::string_view origin, StateReader& record) = 0;
  virtual void on_tombstone(const Control& /*tombstone*/, std::size_t /*input*/) {}
  virtual void on_watermark(Mark mark) = 0;
  // After each batch, for work that has been put off.
  virtual void catch_up() {}
  virtual void on_idle(Mark mark) = 0;
  virtual void on_input_end(std::size_t input, Ending ending) = 0;
  virtual void on_end(Ending ending) = 0;
  virtual void save_own(std::size_t key_group, PieceLog& log) = 0;
  virtual void restore_own(std::string_view chunk) = 0;

  void take_progress(const BatchHead& head, const Progress& progress);

  Chain& chain_;
  std::vector<Channels> inputs_;
  std::uint64_t sequence_ = 0;
};

std::unique_ptr<StageTask> make_keyed_task(Chain& chain);
std::unique_ptr<StageTask> make_unkeyed_task(Chain& chain);
std::unique_ptr<StageTask> make_receipt_task(Chain& chain, const Plan& plan);

}  // namespace ep::flink
