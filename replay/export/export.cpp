#include "replay/export/export.hpp"

#include "replay/export/report.hpp"
#include "replay/os/output_folder.hpp"
#include "replay/rewrite/copy.hpp"

namespace clr {

Exported export_trace(const OpenTrace& trace, const ExportOptions& options, Catalog& catalog) {
  using namespace repro;
  OutputFolder folder(options.folder, OutputFolder::Existing::refuse_any);
  Remarks remarks;
  remarks.add(trace.survey.warnings);
  const Expectations expectations(trace, options.reference, options.judging, catalog, remarks);
  const auto language = options.python ? python_language() : c_language(options.judging.compare.tolerance);
  Script script(*language, folder.draft_path());
  const Inventory inventory = Translator(trace, options.judging.compare, script, remarks).write(expectations);
  if (const uint64_t readbacks = trace.survey.readbacks; readbacks != inventory.compared)
    remarks.add(formatted("{} of {} cannot be checked: nothing wrote the memory, or the result is not known",
                          readbacks - inventory.compared, counted(readbacks, "read-back")));

  const std::string program = script.spell(phrase::file_name);
  write_whole_file(folder.draft_path() + "/" + program, language->program(listing_of(expectations, script)));
  write_whole_file(folder.draft_path() + "/REPORT.md", report_of(expectations, inventory, script, remarks.all()));
  {
    Writer writer(File::claim(folder.draft_path() + "/trace.cltrace").value());
    copy_trace(trace, trace.survey.facts, writer);
  }
  folder.commit();
  const std::string command = script.spell(phrase::command);
  const bool confirmed = expectations.is_confirmed();
  return {program, command, inventory.launches, inventory.compared, confirmed, expectations.origin(), remarks.all()};
}

}  // namespace clr
