#include <array>
#include <cstdint>

#include "formats/plink/plink_format.hpp"
#include "opening.hpp"

/// The input is a region, the .fam, the .bim and the .bed, with | between them.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace corr;
  using namespace corr::fuzz;
  std::string_view rest(reinterpret_cast<const char*>(data), size);
  const auto next_part = [&] {
    const std::string_view part = rest.substr(0, rest.find('|'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    return part;
  };
  Reading reading;
  if (const std::string_view region = next_part(); !region.empty()) reading.region = region;
  if (size % 2 == 1) reading.min_maf = 0.2;
  file_with("g.fam", next_part());
  file_with("g.bim", next_part());
  if (const auto source = open_or_refuse(plink_handler().open, file_with("g.bed", rest), reading))
    read_corners(*source);
  return 0;
}
