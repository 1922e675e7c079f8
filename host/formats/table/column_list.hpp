#pragma once

#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "formats/table/layout.hpp"

namespace corr::table {

/// The entries of `drop` or `keep`. Names are looked up, and so are patterns by the text before their first *, so that
/// thousands of them cost no more each than one.
class ColumnList {
 public:
  explicit ColumnList(const std::vector<std::string>& entries)
      : entries_(entries), names_(entries.begin(), entries.end()) {
    for (const std::string_view entry : entries) {
      const std::size_t star = entry.find('*');
      if (star == std::string_view::npos) continue;
      patterns_.emplace(entry.substr(0, star), entry);
      start_lengths_.insert(star);
    }
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool names(std::string_view name) const { return names_.contains(name); }
  [[nodiscard]] bool covers(std::string_view name) const {
    bool found = names(name);
    for_each_match(name, [&](std::string_view) { found = true; });
    return found;
  }

  [[nodiscard]] std::vector<std::string> unmatched(const Layout& layout) const {
    std::unordered_set<std::string_view> left = names_;
    for (Index column = 0; column < layout.width() && !left.empty(); ++column) {
      const std::string name = layout.column_name(column);
      left.erase(name);
      for_each_match(name, [&](std::string_view pattern) { left.erase(pattern); });
    }
    std::vector<std::string> found;
    std::copy_if(entries_.begin(), entries_.end(), std::back_inserter(found),
                 [&](const std::string& entry) { return left.contains(entry); });
    return found;
  }

 private:
  template <class Visit>
  void for_each_match(std::string_view name, Visit visit) const {
    for (const std::size_t length : start_lengths_) {
      for (auto [next, end] = patterns_.equal_range(name.substr(0, length)); next != end; ++next) {
        if (matches(next->second, name)) visit(next->second);
      }
    }
  }

  const std::vector<std::string>& entries_;
  std::unordered_set<std::string_view> names_;
  std::unordered_multimap<std::string_view, std::string_view> patterns_;
  std::set<std::size_t> start_lengths_;
};

}  // namespace corr::table
