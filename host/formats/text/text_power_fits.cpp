#include "formats/text/text_power_fits.hpp"

#include <optional>

#include "formats/text/fields.hpp"
#include "formats/text/text_format.hpp"
#include "model/function.hpp"
#include "model/scale_free.hpp"

namespace corr {
namespace {

class PowerFits : public Output {
 public:
  using Output::Output;

  [[nodiscard]] Needs needs(const Job& /*job*/, const WriterResources& resources) const override {
    return {text_options(path(), resources).buffer_bytes};
  }

  void connect(const Job& job, const WriterResources& resources, Sinks& sinks) override {
    const TextOptions options = text_options(path(), resources);
    separator_ = options.separator;
    stream_ = std::make_unique<TextStream>(file(), options, gzip::Content::digits, resources.pool);
    fit_ = std::make_unique<ScaleFreeFit>(powers_to_try(job.function));
    sinks.bands.push_back(fit_.get());
  }

  void finish(const Job& /*job*/) override {
    std::string text;
    for (const char* name : {"power", "r2", "slope", "mean_k", "median_k", "max_k"}) text.append(name) += separator_;
    text.back() = '\n';
    for (const PowerFit& fit : fit_->result().fits) {
      for (const double value : {fit.power, fit.r2, fit.slope, fit.mean_k, fit.median_k, fit.max_k}) {
        std::array<char, number_bytes> digits{};
        text.append(digits.data(), put_number(value, digits.data())) += separator_;
      }
      text.back() = '\n';
    }
    stream_->write(text);
    stream_->finish();
  }

 private:
  char separator_ = '\t';
  std::unique_ptr<TextStream> stream_;
  std::unique_ptr<ScaleFreeFit> fit_;
};

}  // namespace

std::unique_ptr<Output> create_power_fits(const std::string& path) { return std::make_unique<PowerFits>(path); }

}  // namespace corr
