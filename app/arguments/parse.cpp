#include "arguments/parse.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <corr/option_table.hpp>
#include <corr/version.hpp>
#include <span>

#include "bench/bench.hpp"
#include "commands/commands.hpp"
#include "terminal/console.hpp"

namespace corr::app {
namespace {

constexpr auto introduction = R"(Correlates every variable of a file with every other, on the GPU or the CPU.
A job needs --input and --out. Each other flag belongs to one of five steps, which run in this order:
  read -> prepare -> statistic -> function of the matrix -> result (a matrix, edges or a summary)
)";

constexpr auto examples = R"(Examples:
  corr generate --shape 500x100 --out A.bin
  corr --input A.bin --out res.bin --validate
  corr -i data/genes.gct --transform log2p1 --method spearman -o r.csv --heatmap r.png
  corr -i data/prices.csv --by columns --transform log-returns -o -
  corr -i counts.h5ad --normalize cpm --transform log2p1 --top-k 10 --sign positive -o edges.tsv
  corr -i genotypes.bed --within 250kb --threshold 0.8 --fields row,col,r2 -o ld.tsv

Exit status: 0 done, 1 bad input or a failed run, 2 wrong usage, 3 validation failed.)";

/// The heading of each Step in the help.
constexpr std::array<const char*, 7> headings{"1. Read",   "2. Prepare", "3. Statistic", "4. Function of the matrix",
                                              "5. Result", "Machine",    "Checks"};

const char* heading_of(Step step) { return headings.at(static_cast<std::size_t>(step)); }

using Setter = std::function<void(const std::string&)>;

CLI::Option* add_flag(CLI::App& command, const std::string& names, const std::string& placeholder,
                      const std::string& help, const Setter& set) {
  const auto set_each = [set](const CLI::results_t& texts) {
    for (const std::string& text : texts) set(text);
    return true;
  };
  return command.add_option(names, CLI::callback_t(set_each), help)->type_name("value")->option_text(placeholder);
}

/// A flag that the library does not know, whose errors must name it here.
template <class Target, class Parse>
CLI::Option* add_own_flag(CLI::App& command, const std::string& flag, const std::string& placeholder,
                          const std::string& help, Target& target, Parse parse) {
  return add_flag(command, flag, placeholder, help, [flag, &target, parse](const std::string& text) {
    try {
      target = parse(text);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("{}: {}", flag, error.text()));
    }
  });
}

using Words = std::span<const char* const>;

/// Whether the words could give the flag, or ask for the help that lists it. CLI11 compares each flag that is declared
/// with all before it, which for all of corr's takes longer than a small job.
bool may_concern(Words words, std::string_view flag) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    if (word.starts_with("--")) return word.starts_with(flag) || word.starts_with("--help");
    return word.starts_with('-') && word.find('h') != std::string_view::npos;
  });
}

/// The flag for one of the library's options. One without help is left out of --help.
template <class Target>
void add_option(CLI::App& command, const Option& option, Target& target, Words words) {
  const std::string letter = option.name == "input" ? "-i," : option.name == "out" ? "-o," : "";
  const std::string names = letter + spell_as_flag({option.name, ""});
  if (letter.empty() && !may_concern(words, names)) return;
  const std::string help = spell(option.help, spell_as_flag);
  const Setter set = [&option, &target](const std::string& text) { set_option(target, option.name, text); };
  CLI::Option* flag = option.takes == Option::Takes::nothing ? command.add_flag_callback(
                                                                   names, [&option, set] { set(option.implied); }, help)
                                                             : add_flag(command, names, option.placeholder, help, set);
  if (option.takes == Option::Takes::list) flag->take_all();
  if (option.name == "input") flag->option_text("FILE...")->expected(1, -1)->allow_extra_args()->take_all();
  if (option.takes != Option::Takes::nothing && !option.implied.empty()) {
    flag->option_text("[" + option.placeholder + "]")->expected(0, 1)->default_str(option.implied);
  }
  flag->group(help.empty() ? "" : heading_of(option.step));
}

/// What was typed, and where the flags' values go. `invocation` also takes those that the commands share.
struct Values {
  Words words;
  Invocation invocation{};
  Sample sample{};
  std::optional<Shape> forum_shape{};
  bench::BenchOptions bench{};
};

/// Every command takes these, so that one script can pass them to all.
void add_machine(CLI::App& command, Values& values) {
  Invocation& invocation = values.invocation;
  for (const Option& option : request_options()) {
    if (option.step == Step::machine) add_option(command, option, invocation.request, values.words);
  }
  for (const Option& option : resource_options()) add_option(command, option, invocation.resources, values.words);
}

CLI::Option* add_quiet(CLI::App& command, Invocation& invocation) {
  return command.add_flag("-q,--quiet", invocation.quiet, "Say nothing but warnings and errors");
}

void add_main_job(CLI::App& app, Values& values) {
  Invocation& invocation = values.invocation;
  const auto add_steps = [&](Step first, Step last) {
    for (const Option& option : request_options()) {
      if (option.name == "powers" || option.name == "soft_threshold") continue;
      if (first <= option.step && option.step <= last) add_option(app, option, invocation.request, values.words);
    }
  };
  add_steps(Step::read, Step::result);
  add_machine(app, values);
  add_steps(Step::checks, Step::checks);
  app.add_flag("--dry-run", invocation.dry_run, "Print the plan and stop")->group(heading_of(Step::checks));
  add_quiet(app, invocation)->group(heading_of(Step::checks));
}

CLI::App& add_command(CLI::App& parent, const std::string& name, const std::string& help, Values& values) {
  CLI::App& command = *parent.add_subcommand(name, help);
  add_quiet(command, values.invocation);
  add_machine(command, values);
  return command;
}

std::uint64_t parse_seed(std::string_view text) {
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), seed);
  if (error == std::errc{} && end == text.end()) return seed;
  throw UsageError(fmt::format("expected a whole number from 0 to 2^64 - 1, not '{}'", text));
}

void add_generate(CLI::App& app, Values& values) {
  CLI::App& command = add_command(app, "generate", "Write random rows in correlated groups", values);
  Sample& sample = values.sample;
  add_own_flag(command, "--shape", "MxN", "Variables x observations", sample.shape, parse_shape)->required();
  add_flag(command, "-o,--out", "FILE", ".bin, .npy, .csv, .tsv, text also as .gz; - is standard output",
           [&values](const std::string& path) { set_option(values.invocation.request, "out", path); })
      ->required();
  add_own_flag(command, "--seed", "S", "The same seed gives the same values (default 0)", sample.seed, parse_seed);
  add_own_flag(command, "--dtype", "f32|f64", "Default f32", sample.dtype,
               [](std::string_view text) { return static_cast<Precision>(parse_choice(text, names_of<Precision>)); });
}

void add_soft_threshold(CLI::App& app, Values& values) {
  Invocation& invocation = values.invocation;
  CLI::App& command =
      add_command(app, "soft-threshold", "Try powers of the adjacency, as WGCNA's pickSoftThreshold does", values);
  constexpr std::array left_out{"fisher_z"sv, "power"sv, "tom"sv, "distance"sv, "soft_threshold"sv};
  for (const Option& option : request_options()) {
    const bool before_the_search = option.step <= Step::function && std::ranges::count(left_out, option.name) == 0;
    if (before_the_search || option.step == Step::checks || option.name == "out" || option.name == "labels_out") {
      add_option(command, option, invocation.request, values.words);
    }
  }
  command.add_flag("--dry-run", invocation.dry_run, "Print the plan and stop")->group(heading_of(Step::checks));
}

void add_bench(CLI::App& app, Values& values) {
  CLI::App& bench = *app.add_subcommand("bench", "Measure where the time goes on this machine");
  CLI::App& forum = add_command(bench, "forum", "A first program, pinned and not, beside corr", values);
  CLI::App& memory = add_command(bench, "memory", "Allocations and transfers against their size", values);
  add_own_flag(forum, "--shape", "MxN", "Default 5000x5000", values.forum_shape, parse_shape);
  for (CLI::App* command : {&forum, &memory}) {
    add_own_flag(*command, "--report", "FILE", "Write the measurements as JSON", values.bench.report, parse_path);
  }
}

std::function<void()> chosen_bench(const CLI::App& command, const Values& values) {
  if (command.get_subcommands().empty()) throw UsageError("bench: say which, forum or memory");
  bench::BenchOptions options = values.bench;
  if (values.forum_shape) {
    options.rows = values.forum_shape->rows;
    options.columns = values.forum_shape->columns;
  }
  options.resources = values.invocation.resources;
  options.device = values.invocation.request.options.device;
  options.quiet = values.invocation.quiet;
  return [options, run = command.got_subcommand("forum") ? bench::run_forum : bench::run_memory] { run(options); };
}

std::function<void()> chosen_command(const CLI::App& app, const Values& values) {
  if (app.get_subcommands().empty()) return [values] { run_correlate(values.invocation); };
  const CLI::App& command = *app.get_subcommands().front();
  for (const CLI::Option* flag : app.parse_order()) {
    if (flag->get_group() != heading_of(Step::machine) && flag->get_name() != "--quiet") {
      throw UsageError(fmt::format("{} cannot come before '{}'; see corr {} --help", flag->get_name(),
                                   command.get_name(), command.get_name()));
    }
  }
  if (command.get_name() == "info") return [values] { run_info(values.invocation.resources); };
  if (command.get_name() == "soft-threshold") return [values] { run_soft_threshold(values.invocation); };
  if (command.get_name() == "bench") return chosen_bench(command, values);
  return [values] { run_generate(values.sample, values.invocation); };
}

}  // namespace

std::function<void()> parse_command(int argc, const char* const* argv) {
  Values values{.words = Words(argv, argc)};
  CLI::App app(introduction, "corr");
  app.get_formatter()->column_width(30);
  app.require_subcommand(0, 1);
  add_soft_threshold(app, values);
  add_generate(app, values);
  add_bench(app, values);
  add_command(app, "info", "Show the version, the GPUs and the BLAS", values);
  app.set_version_flag("--version", fmt::format("corr {}", version()));
  app.footer(examples);
  add_main_job(app, values);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& request) {
    return [text = std::string(request.what())] { print(text + "\n"); };
  } catch (const CLI::CallForHelp&) {
    return [text = app.help()] { print(text); };
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see corr --help", error.what()));
  }
  return chosen_command(app, values);
}

}  // namespace corr::app
