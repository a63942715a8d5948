#include "operators/batch/batch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/text.hpp"

namespace ep::operators {
namespace {

// Enough for the brackets and for `_ep`, apart from the stream's name.
constexpr std::size_t kFramingBytes = 80;

}  // namespace

Batch::Batch(const Options& options)
    : ClockedOperator(options.clock), options_(options), key_("--as", parse_name("--as", options.as)) {}

void Batch::on_start(const StreamInfo& info, Output& out) {
  ClockedOperator::on_start(info, out);
  nesting_ = Nesting{info.framed};
}

void Batch::process(const Event& event, Output& out) {
  const std::string_view object = nesting_.put_inside(event.object);
  if (count_ > 0 && text_.size() + object.size() + stream_.size() + kFramingBytes > options_.max_record) {
    write(out);
  }
  if (count_ == 0) {
    open(event);
  } else {
    text_.push_back(',');
    if (event.stream != stream_) stream_.clear();
  }
  text_.append(object);
  if (event.time) oldest_ = std::min(oldest_, *event.time);
  newest_ = std::max(newest_, event.time);
  if (++count_ >= options_.count) write(out);
}

void Batch::open(const Event& first) {
  text_.push_back('{');
  key_.append_to(text_);
  text_.push_back('[');
  stream_ = first.stream;
  if (options_.timeout) due_ = now() + *options_.timeout;
}

void Batch::write(Output& out) {
  text_.append("]}");
  out.event({.object = text_.view(), .time = newest_, .stream = stream_});
  count_ = 0;
  text_.clear();
  due_.reset();
  oldest_ = kEndOfTime;
  newest_.reset();
}

void Batch::finish(Ending ending, Output& out) {
  if (count_ == 0) return;
  if (ending == Ending::kCut) {
    out.warn(fmt::format("an open batch of {} was not written", count_of(count_, "event")));
  } else {
    write(out);
  }
}

void Batch::save_state(StateWriter& out) const {
  out.number(count_);
  out.text(text_.view());
  out.optional_time(due_);
  out.time(oldest_);
  out.optional_time(newest_);
  out.text(stream_);
}

void Batch::restore_state(StateReader& in) {
  count_ = in.number();
  text_.clear();
  text_.append(in.text());
  due_ = in.optional_time<Instant>();
  oldest_ = in.time();
  newest_ = in.optional_time();
  stream_ = in.text();
}

}  // namespace ep::operators
