#pragma once

#include <corr/preparation.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace corr {

/// The paths after its @ signs.
std::vector<std::string> files_listed_in(const NameList& list);

/// A NameList with its files read, and what of it has matched so far.
class ListChoice {
 public:
  /// What there is to choose from.
  struct Axis {
    Index count;
    /// Each is empty or has `count` items. The indices are those that the user knows, if some have been dropped.
    std::span<const std::string> names;
    std::span<const Index> indices{};
  };

  /// Throws InputError if a file cannot be read, or there is no entry.
  ListChoice(std::string option, const NameList& list);

  [[nodiscard]] bool has_only_indices() const;
  /// The places that the list keeps, ascending. It may choose from several axes.
  std::vector<Index> choose(const Axis& axis);
  /// Throws InputError for an entry that matched nothing. `what` is such as "variable of counts.csv".
  void require_matches(std::string_view what) const;

 private:
  struct Entry {
    std::string text;
    bool matched = false;
  };

  void add(std::string_view text);
  void add_lines_of(const std::string& path);
  void mark_names(std::span<const std::string> names, std::vector<bool>& listed);
  void mark_indices(const Axis& axis, std::vector<bool>& listed);

  std::string option_;
  bool leaves_out_ = false;
  std::vector<Entry> entries_;
  /// What the last axis has, for a message.
  std::string example_;
};

}  // namespace corr
