#include "replay/archive/formats.hpp"
#include "replay/page/frame.hpp"

namespace clr {
namespace {

constexpr size_t longest_details = 30'000;

/// Everything that is known about an entry, for a reader who sees it alone.
Markup full_account(const EntryResult& result) {
  std::vector<std::string> parts{result.description, std::string(trimmed(result.details))};
  if (!contains(result.details, result.reason)) parts.insert(parts.begin() + 1, result.reason);
  for (const std::string& warning : result.warnings) parts.push_back("warning: " + warning);
  parts.push_back("To run it again: " + result.command);
  std::erase(parts, "");
  return escaped(joined(parts, "\n"), longest_details);
}

/// JUnit has no word for a known failure or an unverified run. As in other tools they are skips, with their own type.
Markup junit_case(const EntryResult& result, const std::string& suite, const std::string& change) {
  const Markup account = markup("{}{}", full_account(result), change);
  Markup body = markup("<system-out>{}</system-out>", account);
  if (result.status == EntryStatus::failed) {
    body = markup("<{0} type=\"{1}\" message=\"{2}\">{3}</{0}>", result.verdict == error_verdict ? "error" : "failure",
                  result.verdict, result.reason, account);
  } else if (result.status != EntryStatus::passed && result.status != EntryStatus::fixed) {
    const std::string_view type = result.status == EntryStatus::known ? "known failure" : status_name(result.status);
    body = markup("<skipped type=\"{0}\" message=\"{0}: {1}\"/>{2}", type, result.reason, body);
  }
  return markup("<testcase classname=\"{}\" name=\"{}\" time=\"{}\">{}</testcase>\n", suite, result.title(),
                formatted("{:.3f}", result.seconds), body);
}

struct JunitCounts {
  uint64_t tests = 0, failures = 0, errors = 0, skipped = 0;

  void add(const EntryResult& result) {
    ++tests;
    if (result.status == EntryStatus::failed) {
      ++(result.verdict == error_verdict ? errors : failures);
    } else if (result.status != EntryStatus::passed && result.status != EntryStatus::fixed) {
      ++skipped;
    }
  }
  Markup attributes() const {
    return markup(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, failures, errors, skipped);
  }
};

Markup status_markup(const EntryResult& result) { return word_markup(status_tone(result.status), result.cell()); }

Markup matrix_markup(const ArchiveReport& report) {
  Markup body{"<tr><th>Trace</th>"};
  for (size_t device = 0; device < report.devices.size(); ++device)
    body += markup("<th>{}</th>", report.heading(device));
  body.html += "</tr>\n";
  for (const ResultRow& row : result_rows(report)) {
    std::vector<Markup> cells(report.devices.size());
    for (const EntryResult* result : row) {
      Markup& cell = cells[result->device] = status_markup(*result);
      if (result->status != EntryStatus::passed)
        cell = markup("<a href=\"#entry-{}\">{}</a>", static_cast<uint64_t>(result - report.results.data()), cell);
    }
    body += markup("<tr><td>{}<div class=\"note\">{}</div></td>", row[0]->title(), row[0]->description);
    for (const Markup& cell : cells) body += markup("<td>{}</td>", cell);
    body.html += "</tr>\n";
  }
  return markup("<table class=\"matrix\">{}</table>\n", body);
}

}  // namespace

std::string archive_junit(const ArchiveReport& report) {
  std::map<const EntryResult*, std::string> changes;
  for (const VersionChange& change : version_changes(report))
    changes[change.after] = "\nBetween versions: " + change_text(report, change);
  Markup suites;
  JunitCounts all;
  const auto add_suite = [&](const std::string& name, const std::vector<const EntryResult*>& results) {
    if (results.empty()) return;
    JunitCounts counts;
    Markup cases;
    for (const EntryResult* result : results) {
      counts.add(*result);
      all.add(*result);
      cases += junit_case(*result, name, changes[result]);
    }
    suites += markup("<testsuite name=\"{}\" {}>\n{}</testsuite>\n", name, counts.attributes(), cases);
  };
  std::vector<std::vector<const EntryResult*>> by_device(report.devices.size());
  for (const EntryResult& result : report.results) by_device[result.device].push_back(&result);
  for (size_t device = 0; device < by_device.size(); ++device) add_suite(report.heading(device), by_device[device]);
  const EntryResult missing{.trace = "every shard has a report", .reason = report.sentence()};
  if (!report.missing_shards.empty()) add_suite("shards", {&missing});
  const Markup document = markup("<testsuites name=\"clreplay\" {}>\n{}</testsuites>\n", all.attributes(), suites);
  std::string xml = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + document.html;
  // The two characters that are printable, and yet not allowed in XML.
  for (const char* forbidden : {"\xef\xbf\xbe", "\xef\xbf\xbf"}) {
    for (size_t at = xml.find(forbidden); at != std::string::npos; at = xml.find(forbidden, at))
      xml.replace(at, 3, "\xef\xbf\xbd");
  }
  return xml;
}

std::string archive_page(const ArchiveReport& report) {
  Markup body = verdict_markup(report.tone(), report.word(), report.sentence());
  std::vector<std::string> changes;
  for (const VersionChange& change : version_changes(report))
    changes.push_back(change.after->title() + ": " + change_text(report, change));
  body += section_markup("Between versions of a driver", list_markup(changes));
  body += section_markup("Results", matrix_markup(report));
  std::vector<std::vector<std::string>> devices;
  for (size_t device = 0; device < report.devices.size(); ++device)
    devices.push_back({report.heading(device), report.devices[device].label + ", " + report.devices[device].library});
  body += section_markup("Devices", facts_markup(devices));
  body += section_markup("Warnings", list_markup(report.warnings));
  Markup accounts;
  for (const EntryStatus status :
       {EntryStatus::failed, EntryStatus::fixed, EntryStatus::known, EntryStatus::unverified, EntryStatus::skipped}) {
    for (size_t at = 0; at < report.results.size(); ++at) {
      const EntryResult& result = report.results[at];
      if (result.status != status) continue;
      accounts += markup("<h3 id=\"entry-{}\">{} {} on {}</h3>\n<pre class=\"code\">{}</pre>\n", at,
                         status_markup(result), result.title(), report.heading(result.device), full_account(result));
    }
  }
  body += section_markup("Entries", accounts);
  return whole_page(formatted("{}: {}", report.word(), report.sentence()), body);
}

}  // namespace clr
