#include "replay/export/export.hpp"

#include "replay/export/report.hpp"
#include "replay/os/output_folder.hpp"
#include "trace/text.hpp"

namespace clr {

Exported export_trace(const OpenTrace& trace, const ExportOptions& options, Catalog& catalog) {
  using namespace repro;
  OutputFolder folder(options.folder, OutputFolder::Existing::refuse_any);
  Remarks remarks;
  remarks.add(trace.survey.warnings);
  const Expectations expectations(trace, options.reference, options.judging, catalog, remarks);
  const std::unique_ptr<Language> language =
      options.python ? python_language() : c_language(options.judging.compare.tolerance);
  Script script(*language, folder.draft_path());
  const Inventory inventory = Translator(trace, options.judging.compare, script, remarks).write(expectations);
  if (inventory.not_compared > 0) {
    remarks.add(formatted("{} of {} cannot be checked: nothing wrote the memory, or the result is not known",
                          inventory.not_compared, counted(trace.survey.readbacks, "read-back")));
  }

  const Subject subject{trace, expectations};
  Listing listing = script.listing();
  listing.heading = heading_of(subject, *language);
  listing.reported = subject.device().value_or(Device());
  listing.expected_origin = subject.expected_origin();
  const std::string program(language->file_name());
  write_whole_file(folder.draft_path() + "/" + program, language->program(listing));
  write_whole_file(folder.draft_path() + "/REPORT.md", report_of(subject, inventory, script, remarks.all()));
  folder.commit();
  return {program,
          std::string(language->command()),
          inventory.launches,
          inventory.compared,
          subject.is_confirmed(),
          listing.expected_origin,
          remarks.all()};
}

}  // namespace clr
