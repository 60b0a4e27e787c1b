#include "replay/compare/printed.hpp"

#include <cmath>
#include <cstring>

#include "replay/os/interrupt.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Lines = std::vector<std::string>;

/// A device need only have 1 MB for what a launch prints, and drops the rest. Its own form of the text is larger.
constexpr size_t text_that_may_be_cut = 64U << 10;
/// Lines that sorting has not paired are each tried against every other, up to this many.
constexpr size_t most_lines_searched = 512;

struct PrintedNumber {
  std::string text;
  double value = 0;
  double unit = 0;  ///< Of its last digit. Zero for an integer, an infinity or a NaN.
};

/// A line as its numbers, and the text around them.
struct PrintedLine {
  std::string text;
  std::string shape;
  std::vector<PrintedNumber> numbers;
  std::vector<double> order;  ///< Integers first, since no rounding can reorder them.
};

bool is_word_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

/// Nothing unless one starts there, as printf writes it in decimal.
std::optional<PrintedNumber> number_at(const char* start) {
  constexpr const char* digits = "0123456789";
  const char* body = start + (*start == '-' || *start == '+' ? 1 : 0);
  const char* end = body + std::strspn(body, digits);
  if (end == body) {
    while (is_word_letter(*end)) ++end;
    const std::string word = lower_case({body, end});
    if (word != "nan" && word != "inf" && word != "infinity") return std::nullopt;
    return PrintedNumber{{start, end}, std::strtod(start, nullptr)};
  }
  std::optional<double> power;
  if (const size_t decimals = *end == '.' ? std::strspn(end + 1, digits) : 0; decimals > 0) {
    power = -static_cast<double>(decimals);
    end += 1 + decimals;
  }
  // Without its sign, an exponent is more likely a part of a hexadecimal number.
  if ((*end == 'e' || *end == 'E') && (end[1] == '+' || end[1] == '-') && std::strspn(end + 2, digits) > 0) {
    const char* exponent = end + 1;
    end += 2 + std::strspn(end + 2, digits);
    power = power.value_or(0) + std::strtod(std::string(exponent, end).c_str(), nullptr);
  }
  const std::string text(start, end);
  return PrintedNumber{text, std::strtod(text.c_str(), nullptr), power ? std::pow(10, *power) : 0};
}

PrintedLine parse_line(const std::string& text) {
  PrintedLine line{text};
  for (size_t at = 0; at < text.size();) {
    const auto number = at > 0 && is_word_letter(text[at - 1]) ? std::nullopt : number_at(&text[at]);
    if (number) line.numbers.push_back(*number);
    // A width pads a number with as many spaces as it leaves.
    while (number && line.shape.ends_with(' ')) line.shape.pop_back();
    line.shape += number ? '\n' : text[at];
    at += number ? number->text.size() : 1;
  }
  for (const bool integers : {true, false}) {
    for (const PrintedNumber& number : line.numbers) {
      if ((number.unit == 0) == integers) line.order.push_back(std::isnan(number.value) ? INFINITY : number.value);
    }
  }
  return line;
}

/// From the best to the worst.
enum class Likeness : uint8_t { close = 0, too_few_digits = 1, different = 2 };

Likeness likeness_of(const PrintedNumber& first, const PrintedNumber& second, const Tolerance& tolerance,
                     double scale) {
  if (first.text == second.text) return Likeness::close;
  if (std::isnan(first.value) && std::isnan(second.value)) return Likeness::close;
  if (std::isinf(first.value) && first.value == second.value) return Likeness::close;
  if (first.unit == 0 && second.unit == 0)
    return tolerance.integer && std::abs(first.value - second.value) <= *tolerance.integer ? Likeness::close
                                                                                           : Likeness::different;
  // The text does not say whether they were floats or doubles.
  const std::array wide{first.value, second.value};
  const std::array narrow{static_cast<float>(first.value), static_cast<float>(second.value)};
  const auto judged = [&](const auto& pair) {
    return judge(tolerance, {ScalarKind::floating, sizeof pair[0]}, reinterpret_cast<const uint8_t*>(&pair[0]),
                 reinterpret_cast<const uint8_t*>(&pair[1]), scale);
  };
  const bool as_floats = (tolerance.is_default() || tolerance.ulp) && std::isnormal(narrow[0] + narrow[1]);
  if ((as_floats ? judged(narrow) : judged(wide)) != Closeness::different) return Likeness::close;
  // Printing rounds once more, so the least difference can show in the last digit.
  const double unit =
      first.unit == 0 || second.unit == 0 ? first.unit + second.unit : std::min(first.unit, second.unit);
  if (!(std::abs(first.value - second.value) <= 1.5 * unit)) return Likeness::different;
  return unit <= 1.5e-6 || unit <= 1e-4 * std::abs(first.value) ? Likeness::close : Likeness::too_few_digits;
}

/// Pairs the lines of two sides that differ only by rounding.
class LineMatcher {
 public:
  explicit LineMatcher(const Tolerance& tolerance) : tolerance_(tolerance) {}

  /// For each line that is expected, whether it has a partner or not.
  void measure(const std::string& text) {
    const PrintedLine line = parse_line(text);
    std::vector<double>& scales = scales_[line.shape];
    scales.resize(line.numbers.size());
    for (size_t at = 0; at < scales.size(); ++at) {
      const double value = line.numbers[at].value;
      if (is_ordinary({ScalarKind::floating, 4}, value)) scales[at] = std::max(scales[at], std::abs(value));
    }
  }

  /// Leaves those that find no partner, and returns the worst of the pairs.
  Likeness match(PrintedDifference& left) {
    std::map<std::string, std::array<std::vector<PrintedLine>, 2>> by_shape;
    const std::array sides{&left.expected, &left.actual};
    for (size_t side = 0; side < 2; ++side) {
      for (const std::string& text : *sides[side]) {
        PrintedLine line = parse_line(text);
        by_shape[line.shape][side].push_back(std::move(line));
      }
      sides[side]->clear();
    }
    for (auto& [shape, lines] : by_shape) {
      for (auto& each : lines) std::ranges::sort(each, {}, &PrintedLine::order);
      match(lines[0], lines[1], left);
    }
    return worst_;
  }

 private:
  bool pairs(const PrintedLine& expected, const PrintedLine& actual) {
    Likeness likeness = Likeness::close;
    const std::vector<double>& scales = scales_.at(expected.shape);
    for (size_t at = 0; at < expected.numbers.size() && likeness != Likeness::different; ++at)
      likeness = std::max(likeness, likeness_of(expected.numbers[at], actual.numbers[at], tolerance_, scales[at]));
    if (likeness != Likeness::different) worst_ = std::max(worst_, likeness);
    return likeness != Likeness::different;
  }

  void match(const std::vector<PrintedLine>& expected, const std::vector<PrintedLine>& actual,
             PrintedDifference& left) {
    std::vector<const PrintedLine*> lone_expected;
    std::vector<const PrintedLine*> lone_actual;
    for (size_t at = 0; at < std::max(expected.size(), actual.size()); ++at) {
      if (at < expected.size() && at < actual.size() && pairs(expected[at], actual[at])) continue;
      if (at < expected.size()) lone_expected.push_back(&expected[at]);
      if (at < actual.size()) lone_actual.push_back(&actual[at]);
    }
    const bool searches = lone_expected.size() <= most_lines_searched;
    for (const PrintedLine* line : lone_expected) {
      const auto is_partner = [&](const PrintedLine* each) { return pairs(*line, *each); };
      const auto partner = searches ? std::ranges::find_if(lone_actual, is_partner) : lone_actual.end();
      if (partner == lone_actual.end()) {
        left.expected.push_back(line->text);
      } else {
        lone_actual.erase(partner);
      }
    }
    for (const PrintedLine* line : lone_actual) left.actual.push_back(line->text);
  }

  const Tolerance& tolerance_;
  std::map<std::string, std::vector<double>> scales_;  ///< For each number of each shape.
  Likeness worst_ = Likeness::close;
};

Lines sorted_lines(const std::string& text) {
  Lines lines = split(text, '\n');
  // A driver on Windows writes text as that system does.
  for (std::string& line : lines) std::erase(line, '\r');
  std::erase(lines, "");
  std::ranges::sort(lines);
  return lines;
}

/// Whether work-items could have put the same pieces, or pieces that differ by rounding, in another order.
bool may_be_interleaved(std::string first, std::string second) {
  if (contains(first, ".") && contains(second, ".")) return true;
  for (std::string* text : {&first, &second}) {
    std::erase(*text, '\r');
    std::ranges::sort(*text);
  }
  return first == second;
}

void compare_launch(CommandNumber command, const LaunchOutput& expected, const LaunchOutput& actual,
                    const Tolerance& tolerance, PrintedComparison& result) {
  const Lines first = sorted_lines(expected.text);
  const Lines second = sorted_lines(actual.text);
  PrintedDifference left{command};
  std::ranges::set_difference(first, second, std::back_inserter(left.expected));
  std::ranges::set_difference(second, first, std::back_inserter(left.actual));
  const bool is_same = left.expected.empty() && left.actual.empty();
  Likeness likeness = Likeness::close;
  if (!is_same && !tolerance.exact) {
    LineMatcher matcher(tolerance);
    for (const std::string& line : first) matcher.measure(line);
    likeness = matcher.match(left);
  }
  const bool differs = !left.expected.empty() || !left.actual.empty();
  const char* doubt = nullptr;
  if (!differs && likeness == Likeness::too_few_digits)
    doubt = "numbers differ in their last digit, and have too few digits to tell rounding from an error";
  if (differs && (left.expected.empty() || left.actual.empty()) &&
      std::min(expected.text.size(), actual.text.size()) >= text_that_may_be_cut)
    doubt = "one side has fewer lines, and a device may drop what does not fit into its printf buffer";
  if (differs && (expected.in_pieces || actual.in_pieces) && may_be_interleaved(expected.text, actual.text))
    doubt = "lines differ, but they may be made of several printf calls, which work-items make in any order";
  if (differs && (expected.has_addresses || actual.has_addresses) && first.size() == second.size())
    doubt = "lines differ, but the program prints addresses, which change from run to run";
  if (doubt != nullptr) {
    if (result.unverified++ == 0) result.why_unverified = formatted("at command {}, {}", command, doubt);
    return;
  }
  ++result.compared;
  if (!differs && !is_same) ++result.close;
  if (differs && result.different++ == 0) result.first = std::move(left);
}

}  // namespace

PrintedComparison compare_printed(const PrintedText& expected, const PrintedText& actual, const Tolerance& tolerance) {
  PrintedComparison result;
  PrintedText either = expected;
  either.insert(actual.begin(), actual.end());
  const LaunchOutput silence;
  for (const auto& [command, output] : either) {
    throw_if_interrupted();
    const auto on = [&, at = command](const PrintedText& side) { return side.contains(at) ? side.at(at) : &silence; };
    compare_launch(command, *on(expected), *on(actual), tolerance, result);
  }
  return result;
}

}  // namespace clr
