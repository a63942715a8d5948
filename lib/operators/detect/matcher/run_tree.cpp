#include "operators/detect/matcher/run_tree.hpp"

#include <algorithm>
#include <compare>
#include <optional>
#include <tuple>

#include "core/base/hash.hpp"
#include "core/base/prefetch.hpp"

namespace ep::pattern {

// A large tree mostly waits for memory. So what a parent reads comes first, and is held by value.
struct RunTree::Node {
  static constexpr std::size_t kBytesOftenRead = 256;

  // One of Conditions::sorted_bounds().
  struct Bound {
    RangeView subtree;
    RangeView own;
  };
  // What the equalities read.
  struct Group {
    std::uint64_t hash = 0;
    std::string cells;

    auto operator<=>(const Group&) const = default;
  };

  // How starts expire.
  struct Expiry {
    StartId due = 0;                     // The next start at which a run gains or loses the oldest one.
    std::optional<Serial> most_covered;  // By a match from the oldest start, if a run has that.

    void renew(Serial event) {
      if (most_covered) most_covered = event;
    }
  };

  // These are about the subtree.
  Serial renewal = 0;  // An event that this run and the children have yet to be renewed with.
  Expiry expiry;
  std::uint64_t first_hash = 0;
  std::uint64_t last_hash = 0;
  std::uint64_t priority = 0;
  bool is_one_group = true;
  bool has_cells = false;  // Spares a look at the group.
  Bound first_bound;

  Expiry own_expiry;
  Tree left;
  Tree right;
  Group group;
  std::vector<Bound> other_bounds;
  std::vector<KeyRange> keys;  // What the bounds stand for.
  Run run;

  Bound& bound(std::size_t number) { return number == 0 ? first_bound : other_bounds[number - 1]; }
  const Bound& bound(std::size_t number) const {
    return number == 0 ? first_bound : other_bounds[number - 1];
  }

  // For a node whose subtree is one group.
  bool is_in_group_of(const Node& other) const {
    return first_hash == other.group.hash && (has_cells ? group == other.group : !other.has_cells);
  }

  std::partial_ordering operator<=>(const Node& other) const {
    if (const auto order = group <=> other.group; std::is_neq(order)) return order;
    if (const auto order = first_bound.own.low <=> other.first_bound.own.low; std::is_neq(order))
      return order;
    if (const auto order = run.bindings <=> other.run.bindings; std::is_neq(order)) return order;
    return run.links.empty() <=> other.run.links.empty();
  }

  void renew(Serial event) {
    renewal = event;
    expiry.renew(event);
  }

  // Call this before looking at the run or the children.
  void hand_down() {
    if (renewal == 0) return;
    run.starts.renew(renewal);
    own_expiry.renew(renewal);
    if (left) left->renew(renewal);
    if (right) right->renew(renewal);
    renewal = 0;
  }

  // Call this when the starts of the run have changed, or `oldest` has reached what was due.
  void note_starts(StartId oldest) {
    const StartSet& starts = run.starts;
    const bool has_oldest = starts.reaches_back_to(oldest);
    own_expiry = {(has_oldest ? starts.stretches().front().last : starts.after()) + 1,
                  has_oldest ? std::optional{starts.first_covers()} : std::nullopt};
  }

  // The children are read next, if only to attach them again.
  std::pair<Tree, Tree> detach() {
    for (const Node* const child : {left.get(), right.get()}) prefetch_bytes(child, kBytesOftenRead);
    hand_down();
    return {std::move(left), std::move(right)};
  }
};

// The event in focus as one reader.
struct RunTree::Probe {
  TermId reader = 0;
  Conditions& conditions;
  const Condition& condition;
  std::uint64_t hash = 0;
  std::vector<KeyRange> keys;  // For each inequality.
  // Only a test of the whole condition shows that the equalities hold for a group, and so do the parts which
  // read the event alone.
  const Node* has_held_for = nullptr;

  // Whether it satisfies all runs of a subtree or none, or just the run at its top, if the keys can tell.
  std::optional<bool> decide(const Node& top, bool with_subtree) const {
    if (with_subtree ? hash < top.first_hash || hash > top.last_hash : hash != top.group.hash) return false;
    bool is_sure =
        has_held_for != nullptr && (with_subtree ? top.is_one_group && top.is_in_group_of(*has_held_for)
                                                 : top.group == has_held_for->group);
    if (with_subtree) conditions.count_tests(condition.bounded_parts.size());
    for (std::size_t i = 0; i < condition.bound_numbers.size(); ++i) {
      const Node::Bound& bound = top.bound(condition.bound_numbers[i]);
      const RangeView& range = with_subtree ? bound.subtree : bound.own;
      const std::optional<bool> holds = i < keys.size()
                                            ? condition.inequalities[i].decide(RangeView{keys[i]}, range)
                                            : condition.bounded_parts[i - keys.size()]->decide(range);
      if (holds == false) return false;
      is_sure = is_sure && holds.has_value();
    }
    return is_sure ? std::optional{true} : std::nullopt;
  }

  bool satisfies(const Node& node) {
    const std::optional<bool> known = decide(node, /*with_subtree=*/false);
    const bool holds = known ? *known : conditions.holds(reader, node.run.bindings);
    if (holds) has_held_for = &node;
    return holds;
  }
};

[[gnu::noinline]] void RunTree::Deleter::operator()(Node* node) const { delete node; }

void RunTree::follow(Branch branch, Serial event) {
  state_ = branch.to;
  if (branch.completes) root_->renew(event);
}

void RunTree::put(Run run) {
  Tree node{new Node};
  const TermSet readers = conditions_->sorted() & conditions_->readers();
  node->group = {conditions_->hash_of_bindings(first_of(readers), run.bindings).value_or(0),
                 conditions_->equated_cells(first_of(readers), run.bindings)};
  node->has_cells = !node->group.cells.empty();
  conditions_->focus_on_bindings(run.bindings);
  for (const std::function<KeyRange()>& range : conditions_->sorted_bounds()) node->keys.push_back(range());
  node->other_bounds.resize(node->keys.size() - 1);
  for (std::size_t i = 0; i < node->keys.size(); ++i) node->bound(i).own = RangeView{node->keys[i]};
  node->priority = hash_bytes(run.bindings);
  node->run = std::move(run);
  node->note_starts(oldest_);
  root_ = unite(std::move(root_), attach(std::move(node), {}, {}));
}

void RunTree::merge(RunTree other) {
  advance_to(other.oldest_);
  other.advance_to(oldest_);
  root_ = unite(std::move(root_), std::move(other.root_));
}

RunTree RunTree::take_satisfied(TermId reader) {
  RunTree satisfied{state_, *conditions_};
  satisfied.oldest_ = oldest_;
  const std::optional<std::uint64_t> hash = conditions_->hash_of_event(reader);
  if (!hash) return satisfied;
  Probe probe{reader, *conditions_, conditions_->of(reader), *hash};
  for (const std::unique_ptr<BoundedPart>& part : probe.condition.bounded_parts) part->read_event();
  for (const Comparison& inequality : probe.condition.inequalities)
    probe.keys.push_back(inequality.event_range());
  std::tie(satisfied.root_, root_) = partition(std::move(root_), probe);
  return satisfied;
}

void RunTree::take_all(std::vector<Run>& out) {
  const auto earlier = static_cast<std::ptrdiff_t>(out.size());
  walk(root_.get(), [&](Run& run) { out.push_back(std::move(run)); });
  root_.reset();
  std::ranges::sort(out.begin() + earlier, out.end(), {}, [](const Run& run) { return run.starts.after(); });
}

void RunTree::drop_through(StartId start, const VisitExpiring& visit) {
  advance_to(start);
  if (root_ && root_->expiry.most_covered) visit_covering(root_.get(), *root_->expiry.most_covered, visit);
  advance_to(start + 1);
}

void RunTree::for_each(const std::function<void(const Run&)>& visit) { walk(root_.get(), visit); }

// Gives `top` its children, and works out what it knows of its subtree.
RunTree::Tree RunTree::attach(Tree top, Tree left, Tree right) const {
  Node& node = *top;
  node.left = std::move(left);
  node.right = std::move(right);
  node.expiry = node.own_expiry;
  const std::size_t bounds = conditions_->sorted_bounds().size();
  for (std::size_t i = 0; i < bounds; ++i) node.bound(i).subtree = node.bound(i).own;
  node.first_hash = node.left ? node.left->first_hash : node.group.hash;
  node.last_hash = node.right ? node.right->last_hash : node.group.hash;
  node.is_one_group = true;

  for (const Node* const child : {node.left.get(), node.right.get()}) {
    if (child == nullptr) continue;
    node.expiry.due = std::min(node.expiry.due, child->expiry.due);
    node.expiry.most_covered = std::max(node.expiry.most_covered, child->expiry.most_covered);
    node.is_one_group = node.is_one_group && child->is_one_group && child->is_in_group_of(node);
    for (std::size_t i = 0; i < bounds; ++i) {
      RangeView& range = node.bound(i).subtree;
      const RangeView& below = child->bound(i).subtree;
      if (below.low < range.low) range.low = below.low;
      if (below.high > range.high) range.high = below.high;
    }
  }
  return top;
}

// All of `left` comes before all of `right`.
RunTree::Tree RunTree::join(Tree left, Tree right) const {
  if (!left || !right) return left ? std::move(left) : std::move(right);
  if (left->priority > right->priority) {
    auto [before, after] = left->detach();
    return attach(std::move(left), std::move(before), join(std::move(after), std::move(right)));
  }
  auto [before, after] = right->detach();
  return attach(std::move(right), join(std::move(left), std::move(before)), std::move(after));
}

RunTree::Tree RunTree::unite(Tree a, Tree b) const {
  if (!a || !b) return a ? std::move(a) : std::move(b);
  if (a->priority < b->priority) a.swap(b);
  auto [left, right] = a->detach();
  auto [before, after] = split(std::move(b), *a);
  return attach(std::move(a), unite(std::move(left), std::move(before)),
                unite(std::move(right), std::move(after)));
}

// Returns what comes before `pivot`, and what comes after it. `pivot` absorbs a run that is its equal.
std::pair<RunTree::Tree, RunTree::Tree> RunTree::split(Tree top, Node& pivot) const {
  if (!top) return {};
  // Most trees that are merged interleave in few places.
  const bool is_same_group = top->is_one_group && top->is_in_group_of(pivot);
  const RangeView& keys = top->first_bound.subtree;
  const KeyView& key = pivot.first_bound.own.low;
  if (is_same_group ? keys.high < key : top->last_hash < pivot.group.hash) return {std::move(top), Tree{}};
  if (is_same_group ? keys.low > key : top->first_hash > pivot.group.hash) return {Tree{}, std::move(top)};
  auto [left, right] = top->detach();
  const std::partial_ordering order = *top <=> pivot;
  if (std::is_lt(order)) {
    auto [before, after] = split(std::move(right), pivot);
    return {attach(std::move(top), std::move(left), std::move(before)), std::move(after)};
  }
  if (std::is_gt(order)) {
    auto [before, after] = split(std::move(left), pivot);
    return {std::move(before), attach(std::move(top), std::move(after), std::move(right))};
  }
  refreshed(pivot).absorb(std::move(refreshed(*top)), *conditions_);
  pivot.note_starts(oldest_);
  return {std::move(left), std::move(right)};
}

// Returns the runs that are satisfied, and the others.
std::pair<RunTree::Tree, RunTree::Tree> RunTree::partition(Tree top, Probe& probe) const {
  if (!top) return {};
  if (const std::optional<bool> all = probe.decide(*top, /*with_subtree=*/true))
    return *all ? std::pair{std::move(top), Tree{}} : std::pair{Tree{}, std::move(top)};
  const bool holds = probe.satisfies(*top);
  auto [left, right] = top->detach();
  auto [left_met, left_unmet] = partition(std::move(left), probe);
  auto [right_met, right_unmet] = partition(std::move(right), probe);
  if (holds) {
    return {attach(std::move(top), std::move(left_met), std::move(right_met)),
            join(std::move(left_unmet), std::move(right_unmet))};
  }
  return {join(std::move(left_met), std::move(right_met)),
          attach(std::move(top), std::move(left_unmet), std::move(right_unmet))};
}

void RunTree::advance_to(StartId start) {
  oldest_ = std::max(oldest_, start);
  root_ = catch_up(std::move(root_));
}

RunTree::Tree RunTree::catch_up(Tree top) const {
  if (!top || top->expiry.due > oldest_) return top;
  auto [left, right] = top->detach();
  left = catch_up(std::move(left));
  right = catch_up(std::move(right));
  if (top->own_expiry.due <= oldest_) {
    if (refreshed(*top).starts.empty()) return join(std::move(left), std::move(right));
    top->note_starts(oldest_);
  }
  return attach(std::move(top), std::move(left), std::move(right));
}

// Visits the runs whose match from the oldest start covers so much. Returns whether more are wanted.
bool RunTree::visit_covering(Node* top, Serial covered, const VisitExpiring& visit) const {
  if (top == nullptr || top->expiry.most_covered != covered) return true;
  top->hand_down();
  if (top->own_expiry.most_covered == covered && !visit(refreshed(*top))) return false;
  return visit_covering(top->left.get(), covered, visit) && visit_covering(top->right.get(), covered, visit);
}

void RunTree::walk(Node* top, const std::function<void(Run&)>& visit) const {
  if (top == nullptr) return;
  top->hand_down();
  walk(top->left.get(), visit);
  visit(refreshed(*top));
  walk(top->right.get(), visit);
}

Run& RunTree::refreshed(Node& node) const {
  node.run.state = state_;
  node.run.starts.drop_through(oldest_ - 1);
  return node.run;
}

}  // namespace ep::pattern
