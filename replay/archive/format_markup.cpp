#include "replay/archive/formats.hpp"
#include "replay/page/frame.hpp"

namespace clr {
namespace {

constexpr size_t longest_details = 30'000;

/// Everything that is known about an entry, for a reader who sees it alone.
Markup full_account(const CheckResult& result) {
  std::vector<std::string> parts{result.description, std::string(trimmed(result.details))};
  if (!contains(result.details, result.reason)) parts.insert(parts.begin() + 1, result.reason);
  for (const std::string& warning : result.warnings) parts.push_back("warning: " + warning);
  parts.push_back("To run it again: " + result.command);
  std::erase(parts, "");
  return escaped(joined(parts, "\n"), longest_details);
}

/// JUnit has no word for a known failure or an unverified run. As in other tools they are skips, with their own type.
Markup junit_case(const CheckResult& result, const std::string& suite, const std::string& turn) {
  const Markup account = markup("{}{}", full_account(result), turn);
  Markup body = markup("<system-out>{}</system-out>", account);
  if (result.standing == Standing::failed) {
    body = markup("<{0} type=\"{1}\" message=\"{2}\">{3}</{0}>", result.verdict == error_verdict ? "error" : "failure",
                  result.verdict, result.reason, account);
  } else if (result.standing != Standing::passed && result.standing != Standing::fixed) {
    const std::string_view type = result.standing == Standing::known ? "known failure" : standing_name(result.standing);
    body = markup("<skipped type=\"{0}\" message=\"{0}: {1}\"/>{2}", type, result.reason, body);
  }
  return markup("<testcase classname=\"{}\" name=\"{}\" time=\"{}\">{}</testcase>\n", suite, result.title(),
                formatted("{:.3f}", result.seconds), body);
}

struct JunitCounts {
  uint64_t tests = 0, failures = 0, errors = 0, skipped = 0;

  void add(const CheckResult& result) {
    ++tests;
    if (result.standing == Standing::failed) {
      ++(result.verdict == error_verdict ? errors : failures);
    } else if (result.standing != Standing::passed && result.standing != Standing::fixed) {
      ++skipped;
    }
  }
  Markup attributes() const {
    return markup(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, failures, errors, skipped);
  }
};

Markup standing_markup(const CheckResult& result) {
  const Tone tone = standing_tone(result.standing);
  return markup("<span class=\"word {}\">{}</span>",
                tone == Tone::good       ? "good"
                : tone == Tone::bad      ? "bad"
                : tone == Tone::doubtful ? "doubtful"
                                         : "plain",
                result.cell());
}

bool needs_account(const CheckResult& result) { return result.standing != Standing::passed; }

Markup matrix_markup(const CheckReport& report) {
  Markup body{"<tr><th>Trace</th>"};
  for (size_t device = 0; device < report.devices.size(); ++device)
    body += markup("<th>{}</th>", report.heading(device));
  body.html += "</tr>\n";
  for (const CheckRow& row : check_rows(report)) {
    std::vector<Markup> cells(report.devices.size());
    for (const CheckResult* result : row) {
      cells[result->device] = needs_account(*result) ? markup("<a href=\"#entry-{}\">{}</a>",
                                                              static_cast<uint64_t>(result - report.results.data()),
                                                              standing_markup(*result))
                                                     : standing_markup(*result);
    }
    body += markup("<tr><td>{}<div class=\"note\">{}</div></td>", row[0]->title(), row[0]->description);
    for (const Markup& cell : cells) body += markup("<td>{}</td>", cell);
    body.html += "</tr>\n";
  }
  return markup("<table class=\"matrix\">{}</table>\n", body);
}

}  // namespace

std::string check_junit(const CheckReport& report) {
  std::map<const CheckResult*, std::string> turns;
  for (const Turn& turn : turns_of(report)) turns[turn.after] = "\nBetween versions: " + turn_text(report, turn);
  Markup suites;
  JunitCounts all;
  const auto add_suite = [&](const std::string& name, const std::vector<const CheckResult*>& results) {
    if (results.empty()) return;
    JunitCounts counts;
    Markup cases;
    for (const CheckResult* result : results) {
      counts.add(*result);
      all.add(*result);
      cases += junit_case(*result, name, turns[result]);
    }
    suites += markup("<testsuite name=\"{}\" {}>\n{}</testsuite>\n", name, counts.attributes(), cases);
  };
  std::vector<std::vector<const CheckResult*>> by_device(report.devices.size());
  for (const CheckResult& result : report.results) by_device[result.device].push_back(&result);
  for (size_t device = 0; device < by_device.size(); ++device) add_suite(report.heading(device), by_device[device]);
  const CheckResult missing{.trace = "every shard has a report", .reason = report.sentence()};
  if (!report.missing_shards.empty()) add_suite("shards", {&missing});
  std::string xml =
      markup("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"clreplay\" {}>\n{}</testsuites>\n",
             all.attributes(), suites)
          .html;
  // The two characters that are printable, and yet not allowed in XML.
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = 0; (at = xml.find(forbidden, at)) != std::string::npos;) xml.replace(at, 3, "\xef\xbf\xbd");
  }
  return xml;
}

std::string check_page(const CheckReport& report) {
  Markup body = verdict_markup(report.status() != 0        ? Tone::bad
                               : report.word() == "passed" ? Tone::good
                                                           : Tone::doubtful,
                               report.word(), report.sentence());
  std::vector<std::string> turns;
  for (const Turn& turn : turns_of(report)) turns.push_back(turn.after->title() + ": " + turn_text(report, turn));
  body += section_markup("Between versions of a driver", list_markup(turns));
  body += section_markup("Results", matrix_markup(report));
  std::vector<std::vector<std::string>> devices;
  for (size_t device = 0; device < report.devices.size(); ++device)
    devices.push_back({report.heading(device), report.devices[device].label + ", " + report.devices[device].library});
  body += section_markup("Devices", facts_markup(devices));
  body += section_markup("Warnings", list_markup(report.warnings));
  Markup accounts;
  for (const Standing standing :
       {Standing::failed, Standing::fixed, Standing::known, Standing::unverified, Standing::skipped}) {
    for (size_t at = 0; at < report.results.size(); ++at) {
      const CheckResult& result = report.results[at];
      if (result.standing != standing) continue;
      accounts += markup("<h3 id=\"entry-{}\">{} {} on {}</h3>\n<pre class=\"code\">{}</pre>\n", at,
                         standing_markup(result), result.title(), report.heading(result.device), full_account(result));
    }
  }
  body += section_markup("Entries", accounts);
  return whole_page(formatted("{}: {}", report.word(), report.sentence()), body);
}

}  // namespace clr
