#pragma once

/// Marks what libcorr.so exports. Everything else in it is hidden.
#define CORR_API __attribute__((visibility("default")))
