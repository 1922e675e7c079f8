#!/bin/bash
# Installs what is missing of the Debian or Ubuntu packages that corr needs.
#   scripts/setup.sh          to build
#   scripts/setup.sh test     to test as well; makes .venv for the Python tools
#   scripts/setup.sh lint     to lint, and to test the R package, as well
# The GPU backend also needs NVIDIA's CUDA Toolkit, which this leaves to you.
set -euo pipefail
cd "$(dirname "$0")/.."

build_packages=(build-essential cmake ninja-build libopenblas-dev libfmt-dev libeigen3-dev libboost-dev libcli11-dev
  nlohmann-json3-dev zlib1g-dev libpng-dev libstb-dev fonts-dejavu-core
  libhdf5-dev libisal-dev liblzf-dev libnifti2-dev libpugixml-dev)
test_packages=(libgtest-dev libgmock-dev python3-dev python3-venv git libopenblas0-serial libopenblas0-openmp)
lint_packages=(clang-format-14 clang-tidy-14 shellcheck r-cran-lintr)
r_packages=(r-base-dev r-cran-cpp11 r-cran-jsonlite r-cran-matrix r-cran-testthat r-cran-wgcna)
python_packages=(nanobind scikit-build-core pytest hypothesis numpy scipy pandas "dask[array,distributed]" matplotlib)
python_packages+=(polars pyarrow xarray nibabel nilearn anndata h5py)
python_lint_packages=(ruff mypy)

case "${1:-build}" in
  build) packages=("${build_packages[@]}") python_packages=() ;;
  test) packages=("${build_packages[@]}" "${test_packages[@]}") ;;
  lint)
    packages=("${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}" "${r_packages[@]}")
    python_packages+=("${python_lint_packages[@]}")
    ;;
  *) echo "usage: $0 [build|test|lint]" >&2 && exit 2 ;;
esac

if ! command -v apt-get >/dev/null; then
  echo "$0: this is not Debian or Ubuntu; make sure that you have the likes of: ${packages[*]}" >&2
else
  missing=()
  for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  if ((${#missing[@]})); then
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update
    "${as_root[@]}" apt-get install --yes --no-install-recommends "${missing[@]}"
  fi
fi

if ((${#python_packages[@]})); then
  # The system's packages stay visible, so that an installed CuPy or PyTorch is tested too.
  [[ -x .venv/bin/pip ]] || python3 -m venv --system-site-packages .venv
  .venv/bin/pip install --quiet --disable-pip-version-check "${python_packages[@]}"
fi
