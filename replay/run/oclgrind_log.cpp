#include "replay/run/oclgrind_log.hpp"

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <set>

#include "replay/source/tokens.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// An LLVM instruction. Its operands carry the names of the user's variables, so only their place gives them a meaning.
struct Instruction {
  std::string opcode;
  std::string callee;  ///< Without its mangling.
  std::vector<std::string> operands;

  explicit Instruction(std::string line = {}) {
    const auto is_separator = [](char letter) { return std::string_view(",()<>").find(letter) != std::string::npos; };
    std::ranges::replace_if(line, is_separator, ' ');
    const std::vector<std::string> words = split(line, ' ');
    auto word = words.begin() + (words.size() > 2 && words[1] == "=" ? 2 : 0);
    if (word != words.end() && is_one_of(*word, {"tail", "notail"})) ++word;
    if (word == words.end()) return;
    opcode = *word;
    operands.assign(word + 1, words.end());
    const auto function = std::ranges::find_if(operands, [](const std::string& each) { return each[0] == '@'; });
    if (opcode != "call" || function == operands.end()) return;
    size_t length = 0;
    int start = 0;
    const bool is_mangled = std::sscanf(function->c_str(), "@_Z%4zu%n", &length, &start) == 1;
    callee = is_mangled ? function->substr(start, length) : function->substr(1);
  }

  bool is_load() const { return opcode == "load"; }
  bool is_swap() const { return is_one_of(callee, {"atomic_cmpxchg", "atom_cmpxchg"}); }

  AccessKind access() const {
    if (is_load() || callee.starts_with("vload") || callee.starts_with("read_image")) return AccessKind::read;
    if (opcode == "store" || callee.starts_with("vstore") || callee.starts_with("write_image"))
      return AccessKind::write;
    return callee.starts_with("atom") ? AccessKind::atomic : AccessKind::unknown;
  }

  /// Padding, in a struct or a three-element vector, is never initialised.
  bool may_store_padding() const {
    const auto value = std::ranges::find_if(operands, [](const std::string& each) { return each[0] == '%'; });
    return callee.starts_with("llvm.memcpy") || std::ranges::count(operands, "poison") > 0 ||
           (value != operands.end() && value->starts_with("%extractVec"));
  }
};

/// A headline, which holds none of the user's text, and the indented lines after it.
struct Entry {
  std::string headline;
  std::vector<Incident> incidents;
  std::vector<Instruction> instructions;  ///< One for each incident.
  bool names_kernel = false;

  bool is_fatal() const { return headline.starts_with("OCLGRIND FATAL ERROR"); }
  bool says(std::string_view word) const { return std::ranges::count(split(lower_case(headline), ' '), word) > 0; }

  Incident& add_incident() {
    instructions.emplace_back();
    return incidents.emplace_back();
  }

  void read_detail(const std::string& line) {
    const std::string label = line.substr(1, line.find(':') - 1);
    if (line.starts_with("\t  ")) {
      if (incidents.empty()) return;
      SourcePlace& place = incidents.back().place;
      if (place.line == 0 && instructions.back().opcode.empty()) instructions.back() = Instruction(line.substr(1));
      if (place.line != 0 && place.text.empty()) place.text = trimmed(line);
    } else if (is_one_of(label, {"Entity", "First entity", "Second entity"})) {
      WorkItem item;
      auto& [global, group, dimensions] = item;
      const int read = std::sscanf(line.c_str(),
                                   "%*[^:]: Global(%" SCNu64 ",%" SCNu64 ",%" SCNu64 ") Local(%*[^)]) Group(%" SCNu64
                                   ",%" SCNu64 ",%" SCNu64 ")",
                                   &global[0], &global[1], &global[2], &group[0], &group[1], &group[2]);
      add_incident().item = read == 6 ? std::optional(item) : std::nullopt;
    } else if (line.starts_with("\tAt line ")) {
      if (incidents.empty() || incidents.back().place.line != 0) add_incident();
      SourcePlace& place = incidents.back().place;
      int name = 0;
      std::sscanf(line.c_str(), "\tAt line %u (column %u) of %n", &place.line, &place.column, &name);
      if (name != 0 && line.ends_with(':')) place.file = line.substr(name, line.size() - name - 1);
    }
    names_kernel |= label == "Kernel";
  }

  FaultKind kind() const {
    if (says("race")) return FaultKind::race;
    if (says("divergence")) return FaultKind::barrier_divergence;
    if (says("uninitialized")) return FaultKind::uninitialized;
    const bool is_outside = says("size") && (says("invalid") || says("exceeds"));
    return is_outside ? FaultKind::out_of_bounds : FaultKind::other;
  }

  AddressSpace space() const {
    return says("global")     ? AddressSpace::global
           : says("constant") ? AddressSpace::constant
           : says("local")    ? AddressSpace::local
           : says("private")  ? AddressSpace::private_memory
                              : AddressSpace::unknown;
  }

  /// The headline knows which half of a copy went wrong; the instruction, which of two racing accesses is which.
  AccessKind access(const Instruction& instruction) const {
    if (kind() == FaultKind::out_of_bounds)
      return says("write") ? AccessKind::write : says("read") ? AccessKind::read : AccessKind::unknown;
    const AccessKind access = instruction.access();
    return access == AccessKind::unknown && says("write-write") ? AccessKind::write : access;
  }

  bool is_false_alarm() const {
    const auto any = [&](const auto& test) { return std::ranges::any_of(instructions, test); };
    // The plain read that starts a compare-and-swap loop.
    if (says("read-write")) return any(&Instruction::is_swap) && any(&Instruction::is_load);
    // Moving such a value is no use of it.
    return headline.starts_with("Uninitialized value written") &&
           (space() != AddressSpace::global || any(&Instruction::may_store_padding));
  }
};

/// Each fault is listed once. `seen` holds what tells them apart.
void add_entry(const Entry& entry, OclgrindLog& log, std::set<std::pair<FaultKind, std::string>>& seen) {
  if ((entry.names_kernel || entry.is_fatal()) && log.first_headline.empty()) log.first_headline = entry.headline;
  if (entry.incidents.empty() || entry.is_false_alarm()) return;
  Fault fault{entry.kind(), entry.headline.substr(0, entry.headline.find(" address 0x")), entry.space()};
  std::string identity = fault.kind == FaultKind::other ? fault.detail.substr(0, fault.detail.find("0x")) : "";
  for (size_t index = 0; index < entry.incidents.size(); ++index) {
    Incident& incident = fault.incidents.emplace_back(entry.incidents[index]);
    incident.access = entry.access(entry.instructions[index]);
    identity += formatted(" {}:{}", incident.place.file.value_or(""), incident.place.line);
  }
  if (seen.emplace(fault.kind, identity).second) log.faults.push_back(std::move(fault));
}

}  // namespace

OclgrindLog read_oclgrind_log(std::string_view text) {
  OclgrindLog log;
  std::set<std::pair<FaultKind, std::string>> seen;
  Entry entry;
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('\t')) {
      entry.read_detail(line);
      continue;
    }
    const bool is_reason = entry.is_fatal();
    if (is_reason && log.fatal.empty()) log.fatal = line;
    add_entry(entry, log, seen);
    entry = {is_reason ? "" : line};
    log.cut_short |= line.starts_with("Oclgrind: ") && line.ends_with("suppressing further errors");
  }
  add_entry(entry, log, seen);
  return log;
}

}  // namespace clr
