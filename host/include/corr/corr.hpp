#pragma once

#include <corr/edges.hpp>
#include <corr/encoding.hpp>
#include <corr/engine.hpp>
#include <corr/error.hpp>
#include <corr/input.hpp>
#include <corr/matrix.hpp>
#include <corr/names.hpp>
#include <corr/options.hpp>
#include <corr/outputs.hpp>
#include <corr/report.hpp>
#include <corr/sinks.hpp>
#include <corr/source.hpp>
#include <corr/version.hpp>
