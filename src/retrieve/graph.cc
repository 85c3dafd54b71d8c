#include "retrieve/graph.h"

#include "base/pace.h"
#include "base/prefetch.h"

namespace lede {

float Graph::Read(uint32_t node, Micros now, size_t limit, std::vector<Link>& links) const {
  const Shard& shard = shards_[node % kShards];
  const std::lock_guard lock(shard.mutex);
  const auto entry = shard.nodes.find(node);
  if (entry == shard.nodes.end()) return 0;
  const Node& found = entry->second;
  const float kept = now - found.time < half_life() / 32
                         ? 1
                         : static_cast<float>(Remaining(now - found.time, half_life()));
  const auto added = links.insert(
      links.end(), found.links.begin(),
      found.links.begin() + static_cast<ptrdiff_t>(std::min(limit, found.links.size())));
  if (kept < 1) std::for_each(added, links.end(), [kept](Link& link) { link.weight *= kept; });
  return kept * found.total;
}

void Graph::Prefetch(std::span<const Link> nodes, size_t limit) const {
  for (const Link& node : nodes) __builtin_prefetch(&shards_[node.item % kShards]);
  for (const Link& node : nodes) {
    const Shard& shard = shards_[node.item % kShards];
    const std::lock_guard lock(shard.mutex);
    shard.nodes.prefetch(node.item);
  }
  for (const Link& node : nodes) {
    const Shard& shard = shards_[node.item % kShards];
    const std::lock_guard lock(shard.mutex);
    const auto entry = shard.nodes.find(node.item);
    if (entry == shard.nodes.end()) continue;
    const std::span<const Link> links = entry->second.links;
    lede::Prefetch(links.first(std::min(limit, links.size())));
  }
}

void Graph::Add(uint32_t node, std::span<const Link> links, Micros time) {
  if (size_ >= kMaxNodes) DropLightestNodes(time);
  Shard& shard = shards_[node % kShards];
  const std::lock_guard lock(shard.mutex);
  const auto [entry, is_new] = shard.nodes.try_emplace(node, Node{time});
  size_ += is_new;
  Node& counts = entry->second;
  if (std::exchange(counts.is_saved, false)) unsaved_.push_back(node);
  // In steps, so that most additions touch one link.
  if (time - counts.time >= half_life() / 32 || counts.total > 1.05F * shape_.window) {
    const float kept = std::min(static_cast<float>(Remaining(time - counts.time, half_life())),
                                shape_.window / counts.total);
    counts.time = std::max(time, counts.time);
    counts.total *= kept;
    for (Link& link : counts.links) link.weight *= kept;
    while (!counts.links.empty() && counts.links.back().weight < 0.01F) counts.links.pop_back();
  }
  const float kept =
      time < counts.time ? static_cast<float>(Remaining(counts.time - time, half_life())) : 1;
  for (const Link& link : links) Count({link.item, kept * link.weight}, counts);
}

void Graph::Count(Link link, Node& node) const {
  node.total += link.weight;
  std::vector<Link>& links = node.links;
  if (const auto same = std::ranges::find(links, link.item, &Link::item); same != links.end()) {
    same->weight += link.weight;
    return Promote(links, same);
  }
  if (links.size() == shape_.max_links) {
    const float toll = std::min(link.weight, links.back().weight);
    for (Link& other : links) other.weight -= toll;
    while (!links.empty() && links.back().weight <= 0) links.pop_back();
    link.weight -= toll;
  }
  if (link.weight <= 0) return;
  links.push_back(link);
  Promote(links, links.end() - 1);
}

void Graph::DropLightestNodes(Micros now) {
  std::vector<std::pair<double, uint32_t>> totals;
  for (const Shard& shard : shards_) {
    for (const auto& [key, node] : shard.nodes) {
      totals.emplace_back(node.total * Remaining(now - node.time, half_life()), key);
    }
    Pace();
  }
  const auto first_kept = totals.begin() + kMaxNodes / 4;
  std::nth_element(totals.begin(), first_kept, totals.end());
  for (const auto& [total, key] : std::span(totals.begin(), first_kept)) {
    Shard& shard = shards_[key % kShards];
    const std::lock_guard lock(shard.mutex);
    if (shard.nodes.extract(key).mapped().is_saved) unsaved_.push_back(key);
    --size_;
  }
}

void Graph::Save(absl::FunctionRef<void(uint32_t, std::optional<std::string>)> visit) {
  stored::Node stored;
  for (const uint32_t key : std::exchange(unsaved_, {})) {
    auto& nodes = shards_[key % kShards].nodes;
    const auto entry = nodes.find(key);
    if (entry == nodes.end()) {
      visit(key, std::nullopt);
      continue;
    }
    entry->second.is_saved = true;
    stored.Clear();
    stored.set_time(entry->second.time);
    stored.set_total(entry->second.total);
    for (const Link& link : entry->second.links) {
      stored.add_targets(link.item);
      stored.add_weights(link.weight);
    }
    visit(key, stored.SerializeAsString());
    Pace();
  }
}

void Graph::Restore(uint32_t node, const stored::Node& stored) {
  Node& counts = shards_[node % kShards].nodes[node] = {stored.time(), stored.total()};
  ++size_;
  for (int i = 0; i < stored.targets_size(); ++i) {
    counts.links.push_back({stored.targets(i), stored.weights(i)});
  }
}

}  // namespace lede
