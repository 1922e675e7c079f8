#pragma once

#include <corr/request.hpp>
#include <memory>
#include <string>
#include <vector>

#include "core/memory_meter.hpp"
#include "core/timeline.hpp"

namespace corr {

/// Turns Data into sources, with one host budget for all of them.
class InputOpener {
 public:
  /// What a file is to the request, which decides what it may be and how messages name its options.
  struct Role {
    /// For an array.
    std::string_view name = "x";
    bool is_second = false;
    /// Whether one row or one column of values is one variable, whatever Reading::by says.
    bool takes_vector = false;
    /// See Opening::unmatched.
    std::vector<std::string>* unmatched = nullptr;
    /// Whether it may be 3-D.
    bool takes_stack = false;
  };

  InputOpener(const Options& options, int threads, Index host_budget, Timeline& timeline, bool order_matters = false)
      : options_(options),
        threads_(threads),
        host_budget_(host_budget),
        timeline_(timeline),
        order_matters_(order_matters) {}

  std::shared_ptr<const Source> open(const Data& data, const Reading& reading, const Role& role);

  /// What the opened files hold in memory.
  [[nodiscard]] Index held_bytes() const { return held_bytes_; }
  /// The files' own, with their mention()s.
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }
  /// Throws InputError if a source has changed since it was opened.
  void check_unchanged() const;

 private:
  std::shared_ptr<const Source> open_any(const Data& data, const Reading& reading, const Role& role);
  std::shared_ptr<const Source> open_file(const std::string& path, const Reading& reading, const Role& role);

  const Options& options_;
  int threads_;
  Index host_budget_;
  Timeline& timeline_;
  bool order_matters_;
  Index held_bytes_ = 0;
  std::vector<MemoryCharge> charges_;
  std::vector<std::string> warnings_;
  std::vector<std::shared_ptr<const Source>> opened_;
};

/// Whether opening takes so long that the GPU should start meanwhile, in case the job wants it.
bool opens_slowly(const Data& data, const Reading& reading);

}  // namespace corr
