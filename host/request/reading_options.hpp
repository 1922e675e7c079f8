#pragma once

#include <corr/request.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace corr {

template <class Target>
class OptionRows;

/// Adds each field of Reading, and its with_ form.
void add_reading_options(OptionRows<Request>& rows);

/// The names of the fields that are set.
std::vector<std::string_view> given_options(const Reading& reading);

/// How the second input is read: as Request::with_reading says, and otherwise as the first.
Reading second_reading(const Request& request);

/// A message about the second input, with the with_ form of each option of Reading that it names.
std::string for_second_input(std::string_view text);

/// Whether the value of Reading::by is of the input's kind: genes or cells for single cells, and else rows or columns.
bool takes_by(const Data& data, const Reading& reading);

/// The files that opening the input reads.
std::vector<std::string> files_read(const Data& data, const Reading& reading);

}  // namespace corr
