#include "formats/table/other_formats.hpp"

#include <fmt/core.h>

#include <array>

#include "files/paths.hpp"
#include "formats/table/words.hpp"

namespace corr::table {
namespace {

using namespace std::string_view_literals;

struct OtherFormat {
  std::string_view signature;
  /// With | between them.
  std::string_view extensions;
  std::string_view name;
  /// With {} for the file.
  std::string_view converter;
};

constexpr std::string_view from_excel =
    R"sh(python -c "import pandas; pandas.read_excel('{}').to_csv('table.csv', index=False)")sh";
constexpr std::string_view from_rds = R"sh(Rscript -e "write.csv(readRDS('{}'), 'table.csv')")sh";
constexpr std::string_view from_rdata = R"sh(Rscript -e "write.csv(get(load('{}')[1]), 'table.csv')")sh";

constexpr std::array<OtherFormat, 12> other_formats{{
    {"PAR1\x15", "parquet|pq", "a Parquet file",
     R"sh(python -c "import pandas; pandas.read_parquet('{}').to_csv('table.csv')")sh"},
    {"ARROW1\0"sv, "feather|arrow", "a Feather file",
     R"sh(python -c "import pandas; pandas.read_feather('{}').to_csv('table.csv')")sh"},
    {"PK\3\4", "xlsx", "an Excel workbook, or another zip archive", from_excel},
    {"\xD0\xCF\x11\xE0", "xls", "an Excel workbook", from_excel},
    {"##fileformat=VCF", "vcf", "a VCF file", "plink2 --vcf '{}' --make-bed --out genotypes"},
    {"BCF\2", "bcf", "a BCF file", "plink2 --bcf '{}' --make-bed --out genotypes"},
    {"X\n\0\0\0"sv, "rds", "an RDS file", from_rds},
    {"RDX2\nX", "rda", "an RData file", from_rdata},
    {"RDX3\nX", "rdata", "an RData file", from_rdata},
    {"\xFD\x37zXZ", "xz", "compressed with xz", "xz --decompress --keep '{}'"},
    {"BZh91AY", "bz2", "compressed with bzip2", "bzip2 --decompress --keep '{}'"},
    {"\x28\xB5\x2F\xFD", "zst", "compressed with Zstandard", "zstd --decompress '{}'"},
}};

std::string complaint(const std::string& file, const OtherFormat& format) {
  return fmt::format("{}: it is {}, which corr does not read; convert it with: {}", file, format.name,
                     fmt::format(fmt::runtime(format.converter), file));
}

bool is_binary(std::string_view start) {
  const auto is_control = [](char c) { return c >= 0 && c < ' ' && c != '\t' && !is_line_end(c); };
  const auto controls = std::count_if(start.begin(), start.end(), is_control);
  return controls >= 4 && 16 * controls >= std::ssize(start);
}

}  // namespace

void refuse_other_formats(ByteStream& stream) {
  const std::string_view start = stream.peek(512);
  for (const OtherFormat& format : other_formats) {
    if (start.starts_with(format.signature)) throw InputError(complaint(stream.name(), format));
  }
  if (!is_binary(start)) return;
  throw InputError(fmt::format("{}: it starts with {}, which is not text; save the table as CSV in UTF-8, or give {}",
                               stream.name(), excerpt(start.substr(0, 8)), mention("format")));
}

void refuse_other_extensions(const std::string& path) {
  const std::string_view name = without_gz(path);
  const std::size_t dot = name.rfind('.');
  for (const OtherFormat& format : other_formats) {
    if (dot != std::string_view::npos && is_listed(name.substr(dot + 1), format.extensions))
      throw UsageError(complaint(path, format));
  }
}

}  // namespace corr::table
