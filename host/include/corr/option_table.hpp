#pragma once

#include <corr/export.hpp>
#include <corr/request.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// Every option by name, so that a front needs no list of its own: "top_k" is the command's --top-k and Python's top_k=.
namespace corr {

/// The steps of a job in their order, and then what concerns the run as a whole.
enum class Step { read, prepare, statistic, function, result, machine, checks };

struct Option {
  enum class Takes {
    /// "yes" or "no", which a flag says by being there.
    nothing,
    /// One word or number.
    value,
    /// Several, also as one text with commas. Setting it again adds to them.
    list,
    /// A file to write.
    path,
    /// A file to read, or any Data. Setting "input" again adds to Batch::more_inputs.
    data
  };

  std::string name;
  Step step;
  Takes takes;
  /// What stands for the value in a manual: "N", "rows|columns".
  std::string placeholder;
  /// One line, which may hold mention()s. Empty for the with_ form of another option.
  std::string help;
  /// The value that it has when given without one; empty if it needs one.
  std::string implied{};
};

/// A value as the user would type it, or its items, or data.
using OptionValue = std::variant<std::string, std::vector<std::string>, Data>;

CORR_API std::span<const Option> request_options();
CORR_API std::span<const Option> resource_options();

/// Each throws a UsageError that names the option, if there is none such or the value does not suit it.
CORR_API void set_option(Request& request, std::string_view name, const OptionValue& value);
CORR_API void set_option(Resources& resources, std::string_view name, const OptionValue& value);
/// A literal could also convert to Data, as a path, so it would be ambiguous without this.
template <class Target>
void set_option(Target& target, std::string_view name, const char* text) {
  set_option(target, name, OptionValue(std::string(text)));
}

/// These read the whole of a value, or throw a UsageError that says what was expected.
/// A size is such as 512M or 1.5G, in powers of 1,024, and a shape such as 5000x300.
CORR_API Index parse_size(std::string_view text);
CORR_API Shape parse_shape(std::string_view text);
CORR_API std::string parse_path(std::string_view text);
/// The index of `text` among `names`.
CORR_API std::size_t parse_choice(std::string_view text, std::span<const std::string_view> names);

}  // namespace corr
