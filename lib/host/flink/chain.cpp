#include "host/flink/chain.hpp"

#include <fmt/format.h>

#include <ranges>

#include "connect/io/clock.hpp"
#include "connect/kafka/relay.hpp"
#include "core/engine/keyed_runner.hpp"
#include "core/stream/wire.hpp"
#include "host/flink/exchange.hpp"

namespace ep::flink {
namespace {

// A tool without state. It is not run by a Stage, whose hints about misspelt properties would be wrong for
// one task's share of the events.
class StatelessLink final : public Link {
 public:
  StatelessLink(Operator& op, ToolOutput& out, const SharedScan& shared)
      : op_(op), out_(out), scanner_(op.projection(), shared) {}

  void write(const Event& written) override {
    Event event = written;
    event.input = 0;
    out_.count_input();
    if (!now_) now_ = io::now();
    try {
      event.fields = scanner_.scan(event.object);
      op_.on_event(event, *now_, out_);
    } catch (const RecordError& error) {
      out_.reject(event, error.what());
    }
  }

  void write(const Control& control) override {
    if (control.kind == Control::Kind::kWatermark) op_.on_watermark({control.time}, io::now(), out_);
    if (control.kind == Control::Kind::kIdle) op_.on_idle({control.time}, io::now(), out_);
    if (control.kind != Control::Kind::kEnd && !is_tombstone(control)) return;
    op_.flush(out_);
    if (control.kind == Control::Kind::kEnd) op_.on_end(control.ending, out_);
    out_.control(control);
  }

  void flush() override {
    op_.flush(out_);
    now_.reset();
  }

 private:
  Operator& op_;
  ToolOutput& out_;
  Scanner scanner_;
  std::optional<ProcessingTime> now_;  // Read once for each request.
};

class DirectoryLink final : public Link {
 public:
  explicit DirectoryLink(Outlet& outlet) : outlet_(outlet) {}

  using Link::write;
  void write(const Event& event) override { records_.append(outlet_.next_record().buffer(), event); }

 private:
  Outlet& outlet_;
  RecordWriter records_;
};

class CallerLink final : public Link {
 public:
  explicit CallerLink(Outlet& outlet) : outlet_(outlet) {}

  using Link::write;
  void write(const Event& event) override {
    StateWriter& out = outlet_.next_record();
    out.choice(CallerRecord::kEvent);
    write_event(out, event);
  }

 private:
  Outlet& outlet_;
};

// A size of -1 stands for null.
void append_nullable(Buffer& out, std::optional<std::string_view> bytes) {
  append_big_endian(out, bytes ? static_cast<std::int32_t>(bytes->size()) : -1);
  out.append(bytes.value_or(""));
}

}  // namespace

Chain::Chain(const Plan& plan, Registry registry, Place place, FrameWriter& java)
    : plan_(plan),
      registry_(registry),
      place_(place),
      java_(java),
      head_(&build(place.head)),
      shared_scan_{head_->job.scan_also},
      out_(&output_of(place.head, *head_, links_of_head())) {
  if (head_->job.omit_envelopes && !are_envelopes_used_after(place.head)) head_->job.omit_envelopes();
}

// Of the tools in other processes, nothing is known.
bool Chain::are_envelopes_used_after(std::size_t node) const {
  const std::size_t next = plan_.nodes[node].ports.front().node;
  const Node& planned = plan_.nodes[next];
  const auto tool = tools_.find(next);
  if (tool == tools_.end() || planned.late || planned.errors || planned.ports.size() > 1) return true;
  return run::uses_envelopes(tool->second.job, tool->second.settings(),
                             planned.ports.empty() || planned.heads_task() || are_envelopes_used_after(next));
}

BuiltTool& Chain::build(std::size_t node) {
  const Node& planned = plan_.nodes[node];
  std::vector<std::string> words = planned.words;
  if (planned.role == Node::Role::kSource && place_.sender.count > 1)
    words.insert(words.begin() + 1,
                 fmt::format("--shard={}/{}", place_.sender.index + 1, place_.sender.count));
  BuiltTool& built = tools_
                         .emplace(std::piecewise_construct, std::tuple{node},
                                  std::forward_as_tuple(registry_, words.front(), plan_.shared))
                         ->second;
  if (auto* sink = dynamic_cast<kafka::Relayed*>(built.tool.get()))
    sink->relay = [this, node](const formats::Message& message) { relay(node, message); };
  built.prepare(words);
  if (planned.role == Node::Role::kKeyed && built.digest_option_files() != planned.files_digest)
    throw Failure{words.front() +
                  ": the files that it reads are not the same here as where the job was submitted"};
  if (built.digest_config() != planned.config_digest)
    throw Failure{words.front() +
                  ": its --config is not the same here and now as when the job was submitted"};
  return built;
}

StreamInfo Chain::info_for(const BuiltTool& tool) const {
  StreamInfo info{.live = plan_.is_live};
  for (const run::InputSpec& input : tool.settings().inputs) info.input_names.push_back(input.label());
  return info;
}

ToolOutput& Chain::output_of(std::size_t node, const BuiltTool& tool, ToolOutput::Links links) {
  if (const std::optional<Edge>& errors = plan_.nodes[node].errors) links.errors = &outlet(errors->node);
  return outputs_
      .emplace(std::piecewise_construct, std::tuple{node},
               std::forward_as_tuple(tool.settings(), std::move(links), plan_.is_live))
      ->second;
}

ToolOutput::Links Chain::links_of(std::size_t node) {
  ToolOutput::Links links;
  for (const Edge& edge : plan_.nodes[node].ports) links.ports.push_back(link_to(edge));
  if (const std::optional<Edge>& late = plan_.nodes[node].late) links.late = link_to(*late);
  return links;
}

ToolOutput::Links Chain::links_of_head() {
  ToolOutput::Links links = links_of(place_.head);
  if (!shared_scan_.scan_also) return links;
  run::Destination*& main = links.ports.front();
  main = links_.emplace_back(std::make_unique<SharingLink>(shared_scan_, *main)).get();
  return links;
}

run::Destination* Chain::link_to(const Edge& edge) {
  std::unique_ptr<Link> link = make_link(edge);
  return links_.emplace_back(std::move(link)).get();
}

std::unique_ptr<Link> Chain::make_link(const Edge& edge) {
  const Node& node = plan_.nodes[edge.node];
  if (node.role == Node::Role::kDirectory) return std::make_unique<DirectoryLink>(outlet(edge.node));
  if (node.role == Node::Role::kCaller) return std::make_unique<CallerLink>(outlet(edge.node));
  if (node.heads_task()) {
    std::optional<Exchange::Keying> keying;
    if (node.role == Node::Role::kKeyed) {
      const BuiltTool& tool = build(edge.node);
      KeyedLogic& logic = dynamic_cast<KeyedRunner&>(*tool.job.op).logic();
      logic.on_start(info_for(tool));
      keying.emplace(
          Exchange::Keying{logic,
                           {logic.projection(), shared_scan_},
                           output_of(edge.node, tool, {}),
                           node.late.has_value(),
                           node.members ? std::make_unique<Pruner>(*node.members, shared_scan_) : nullptr});
    }
    return std::make_unique<Exchange>(java_, edge.node, node.is_single ? 1 : place_.parallelism,
                                      BatchHead{edge.input, place_.sender}, origin_, std::move(keying));
  }
  const BuiltTool& tool = build(edge.node);
  ToolOutput::Links links = links_of(edge.node);
  if (run::Destination* const sink = tool.job.destination.get()) {
    const Control start{.kind = Control::Kind::kStart, .live = plan_.is_live};
    sink->open();
    sink->begin(start);
    sink->activate(start);
    links.ports = {sink};
    // No event goes to a second port, but each watermark does.
    if (node.receipt) links.ports.push_back(link_to(*node.receipt));
  }
  ToolOutput& out = output_of(edge.node, tool, std::move(links));
  tool.job.op->on_start(info_for(tool), out);
  return std::make_unique<StatelessLink>(*tool.job.op, out, shared_scan_);
}

// Sinks.java reads the messages for a topic.
void Chain::relay(std::size_t node, const formats::Message& message) {
  Buffer& batch = outlet(node).next_record().buffer();
  if (plan_.nodes[node].role == Node::Role::kFileSink) {
    batch.append(message.payload.value_or(""));
    return batch.push_back('\n');
  }
  Buffer& out = message_;
  out.clear();
  const auto millis = std::chrono::floor<std::chrono::milliseconds>(message.timestamp.value_or(EventTime{}));
  append_big_endian(out, message.timestamp ? std::int64_t{millis.time_since_epoch().count()} : -1);
  append_nullable(out, message.key);
  append_nullable(out, message.payload);
  for (const formats::Header& header : message.headers) {
    append_nullable(out, header.name);
    append_nullable(out, header.value);
  }
  append_nullable(batch, out.view());
}

void Chain::flush(std::string_view messages) {
  for (const std::unique_ptr<Link>& link : std::views::reverse(links_)) link->flush();
  for (auto& [node, out] : outputs_) send_counts(node, out);
  if (plan_.caller && !messages.empty()) {
    StateWriter& out = outlet(*plan_.caller).next_record();
    out.choice(CallerRecord::kMessages);
    out.text(messages);
  }
  for (auto& [node, outlet] : outlets_) outlet.flush();
}

// The caller gets each of these exactly once, so it can add them up whatever restarts there are.
void Chain::send_counts(std::size_t node, ToolOutput& out) {
  const Counts counts = out.take_counts();
  const auto numbers = {counts.in, counts.out, counts.rejected, counts.late};
  if (std::ranges::max(numbers) == 0) return;
  Buffer metrics;
  for (const std::uint64_t number : numbers) append_big_endian(metrics, number);
  metrics.append(out.settings().tool);
  java_.write({Frame::Kind::kCounts, node, 0, metrics.view()});

  if (!plan_.caller || (!out.settings().stats && counts.rejected + counts.late == 0)) return;
  StateWriter& record = outlet(*plan_.caller).next_record();
  record.choice(CallerRecord::kCounts);
  record.number(node);
  for (const std::uint64_t number : numbers) record.number(number);
}

}  // namespace ep::flink
