#pragma once

// The records that describe devices, kernels and the system. The recorder and the replayer each reach the driver in
// their own way, so they pass in the query.

#include <functional>

#include "trace/records.hpp"

namespace clr {

/// A clGet*Info call with its object bound.
using InfoQuery = std::function<int32_t(uint32_t name, size_t size, void* value, size_t* size_needed)>;

/// Binds a clGet*Info function to its objects.
template <class Function, class... Objects>
InfoQuery query_of(Function function, Objects... objects) {
  return [=](uint32_t name, size_t size, void* value, size_t* needed) {
    return function(objects..., name, size, value, needed);
  };
}

/// Empty if the driver refuses.
std::string query_text(const InfoQuery& query, uint32_t name);

/// Zero if the driver refuses.
template <class Value>
Value query_value(const InfoQuery& query, uint32_t name) {
  std::array<Value, 1> value{};
  return query(name, sizeof value, value.data(), nullptr) == 0 ? value[0] : Value{};
}

Device describe_device(const InfoQuery& platform, const InfoQuery& device);
/// Zero if the device did not report it.
uint64_t limit_of(const Device& device, uint32_t name);
bool has_extension(const Device& device, std::string_view name);
/// 120 for OpenCL 1.2.
int api_version(const Device& device);
/// The same implementation, in any version.
bool same_platform(const Device& first, const Device& second);
/// The same device under the same version of its driver: one can load the other's binaries.
bool same_driver_and_device(const Device& first, const Device& second);
std::string device_label(const Device& device);

/// Empty if the driver does not tell.
std::vector<Parameter> describe_parameters(uint32_t count, const std::function<InfoQuery(uint32_t)>& query_for);
bool takes_memory(const Parameter& parameter);
bool takes_object(const Parameter& parameter);
bool is_read_only(const Parameter& parameter);

Origin describe_origin(std::string application);
/// The only environment variables that a trace holds.
const std::vector<std::string>& driver_variables();

}  // namespace clr
