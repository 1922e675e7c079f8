// A user's program, built against the installed package alone.

#include <cmath>
#include <corr/corr.hpp>
#include <iostream>
#include <vector>

#if defined(CUDART_VERSION) || defined(EIGEN_WORLD_VERSION) || defined(FMT_VERSION)
#error "a dependency's header leaks through corr's"
#endif

namespace {

bool correlates(corr::Engine& engine) {
  const std::vector<std::vector<float>> x{{1, 2, 3, 4}, {1, 3, 2, 4}};
  return std::abs(engine.correlate(x)[0][1] - 0.8) < 1e-5 && engine.last_report().rows == 2;
}

bool selects(corr::Engine& engine) {
  const std::vector<double> x{1, 2, 3, 4, 1, 3, 2, 4, 4, 3, 2, 1};
  const corr::EdgeList edges = engine.select(corr::MatrixView<const double>{x.data(), 3, 4}, {.threshold = 0.9});
  return edges.size() == 1 && edges[0].row == 0 && edges[0].col == 2;
}

bool throws_across_the_library(corr::Engine& engine) {
  try {
    engine.correlate(std::vector<std::vector<float>>{{1, 2, 3}, {1, 2}});
  } catch (const corr::Error&) {
    return true;
  }
  return false;
}

/// The arguments are the input, the output, and then options by name, each followed by its value.
bool runs_from_file_to_file(corr::Engine& engine, const std::vector<std::string>& arguments) {
  corr::Request request{.input = arguments.at(0), .files = {.out = arguments.at(1)}, .validate = corr::Coverage::full};
  for (std::size_t i = 2; i < arguments.size(); i += 2) corr::set_option(request, arguments[i], arguments.at(i + 1));
  const corr::Report report = engine.run(request);
  std::cout << report.validation->summary << ", with " << report.math << '\n';
  return engine.read({.input = arguments[1]})->info().columns == report.rows;
}

}  // namespace

int main(int argc, char** argv) try {
  corr::Engine engine;
  const bool works = correlates(engine) && selects(engine) && throws_across_the_library(engine) &&
                     runs_from_file_to_file(engine, {argv + 1, argv + argc});
  std::cout << "corr " << corr::version() << (works ? " works\n" : " gives wrong results\n");
  return works ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
