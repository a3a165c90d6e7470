#include "reports/grouping.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <tuple>

namespace warpfuzz {
namespace {

using Cases = std::span<const std::vector<Mark>* const>;
using Name = std::string_view;
/// `Cluster` holds the findings of one case that are views of one mistake, in the order they came.
using Cluster = std::vector<Name>;

/// Gives the identities of a race that was seen from either side one name.
class Aliases {
 public:
  explicit Aliases(Cases cases) {
    std::map<Name, Name> first_with_sides;
    for (const std::vector<Mark>* marks : cases) {
      for (const Mark& mark : *marks) {
        if (mark.sides.empty()) continue;
        const Name one = name_of(first_with_sides.try_emplace(mark.sides, mark.identity).first->second);
        const Name other = name_of(mark.identity);
        if (one != other) smaller_[std::max(one, other)] = std::min(one, other);
      }
    }
  }

  Name name_of(Name identity) const {
    for (auto found = smaller_.find(identity); found != smaller_.end(); found = smaller_.find(identity))
      identity = found->second;
    return identity;
  }

 private:
  std::map<Name, Name> smaller_;
};

std::vector<Cluster> clusters_of(Cases cases, const Aliases& aliases, Standing standing) {
  std::vector<Cluster> clusters;
  for (const std::vector<Mark>* marks : cases) {
    std::map<size_t, Cluster> by_cause;
    for (size_t i = 0; i < marks->size(); ++i) {
      const Mark& mark = (*marks)[i];
      if (mark.relation.standing != standing) continue;
      Cluster& cluster = by_cause[standing == Standing::Symptom ? i : mark.relation.cause];
      const Name name = aliases.name_of(mark.identity);
      if (std::ranges::find(cluster, name) == cluster.end()) cluster.push_back(name);
    }
    for (auto& [cause, cluster] : by_cause) clusters.push_back(std::move(cluster));
  }
  return clusters;
}

/// Returns the name that is in the most clusters, and of those the one that leads the most.
Name commonest_in(const std::vector<Cluster>& clusters) {
  std::map<Name, std::pair<size_t, size_t>> counts;
  for (const Cluster& cluster : clusters) {
    for (const Name name : cluster) ++counts[name].first;
    ++counts[cluster.front()].second;
  }
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

Group gather(Cases cases, const Aliases& aliases, Name name, Standing standing) {
  Group group = {.standing = standing};
  std::set<Name> identities;
  for (size_t number = 0; number < cases.size(); ++number) {
    for (const Mark& mark : *cases[number]) {
      if (mark.relation.standing > std::max(standing, Standing::Later)) continue;
      if (aliases.name_of(mark.identity) != name) continue;
      if (group.cases.empty() || group.cases.back() != number) group.cases.push_back(number);
      if (mark.relation.standing == standing) identities.insert(mark.identity);
    }
  }
  group.identity = *identities.begin();
  return group;
}

}  // namespace

std::vector<Mark> marks_of(std::span<const Finding> findings, SourceLines& sources) {
  const std::vector<Relation> relations = relate(findings);
  std::vector<Mark> marks;
  marks.reserve(findings.size());
  for (size_t i = 0; i < findings.size(); ++i)
    marks.push_back({identity_of(findings[i], sources), sides_of(findings[i]), relations[i]});
  return marks;
}

/// Finds a greedy cover, in which twins make one group unless each also comes without the other.
std::vector<Group> group_cases(Cases cases) {
  const Aliases aliases(cases);
  std::vector<Group> groups;
  std::set<Name> explained;
  for (const Standing standing : {Standing::First, Standing::Later, Standing::Symptom}) {
    std::vector<Cluster> clusters = clusters_of(cases, aliases, standing);
    std::erase_if(clusters, [&](const Cluster& cluster) {
      return std::ranges::any_of(cluster, [&](Name name) { return explained.contains(name); });
    });
    for (const Cluster& cluster : clusters) explained.insert(cluster.begin(), cluster.end());
    while (!clusters.empty()) {
      const Name name = commonest_in(clusters);
      groups.push_back(gather(cases, aliases, name, standing));
      std::erase_if(clusters, [&](const Cluster& cluster) { return std::ranges::count(cluster, name) > 0; });
    }
  }
  return groups;
}

}  // namespace warpfuzz
