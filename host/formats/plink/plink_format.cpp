#include "formats/plink/plink_format.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <filesystem>

#include "files/paths.hpp"
#include "formats/plink/bed_file.hpp"
#include "formats/plink/region.hpp"
#include "formats/reading/allowance.hpp"
#include "formats/reading/text_lines.hpp"

namespace corr {
namespace {

constexpr std::string_view bed_magic = "\x6c\x1b";

/// In the letter case of the .bed's own extension.
std::string beside_bed(const std::string& path, const char* lower, const char* upper) {
  return std::filesystem::path(path).replace_extension(path.ends_with(".BED") ? upper : lower);
}

std::string bim_of(const std::string& path) { return beside_bed(path, ".bim", ".BIM"); }
std::string fam_of(const std::string& path) { return beside_bed(path, ".fam", ".FAM"); }

std::vector<std::string> plink_companions(const std::string& path) { return {bim_of(path), fam_of(path)}; }

/// Text tables have the extension .bed too.
bool is_plink_bed(const std::string& path) {
  if (!has_extension(path, ".bed")) return false;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored) || std::filesystem::exists(bim_of(path), ignored)) return true;
  return std::filesystem::is_regular_file(path, ignored) && InputFile(path).head(2) == bed_magic;
}

void check_bed_header(const InputFile& file) {
  const std::string head = file.head(BedFile::header_bytes);
  if (std::ssize(head) < BedFile::header_bytes || !head.starts_with(bed_magic) || (head[2] & ~1) != 0) {
    throw InputError(
        fmt::format("{}: it does not start as PLINK's genotypes do; copy it again or, for a table, give {}",
                    file.name(), mention("format", "text")));
  }
  if (head[2] == 1) return;
  throw InputError(fmt::format("{}: its genotypes lie sample by sample, as before PLINK 1.0; convert it with {}",
                               file.name(), "plink --bfile NAME --keep-allele-order --make-bed"));
}

std::vector<std::string> read_samples(const std::string& path, Allowance& allowance) {
  TextLines lines(path);
  std::vector<std::string> samples;
  std::vector<std::string_view> fields;
  while (const auto line = lines.next()) {
    split_words(*line, " \t", fields);
    if (fields.size() < 5) {
      lines.refuse(
          fmt::format("{} is not a sample's family, IID, father, mother, sex and phenotype, with blanks "
                      "between them; make the files again",
                      quoted_excerpt(*line)));
    }
    allowance.add_name(samples, std::string(fields[1]));
  }
  return samples;
}

/// R writes 100000 as 1e+05.
std::optional<Index> position_of(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const bool sound = error == std::errc() && end == text.end() && std::abs(value) <= last_position;
  return sound && value == std::floor(value) ? std::optional(static_cast<Index>(value)) : std::nullopt;
}

struct VariantList {
  /// The places in the file of those that are kept.
  std::vector<Index> lines{};
  Index in_file = 0;
  /// PLINK leaves out a variant whose position is negative.
  Index excluded = 0;
};

/// Adds the kept variants' names and loci to `info`.
VariantList read_variants(const std::string& path, const std::optional<Region>& region, SourceInfo& info,
                          Allowance& allowance) {
  TextLines lines(path);
  VariantList variants;
  std::vector<std::string_view> fields;
  for (; const auto line = lines.next(); ++variants.in_file) {
    split_words(*line, " \t", fields);
    // The distance in centimorgans may be absent.
    const auto position = fields.size() == 5 || fields.size() == 6 ? position_of(fields.end()[-3]) : std::nullopt;
    if (!position) {
      lines.refuse(
          fmt::format("{} is not a variant's chromosome, id, centimorgans, position and two alleles, with "
                      "blanks between them; make the files again",
                      quoted_excerpt(*line)));
    }
    Locus locus{std::string(fields[0]), *position};
    variants.excluded += *position < 0 ? 1 : 0;
    if (*position < 0 || (region && !region->contains(locus))) continue;
    allowance.add_name(info.variable_names,
                       fields[1] == "." ? fmt::format("{}:{}", fields[0], *position) : std::string(fields[1]));
    allowance.take(static_cast<double>(sizeof locus + locus.chromosome.size() + sizeof(Index)));
    info.loci.push_back(std::move(locus));
    variants.lines.push_back(variants.in_file);
  }
  return variants;
}

void check_bed_size(const InputFile& file, Index variants, Index samples) {
  const Index expected = BedFile::header_bytes + variants * BedFile::line_bytes(samples);
  if (file.size() == expected && variants > 0 && samples > 0) return;
  throw InputError(fmt::format("{}: it has {}, but the {} of {} and the {} of {} {}; copy all three files again",
                               file.name(), counted(file.size(), "byte"), counted(variants, "variant"),
                               bim_of(file.name()), counted(samples, "sample"), fam_of(file.name()),
                               file.size() == expected ? "give no genotype" : fmt::format("take {}", expected)));
}

void apply_min_maf(BedFile& bed, double frequency, int threads) {
  ThreadPool pool(threads > 1 ? threads : 0);
  const Index rare = bed.drop_rarer_than(frequency, pool);
  if (rare > 0) bed.edit_info().skipped.push_back(fmt::format("{} rarer than {}", counted(rare, "variant"), frequency));
  if (bed.info().rows > 0) return;
  throw InputError(fmt::format("{}: no variant's rarer allele has a frequency of {}; lower {}", bed.info().name,
                               frequency, mention("min_maf")));
}

std::unique_ptr<Source> open_plink(const Opening& opening) {
  const std::string& path = opening.path;
  const Reading& reading = opening.reading;
  if (reading.min_maf && !(*reading.min_maf >= 0 && *reading.min_maf <= 0.5)) {
    throw UsageError(fmt::format("{} must be from 0 to 0.5, not {}", mention("min_maf"), *reading.min_maf));
  }
  const auto region = reading.region ? std::optional(Region(*reading.region)) : std::nullopt;
  InputFile file(path);
  check_bed_header(file);
  const auto timer = opening.timeline.measure(Phase::read, file_bytes(bim_of(path)) + file_bytes(fam_of(path)));
  Allowance allowance(path, opening.host_memory);
  SourceInfo info{.name = path, .observation_names = read_samples(fam_of(path), allowance)};
  VariantList variants = read_variants(bim_of(path), region, info, allowance);
  check_bed_size(file, variants.in_file, std::ssize(info.observation_names));
  if (variants.lines.empty()) {
    throw InputError(region ? fmt::format("{}: no variant lies in {}; compare the chromosome and the positions",
                                          bim_of(path), mention("region", printable(*reading.region)))
                            : fmt::format("{}: every position is negative, which excludes its variant", bim_of(path)));
  }
  if (variants.excluded > 0) info.skipped.push_back(counted(variants.excluded, "variant") + " at a negative position");
  const Index outside = variants.in_file - variants.excluded - std::ssize(variants.lines);
  if (outside > 0) info.skipped.push_back(counted(outside, "variant") + " outside the region");
  info.held_bytes = allowance.held();

  auto bed = std::make_unique<BedFile>(std::move(file), std::move(variants.lines), std::move(info));
  if (bed->has_genotypes_in_padding()) {
    bed->edit_info().warnings.push_back(fmt::format(
        "{} seems to hold more samples than {} lists; check that they belong together", path, fam_of(path)));
  }
  if (reading.min_maf > 0) apply_min_maf(*bed, *reading.min_maf, opening.threads);
  return bed;
}

}  // namespace

FormatHandler plink_handler() {
  return {.about = {.name = "plink",
                    .description = "a PLINK .bed file",
                    .reads = {".bed"},
                    .options = {"region", "min_maf"}},
          .recognizes = is_plink_bed,
          .open = open_plink,
          .companions = plink_companions};
}

}  // namespace corr
