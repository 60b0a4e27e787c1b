#include "trace/window_options.hpp"

#include "trace/container.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

uint64_t WindowOptions::parse_size(std::string_view option, std::string_view text) {
  const size_t unit = text.empty() ? std::string_view::npos : std::string_view("kmg").find(lower_case(text).back());
  const bool has_unit = unit != std::string_view::npos;
  const size_t shift = has_unit ? 10 * (unit + 1) : 0;
  const std::optional<uint64_t> count = whole_number(text.substr(0, text.size() - (has_unit ? 1 : 0)));
  if (!count || *count > largest_file_of_parts >> shift || *count << shift < smallest_file_of_parts)
    throw Error(formatted("{} {}: give a size of 1M or more, in bytes or with K, M or G, such as 256M", option, text));
  return *count << shift;
}

}  // namespace clr
