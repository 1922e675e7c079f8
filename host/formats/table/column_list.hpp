#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "formats/table/layout.hpp"

namespace corr::table {

/// The entries of `drop` or `keep`. Plain names are looked up, so that thousands of them cost no more each than one.
class ColumnList {
 public:
  explicit ColumnList(const std::vector<std::string>& entries)
      : entries_(entries), names_(entries.begin(), entries.end()) {
    std::copy_if(entries.begin(), entries.end(), std::back_inserter(patterns_), is_pattern);
  }

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] bool names(std::string_view name) const { return names_.contains(name); }
  [[nodiscard]] bool covers(std::string_view name) const {
    return names(name) ||
           std::any_of(patterns_.begin(), patterns_.end(), [&](std::string_view each) { return matches(each, name); });
  }

  [[nodiscard]] std::vector<std::string> unmatched(const Layout& layout) const {
    std::unordered_set<std::string_view> left = names_;
    for (Index column = 0; column < layout.width() && !left.empty(); ++column) {
      const std::string name = layout.column_name(column);
      left.erase(name);
      for (const std::string_view pattern : patterns_) {
        if (matches(pattern, name)) left.erase(pattern);
      }
    }
    std::vector<std::string> found;
    std::copy_if(entries_.begin(), entries_.end(), std::back_inserter(found),
                 [&](const std::string& entry) { return left.contains(entry); });
    return found;
  }

 private:
  static bool is_pattern(std::string_view entry) { return entry.find('*') != std::string_view::npos; }

  const std::vector<std::string>& entries_;
  std::unordered_set<std::string_view> names_;
  std::vector<std::string_view> patterns_;
};

}  // namespace corr::table
