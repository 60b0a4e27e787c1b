// Statements that repeat become loops. A statement marks the values that may change from one round to the next.

#include "replay/export/script.hpp"

namespace clr::repro {
namespace {

// Literals escape every control character, so these come from nowhere else.
constexpr char mark_type = '\1';
constexpr char mark_value = '\2';
constexpr char mark_end = '\3';
constexpr std::string_view counting_type = "long long";

constexpr size_t longest_loop_body = 512;
constexpr size_t fewest_rounds = 4;
constexpr size_t fewest_statements_saved = 16;

/// A statement's fixed text, with a marked value between each piece and the next.
struct Marked {
  std::vector<std::string_view> pieces;
  std::vector<std::string_view> types;
  std::vector<std::string_view> values;

  explicit Marked(std::string_view text) {
    for (size_t type = text.find(mark_type); type != std::string::npos; type = text.find(mark_type)) {
      const size_t value = text.find(mark_value);
      const size_t end = text.find(mark_end);
      pieces.push_back(text.substr(0, type));
      types.push_back(text.substr(type + 1, value - type - 1));
      values.push_back(text.substr(value + 1, end - value - 1));
      text.remove_prefix(end + 1);
    }
    pieces.push_back(text);
  }

  std::string with(const auto& middle) const {
    std::string text(pieces[0]);
    for (size_t index = 0; index < values.size(); ++index) text.append(middle(index)).append(pieces[index + 1]);
    return text;
  }
};

/// One expression for all the rounds: a constant, a line through the values, or a look into a new table.
std::string over_rounds(Table table, Block& loop, size_t& tables_made) {
  const Words& values = table.values;
  if (std::equal(values.begin() + 1, values.end(), values.begin())) return values[0];
  if (table.type == counting_type) {
    const long long step = std::stoll(values[1]) - std::stoll(values[0]);
    const auto steps_evenly = [&](auto& later, auto& earlier) {
      return std::stoll(later) - std::stoll(earlier) == step;
    };
    if (std::equal(values.begin() + 1, values.end(), values.begin(), steps_evenly)) {
      const std::string change = std::abs(step) == 1 ? "i" : formatted("{} * i", std::abs(step));
      return values[0] == "0" ? change : formatted("({} {} {})", values[0], step < 0 ? '-' : '+', change);
    }
  }
  table.name = formatted("table{}", ++tables_made);
  return loop.tables.emplace_back(std::move(table)).name + "[i]";
}

Block loop_of(const std::string* first, size_t period, size_t rounds, size_t& tables_made) {
  Block loop{{}, rounds};
  for (size_t line = 0; line < period; ++line) {
    const Marked model(first[line]);
    std::vector<Table> columns;
    for (const std::string_view type : model.types) columns.push_back({"", std::string(type)});
    for (size_t round = 0; round < rounds && !columns.empty(); ++round) {
      const Marked each(first[round * period + line]);
      for (size_t index = 0; index < columns.size(); ++index) columns[index].values.emplace_back(each.values[index]);
    }
    const auto expression = [&](size_t index) { return over_rounds(std::move(columns[index]), loop, tables_made); };
    loop.statements.push_back(model.with(expression));
  }
  return loop;
}

}  // namespace

std::string varying(std::string_view type, std::string_view expression) {
  return formatted("{}{}{}{}{}", mark_type, type, mark_value, expression, mark_end);
}

std::string number(uint64_t value) {
  return value >> 62 == 0 ? varying(counting_type, std::to_string(value)) : formatted("{:#x}", value);
}

std::vector<Block> rolled_up(const Words& statements) {
  std::unordered_map<std::string, size_t> known;
  std::vector<size_t> shapes;
  for (const std::string& statement : statements) {
    const Marked marked(statement);
    const std::string shape = marked.with([&](size_t index) { return varying(marked.types[index], ""); });
    shapes.push_back(known.try_emplace(shape, known.size()).first->second);
  }
  std::vector<Block> blocks;
  size_t tables_made = 0;
  for (size_t at = 0; at < shapes.size();) {
    size_t best_period = 1;
    size_t best_rounds = 1;
    for (size_t period = 1; period <= longest_loop_body && at + period * fewest_rounds <= shapes.size(); ++period) {
      size_t length = period;
      while (at + length < shapes.size() && shapes[at + length] == shapes[at + length - period]) ++length;
      const size_t rounds = length / period;
      const size_t saved = (rounds - 1) * period;
      if (rounds < fewest_rounds || saved < fewest_statements_saved || saved <= (best_rounds - 1) * best_period)
        continue;
      best_period = period;
      best_rounds = rounds;
    }
    blocks.push_back(loop_of(&statements[at], best_period, best_rounds, tables_made));
    at += best_period * best_rounds;
  }
  return blocks;
}

}  // namespace clr::repro
