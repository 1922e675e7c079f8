#pragma once

#include <corr/option_table.hpp>
#include <functional>
#include <type_traits>
#include <utility>

#include "core/text.hpp"
#include "request/option_values.hpp"

// What the rows of the tables of options are made of.
namespace corr {

template <>
inline constexpr std::array names_of<bool>{"no"sv, "yes"sv};

/// A kind of value: how a manual shows it, and `parse`, which reads it.
template <class Parse>
struct ValueKind {
  Option::Takes takes;
  std::string placeholder;
  Parse parse;
  std::string implied{};
};

/// Makes a kind of value from a function of one text.
template <class Parse>
auto parsed_by(std::string placeholder, Parse parse, Option::Takes takes = Option::Takes::value) {
  const auto parse_text = [parse](const OptionValue& value) { return parse(text_of(value)); };
  return ValueKind<decltype(parse_text)>{takes, std::move(placeholder), parse_text};
}

template <class Enum>
auto a_choice(std::string_view implied = {}) {
  auto kind = parsed_by(join(names_of<Enum>, "|"),
                        [](std::string_view text) { return static_cast<Enum>(parse_choice(text, names_of<Enum>)); });
  kind.implied = implied;
  return kind;
}

template <class Enum>
auto some_choices(std::string placeholder) {
  const auto parse = [](const OptionValue& value) {
    std::vector<Enum> chosen;
    for (const std::string& item : items_of(value))
      chosen.push_back(static_cast<Enum>(parse_choice(item, names_of<Enum>)));
    if (chosen.empty()) throw UsageError("expected at least one of " + join(names_of<Enum>, ", "));
    return chosen;
  };
  return ValueKind<decltype(parse)>{Option::Takes::list, std::move(placeholder), parse};
}

inline auto a_switch() {
  auto kind = a_choice<bool>("yes");
  kind.takes = Option::Takes::nothing;
  kind.placeholder.clear();
  return kind;
}

inline auto an_integer(std::string placeholder, Index least, Index most = std::numeric_limits<Index>::max()) {
  return parsed_by(std::move(placeholder), [=](std::string_view text) { return parse_integer(text, least, most); });
}

inline auto a_number(std::string placeholder) { return parsed_by(std::move(placeholder), &parse_number); }
inline auto a_size() { return parsed_by("SIZE", &parse_size); }
inline auto a_path() { return parsed_by("FILE", &parse_path, Option::Takes::path); }
inline auto a_text(std::string placeholder) {
  return parsed_by(std::move(placeholder), [](const std::string& text) { return text; });
}
inline auto a_list(std::string placeholder) {
  return ValueKind<decltype(&items_of)>{Option::Takes::list, std::move(placeholder), items_of};
}
inline auto some_data() { return ValueKind<decltype(&data_of)>{Option::Takes::data, "FILE", data_of}; }

/// The options of a Request, or of Resources, with the way to set each.
template <class Target>
class OptionRows {
 public:
  /// `field` gives the place in the target that takes the value.
  template <class Parse, class Field>
  void add(Step step, std::string name, ValueKind<Parse> kind, Field field, std::string help) {
    options_.push_back({std::move(name), step, kind.takes, kind.placeholder, std::move(help), kind.implied});
    setters_.emplace_back([parse = kind.parse, field](Target& target, const OptionValue& value) {
      auto& place = std::invoke(field, target);
      constexpr bool is_text = std::is_convertible_v<decltype(place), std::string_view>;
      if constexpr (!is_text && requires { place.push_back(parse(value).front()); }) {
        for (auto& item : parse(value)) place.push_back(std::move(item));
      } else {
        place = parse(value);
      }
    });
  }

  [[nodiscard]] std::span<const Option> options() const { return options_; }

  void set(Target& target, std::string_view name, const OptionValue& value) const {
    for (std::size_t row = 0; row < options_.size(); ++row) {
      if (options_[row].name != name) continue;
      try {
        return setters_[row](target, value);
      } catch (const UsageError& error) {
        throw UsageError(mention(name) + ": " + std::string(error.text()));
      }
    }
    throw UsageError("there is no option " + mention(name));
  }

 private:
  std::vector<Option> options_;
  std::vector<std::function<void(Target&, const OptionValue&)>> setters_;
};

}  // namespace corr
