#include "replay/export/script.hpp"

#include <cmath>
#include <filesystem>

#include "trace/invariant.hpp"
#include "trace/os/file.hpp"

namespace clr::repro {
namespace {

constexpr uint64_t always_inline = 128;
constexpr uint64_t largest_inline = 1024;
constexpr uint64_t most_inline_bytes = 64U << 10;
constexpr size_t longest_hint = 40;

bool is_plain(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 && letter > 0; }

/// "cl" starts the names of OpenCL's own types and macros.
std::string stem_of(std::string_view hint, std::string_view noun) {
  std::string stem;
  for (const char letter : std::string(hint.substr(0, longest_hint)) + '_') {
    if (is_plain(letter) && (!stem.empty() || letter > '9')) stem += letter;
    if (!is_plain(letter) && !stem.empty() && !stem.ends_with('_')) stem += '_';
  }
  if (lower_case(stem).starts_with("cl_")) stem.insert(0, "the_");
  if (noun.empty() && !stem.empty()) stem.pop_back();
  return stem.append(noun);
}

}  // namespace

bool has_literals(ByteSpan bytes, Scalar scalar) {
  if (scalar.kind != ScalarKind::floating) return true;
  for (size_t at = 0; at < bytes.size(); at += scalar.size)
    if (!std::isfinite(scalar.value(&bytes[at]))) return false;
  return scalar.size > 2;
}

std::string harmless(std::string_view text) {
  std::string result(text);
  for (char& letter : result)
    if (!is_plain(letter) && !contains(" _.,;()[]+-@'", {&letter, 1})) letter = '_';
  return result;
}

Script::Script(const Language& language, std::string folder) : language_(language), folder_(std::move(folder)) {
  for (const Section& section : language.helpers({})) taken_.insert(section.names.begin(), section.names.end());
}

void Script::say(const Phrase& phrase, const Words& arguments, const Letters& letters) {
  std::string statement = spell(phrase, arguments, letters);
  if (!statement.empty()) statements_.push_back(std::move(statement));
}

void Script::remark(std::string_view text) {
  expect(!statements_.empty(), "a comment follows a statement");
  statements_.back() += spell(phrase::comment, {harmless(text)});
}

std::string Script::sizes(const Size3& values, size_t count) const {
  Words numbers;
  for (size_t axis = 0; axis < count; ++axis) numbers.push_back(number(values[axis]));
  return spell(phrase::sizes, {joined(numbers, ", ")});
}

std::string Script::constant(const Constants& constants, uint64_t value) const {
  const Words names = split(constants.names, ' ');
  const auto is_named = [&](uint64_t index) { return index < names.size() && names[index] != "-"; };
  const auto name = [&](uint64_t index) {
    return spell(phrase::constant, {std::string(constants.prefix), std::string(constants.python_class), names[index]});
  };
  if (constants.first != 0)
    return is_named(value - constants.first) ? name(value - constants.first) : formatted("{:#x}", value);
  Words parts;
  for (uint64_t bit = 0; bit < names.size(); ++bit) {
    if ((value >> bit & 1) == 0 || !is_named(bit)) continue;
    parts.push_back(name(bit));
    value ^= uint64_t{1} << bit;
  }
  if (value != 0) parts.push_back(formatted("{:#x}", value));
  return parts.empty() ? "0" : joined(parts, " | ");
}

std::string Script::from_byte(const std::string& pointer, uint64_t offset, const Phrase& sum) const {
  return offset == 0 ? pointer : spell(sum, {pointer, number(offset)});
}

std::string Script::unique(const std::string& stem) {
  std::string name = stem;
  while (!taken_.insert(lower_case(name)).second) name = formatted("{}_{}", stem, ++last_suffix_[stem] + 1);
  return name;
}

std::string Script::variable(std::string_view hint, std::string_view noun, std::string_view type) {
  const std::string stem = stem_of(hint, noun);
  const std::string kind = formatted("{} {}", type, stem);
  std::map<size_t, std::string>& free_names = dropped_[kind];
  if (!free_names.empty()) return std::move(free_names.extract(free_names.begin()).mapped());
  std::string name = unique(stem);
  variables_.try_emplace(name, kind, variables_.size());
  listing_.variables[std::string(type)].push_back(name);
  return name;
}

void Script::drop(const std::string& name) {
  const auto& [kind, age] = variables_.at(name);
  dropped_[kind][age] = name;
}

HostData Script::data(ByteSpan bytes, std::string_view hint, std::string_view noun, Scalar scalar) {
  if (bytes.empty()) return host(phrase::allocate, {"0"});
  if (bytes.size() % scalar.size != 0) scalar = Scalar();
  const Hash hash = hash_of(bytes);
  const auto key = std::tuple(hash.low, hash.high, stem_of(hint, noun));
  if (const auto known = kept_.find(key); known != kept_.end()) return {varying("void *const", known->second)};
  if (bytes.size() > always_inline && std::equal(bytes.begin() + scalar.size, bytes.end(), bytes.begin())) {
    if (scalar.bits(bytes.data()) == 0) return host(phrase::allocate, {number(bytes.size())});
    const HostData pattern = data(bytes.first(scalar.size), hint, noun, scalar);
    return host(phrase::repeat, {pattern.expression, number(scalar.size), number(bytes.size())});
  }
  if (bytes.size() > (inline_bytes_ < most_inline_bytes ? largest_inline : always_inline)) {
    const std::string path = file(bytes, "data/", stem_of(hint, noun), ".bin");
    return host(phrase::load, {varying("char *const", text(path)), number(bytes.size())});
  }
  const bool as_bits = !has_literals(bytes, scalar);
  if (as_bits) scalar.kind = ScalarKind::unsigned_integer;
  Words literals;
  for (size_t at = 0; at < bytes.size(); at += scalar.size)
    literals.push_back(as_bits ? formatted("{:#x}", scalar.bits(&bytes[at])) : language_.literal(scalar, &bytes[at]));
  inline_bytes_ += bytes.size();
  const std::string name = kept_[key] = unique(stem_of(hint, noun));
  listing_.arrays += language_.array(name, scalar, literals);
  return {varying("void *const", name)};
}

HostData Script::host(const Phrase& phrase, Words arguments) {
  arguments.insert(arguments.begin(), variable("", "host", host_pointer));
  say(phrase, arguments);
  return {.expression = arguments[0], .owned = true};
}

void Script::free_host_data(const HostData& data) {
  if (!data.owned) return;
  say(phrase::free, {data.expression});
  drop(data.expression);
}

std::string Script::file(ByteSpan content, std::string_view subfolder, std::string_view hint,
                         std::string_view extension) {
  const Hash hash = hash_of(content);
  const auto [known, is_new] = kept_.try_emplace({hash.low, hash.high, std::string(extension)});
  if (!is_new) return known->second;
  const std::string stem = stem_of(hint, "");
  // The slash keeps files' names apart from those of variables.
  known->second = unique(formatted("/{}{}", subfolder, stem.empty() ? "program" : stem)).substr(1).append(extension);
  std::filesystem::create_directories(std::filesystem::path(folder_) / subfolder);
  write_whole_file(folder_ + "/" + known->second, chars_of(content));
  return known->second;
}

Listing Script::listing() const {
  Listing result = listing_;
  result.blocks = rolled_up(statements_);
  return result;
}

}  // namespace clr::repro
