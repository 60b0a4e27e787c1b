#include <nlohmann/json.hpp>

#include "replay/inspect/inventory.hpp"
#include "replay/text/json.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using InventoryRows = std::vector<std::vector<std::string>>;

constexpr size_t most_inventory_rows = 20;
constexpr size_t widest_options = 70;

std::string inventory_section(std::string_view title, InventoryRows rows, size_t most_rows = SIZE_MAX) {
  if (rows.empty()) return {};
  const size_t left_out = rows.size() - std::min(rows.size(), most_rows);
  rows.resize(rows.size() - left_out);
  for (auto& row : rows) {
    for (std::string& cell : row) cell = one_line(cell);
  }
  return formatted("\n{}\n{}{}", title, table(rows),
                   left_out > 0 ? formatted("  and {} more; --all lists them\n", left_out) : "");
}

std::vector<std::string> program_row(const InventoryProgram& program, bool in_full) {
  std::string what = program.form == "il" ? "SPIR-V" : program.form;
  if (program.bytes > 0) what += ", " + (program.lines > 0 ? counted(program.lines, "line") : byte_size(program.bytes));
  for (const Id input : program.inputs) what += formatted("{} {}", what == "linked" ? " from" : ",", input);
  std::string builds = program.builds == 0 ? "not built" : counted(program.builds, "build");
  if (program.failed_builds > 0) builds += formatted(", {} failed", program.failed_builds);
  std::string options = joined(program.options, " | ");
  if (!in_full && options.size() > widest_options) options = options.substr(0, widest_options) + "...";
  std::vector<std::string> row{formatted("program {}", program.id), what, builds};
  if (!options.empty()) row.push_back(options);
  return row;
}

InventoryRows disclosure_rows(const TraceInventory& inventory) {
  uint64_t sources = 0;
  uint64_t lines = 0;
  uint64_t compiled = 0;
  uint64_t compiled_bytes = 0;
  for (const InventoryProgram& program : inventory.programs) {
    (program.lines > 0 ? sources : compiled) += program.bytes > 0 ? 1 : 0;
    lines += program.lines;
    compiled_bytes += program.lines > 0 ? 0 : program.bytes;
  }
  InventoryRows rows;
  if (sources > 0)
    rows.push_back({"source", formatted("the whole text of {} ({}), with any comments, and the build options",
                                        counted(sources, "program"), counted(lines, "line"))});
  if (!inventory.included_files.empty())
    rows.push_back({"includes", formatted("the whole text of {} ({})", counted(inventory.included_files.size(), "file"),
                                          byte_size(inventory.included_bytes))});
  if (compiled > 0)
    rows.push_back({"binaries", counted(compiled, "compiled program") + " (" + byte_size(compiled_bytes) + ")"});
  rows.push_back({"data", formatted("all that was uploaded and read back ({}), and every kernel argument",
                                    byte_size(inventory.distinct_bytes))});
  if (inventory.build_logs > 0)
    rows.push_back({"logs", counted(inventory.build_logs, "driver log") + ", which may name more paths"});
  if (inventory.printed_bytes > 0)
    rows.push_back({"output", byte_size(inventory.printed_bytes) + " that kernels printed"});
  rows.push_back({"names", "the application, system, devices and driver variables above"});
  rows.push_back({"not in it", "host code, the command line, other environment variables"});
  rows.push_back({"to tell less", "\"clreplay scrub\" writes a copy without comments, paths and users' names"});
  return rows;
}

}  // namespace

std::string inventory_text(const TraceInventory& inventory, uint64_t file_size, bool in_full) {
  InventoryRows programs;
  for (const InventoryProgram& program : inventory.programs) programs.push_back(program_row(program, in_full));
  InventoryRows kernels;
  for (const auto& [name, program, launches] : inventory.kernels)
    kernels.push_back({name, counted(launches, "launch", "launches"), formatted("program {}", program)});
  const uint64_t moved = inventory.uploaded_bytes + inventory.read_back_bytes;
  const InventoryRows data{
      {"moved", formatted("{}: {} uploaded, {} read back", byte_size(moved), byte_size(inventory.uploaded_bytes),
                          byte_size(inventory.read_back_bytes))},
      {"stored", formatted("{} without repeats; compressed, with the commands and sources, {}",
                           byte_size(inventory.distinct_bytes), byte_size(file_size))}};
  InventoryRows paths;
  for (const std::string& folder : inventory.folders) paths.push_back({folder});
  for (const std::string& file : inventory.included_files) paths.push_back({file});
  const size_t most_rows = in_full ? SIZE_MAX : most_inventory_rows;
  return inventory_section("Programs", programs, most_rows) + inventory_section("Kernels", kernels, most_rows) +
         inventory_section("Data", data) +
         inventory_section("What a recipient of this file would learn", disclosure_rows(inventory)) +
         inventory_section("Paths that they would see", paths, most_rows);
}

std::string with_inventory(const std::string& json, const TraceInventory& inventory, uint64_t file_size) {
  Json result = Json::parse(json);
  result["programs"] = result["kernels"] = Json::array();
  for (const InventoryProgram& program : inventory.programs) {
    result["programs"].push_back({{"id", program.id},
                                  {"form", program.form},
                                  {"file", program.file.empty() ? Json() : Json(program.file)},
                                  {"bytes", program.bytes},
                                  {"lines", program.lines},
                                  {"builds", program.builds},
                                  {"failed_builds", program.failed_builds},
                                  {"options", program.options},
                                  {"inputs", program.inputs}});
  }
  for (const InventoryKernel& kernel : inventory.kernels)
    result["kernels"].push_back({{"name", kernel.name}, {"program", kernel.program}, {"launches", kernel.launches}});
  result["data"] = {{"uploaded", inventory.uploaded_bytes},
                    {"read_back", inventory.read_back_bytes},
                    {"distinct", inventory.distinct_bytes},
                    {"stored", file_size}};
  result["included_files"] = inventory.included_files;
  result["folders"] = inventory.folders;
  result["build_logs"] = inventory.build_logs;
  return json_text(result);
}

}  // namespace clr
