#include "replay/archive/sidecar.hpp"

#include <cmath>
#include <filesystem>
#include <sstream>

#include "replay/archive/toml.hpp"
#include "replay/text/suggestion.hpp"
#include "replay/text/users_text.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// "7.1" starts "7.1", "7.1.2" and "7.1+debian", and not "7.10".
bool starts_version(const std::string& wanted, const std::string& version) {
  for (size_t at = version.find(wanted); at != std::string::npos; at = version.find(wanted, at + 1)) {
    const auto after = static_cast<unsigned char>(version.c_str()[at + wanted.size()]);
    if ((at == 0 || version[at - 1] == ' ') && std::isalnum(after) == 0) return true;
  }
  return false;
}

[[noreturn]] void refuse(const toml::source_region& where, std::string_view problem) {
  throw Error(formatted("line {}: {}", where.begin.line, problem));
}

void allow_keys(const toml::table& table, const std::vector<std::string>& known) {
  for (const auto& [key, value] : table) {
    if (std::ranges::find(known, key.str()) != known.end()) continue;
    refuse(key.source(), formatted("\"{}\" is no key here{}; the keys are {}", key.str(), suggestion(key.str(), known),
                                   joined(known, ", ")));
  }
}

std::optional<std::string> text_at(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return std::nullopt;
  if (!node->is_string()) refuse(node->source(), formatted("{} must be text in quotes", key));
  return std::string(trimmed(node->as_string()->get()));
}

/// An empty pattern would fit every driver, so it is refused.
std::string pattern_at(const toml::table& table, std::string_view key) {
  const std::optional<std::string> given = text_at(table, key);
  if (given && given->empty()) refuse(table.get(key)->source(), formatted("{} is empty", key));
  return given.value_or("");
}

std::optional<double> number_at(const toml::table& table, std::string_view key) {
  const toml::node* node = table.get(key);
  if (node == nullptr) return std::nullopt;
  const double value = node->is_number() ? node->value_or(-1.0) : -1;
  if (!std::isfinite(value) || value < 0) refuse(node->source(), formatted("{} must be a number from 0 up", key));
  return value;
}

std::vector<std::string> texts_in(const toml::node& node, std::string_view key, std::string_view example) {
  const toml::array* list = node.as_array();
  if (list == nullptr || !(list->empty() || list->is_homogeneous(toml::node_type::string)))
    refuse(node.source(), formatted("{0} must be a list of texts, as in {0} = {1}", key, example));
  std::vector<std::string> all;
  for (const toml::node& item : *list) all.emplace_back(trimmed(item.as_string()->get()));
  return all;
}

void read_flag_sets(const toml::node& node, Sidecar& sidecar) {
  const std::vector<std::string>& sets = sidecar.flag_sets = texts_in(node, "flags", R"(["", "-cl-opt-disable"])");
  if (sets.empty()) refuse(node.source(), R"(with no flag set nothing would run; "" is the trace as recorded)");
  if (std::set(sets.begin(), sets.end()).size() < sets.size()) refuse(node.source(), "a flag set is listed twice");
}

void read_types(const toml::node& node, Sidecar& sidecar) {
  sidecar.types = texts_in(node, "types", R"(["out=float4"])");
  try {
    for (const std::string& type : sidecar.types) TypeOverride::parse(type);
  } catch (const Error& error) {
    refuse(node.source(), error.what());
  }
}

void read_tolerance(const toml::node& node, Sidecar& sidecar) {
  if (!node.is_table()) refuse(node.source(), "tolerance must be a table, as in tolerance = { ulp = 4 }");
  const toml::table& table = *node.as_table();
  allow_keys(table, {"exact", "ulp", "rel", "abs", "int_abs", "outliers"});
  Tolerance& tolerance = sidecar.tolerance;
  tolerance = {.ulp = number_at(table, "ulp"),
               .relative = number_at(table, "rel"),
               .absolute = number_at(table, "abs"),
               .integer = number_at(table, "int_abs"),
               .outliers = number_at(table, "outliers")};
  if (tolerance.outliers >= 1.0) refuse(table.get("outliers")->source(), "outliers must be a fraction below 1");
  const toml::node* exact = table.get("exact");
  if (exact == nullptr) return;
  if (!exact->is_boolean()) refuse(exact->source(), "exact must be true or false");
  if (exact->as_boolean()->get() && (tolerance.has_bound() || tolerance.outliers))
    refuse(exact->source(), "exact cannot be combined with ulp, rel, abs, int_abs or outliers");
  tolerance.exact = exact->as_boolean()->get();
}

void read_known_failure(const toml::table& table, Sidecar& sidecar) {
  allow_keys(table, {"driver", "version", "device", "flags", "verdict", "reason", "values", "largest_error"});
  const KnownFailure known{pattern_at(table, "driver"),  pattern_at(table, "version"),
                           pattern_at(table, "device"),  text_at(table, "flags"),
                           pattern_at(table, "verdict"), text_at(table, "reason").value_or(""),
                           number_at(table, "values"),   number_at(table, "largest_error")};
  if (known.driver.empty()) refuse(table.source(), R"(a known failure needs a driver, as in driver = "pocl")");
  const std::vector<std::string>& sets = sidecar.flag_sets;
  if (known.flags && std::ranges::find(sets, *known.flags) == sets.end())
    refuse(table.get("flags")->source(), formatted("\"{}\" is not one of this file's flag sets", *known.flags));
  std::vector<std::string> verdicts;
  for (const Verdict verdict : {Verdict::different, Verdict::failed, Verdict::crashed, Verdict::hung})
    verdicts.emplace_back(verdict_name(verdict));
  if (!known.verdict.empty() && std::ranges::find(verdicts, known.verdict) == verdicts.end()) {
    refuse(table.get("verdict")->source(), formatted("\"{}\" is not one of {}{}", known.verdict, joined(verdicts, ", "),
                                                     suggestion(known.verdict, verdicts)));
  }
  sidecar.known_failures.push_back(known);
}

Sidecar read_root(const toml::table& root) {
  allow_keys(root, {"description", "timeout", "flags", "types", "tolerance", "known_failure"});
  Sidecar sidecar{.description = text_at(root, "description").value_or("")};
  sidecar.timeout = number_at(root, "timeout");
  if (sidecar.timeout == 0) refuse(root.get("timeout")->source(), "timeout must be more than 0 seconds");
  if (const toml::node* flags = root.get("flags")) read_flag_sets(*flags, sidecar);
  if (const toml::node* types = root.get("types")) read_types(*types, sidecar);
  if (const toml::node* tolerance = root.get("tolerance")) read_tolerance(*tolerance, sidecar);
  if (const toml::node* known = root.get("known_failure")) {
    if (!known->is_array_of_tables()) refuse(known->source(), "each known failure starts with [[known_failure]]");
    for (const toml::node& each : *known->as_array()) read_known_failure(*each.as_table(), sidecar);
  }
  return sidecar;
}

std::string toml_string(const std::string& text) {
  const toml::value<std::string> value(text);
  std::ostringstream stream;
  stream << toml::toml_formatter(value, toml::format_flags::allow_unicode_strings);
  return stream.str();
}

std::string toml_list(std::vector<std::string> texts) {
  for (std::string& text : texts) text = toml_string(text);
  return "[" + joined(texts, ", ") + "]";
}

}  // namespace

bool KnownFailure::covers(const Device& on, const std::string& flag_set) const {
  const auto has = [](const std::string& text, const std::string& part) {
    return contains(lower_case(text), lower_case(part));
  };
  return (has(on.platform, driver) || has(on.platform_vendor, driver)) && has(on.name, device) &&
         (version.empty() || starts_version(lower_case(version), lower_case(on.driver_version))) &&
         flags.value_or(flag_set) == flag_set;
}

std::string sidecar_path(const std::string& trace) {
  const std::string stem = std::filesystem::path(trace).replace_extension().string();
  // Each bit says whether one letter of the extension is a capital.
  for (unsigned capitals = 0; capitals < 1U << (sidecar_extension.size() - 1); ++capitals) {
    std::string extension(sidecar_extension);
    for (size_t at = 1; at < extension.size(); ++at) {
      if ((capitals >> (at - 1) & 1) != 0) extension[at] = static_cast<char>(std::toupper(extension[at]));
    }
    if (std::error_code absent; exists(std::filesystem::symlink_status(stem + extension, absent)))
      return stem + extension;
  }
  return stem + std::string(sidecar_extension);
}

Sidecar read_sidecar(const std::string& trace) {
  const std::string path = sidecar_path(trace);
  std::error_code absent;
  if (path == trace || !std::filesystem::exists(std::filesystem::symlink_status(path, absent))) return {};
  const std::optional<std::string> content = read_whole_file(path);
  if (!content) throw Error(formatted("{} is not a file that can be read", path));
  return parse_sidecar(users_text(*content, path), path);
}

Sidecar parse_sidecar(const std::string& text, const std::string& path) try {
  return read_root(toml::parse(text));
} catch (const toml::parse_error& error) {
  throw Error(formatted("{}, line {}: {}", path, error.source().begin.line, error.description()));
} catch (const Error& error) {
  throw Error(formatted("{}, {}", path, error.what()));
}

std::string sidecar_text(const Sidecar& sidecar) {
  std::string text;
  const auto add_text = [&](std::string_view key, const std::string& value) {
    if (!value.empty()) text += formatted("{} = {}\n", key, toml_string(value));
  };
  const auto add_number = [&](std::string_view key, std::optional<double> value) {
    if (value) text += formatted("{} = {}\n", key, *value);
  };
  add_text("description", sidecar.description);
  add_number("timeout", sidecar.timeout);
  if (sidecar.flag_sets != Sidecar().flag_sets) text += formatted("flags = {}\n", toml_list(sidecar.flag_sets));
  if (!sidecar.types.empty()) text += formatted("types = {}\n", toml_list(sidecar.types));
  if (const Tolerance& given = sidecar.tolerance; given.exact || given.has_bound() || given.outliers)
    text += "\n[tolerance]\n";
  if (sidecar.tolerance.exact) text += "exact = true\n";
  add_number("ulp", sidecar.tolerance.ulp);
  add_number("rel", sidecar.tolerance.relative);
  add_number("abs", sidecar.tolerance.absolute);
  add_number("int_abs", sidecar.tolerance.integer);
  add_number("outliers", sidecar.tolerance.outliers);
  for (const KnownFailure& known : sidecar.known_failures) {
    text += "\n[[known_failure]]\n";
    add_text("driver", known.driver);
    add_text("version", known.version);
    add_text("device", known.device);
    if (known.flags) text += formatted("flags = {}\n", toml_string(*known.flags));
    add_text("verdict", known.verdict);
    add_number("values", known.values);
    add_number("largest_error", known.largest_error);
    add_text("reason", known.reason);
  }
  return text;
}

}  // namespace clr
