#include "replay/trials/watched_kernel.hpp"

#include "replay/source/data_flow.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

const ProgramRef& source_program_of(const KernelInfo& kernel) {
  if (source_units(kernel.program).empty())
    throw Error("the trace holds its program only in compiled form; record it again with --prefer-source");
  return kernel.program;
}

}  // namespace

WatchedKernel::WatchedKernel(KernelRef kernel, const BenchContext& benches, const Configuration& compiler,
                             bool has_doubles)
    : kernel_(std::move(kernel)), program_(source_program_of(*kernel_), benches, compiler), has_doubles_(has_doubles) {
  try {
    all_ = &code();
  } catch (const Unsupported& unsupported) {
    const std::optional<Spot>& spot = unsupported.spot;
    throw Error(formatted("it has {}{}", unsupported.what(),
                          spot ? formatted(", at line {}", place_of_token(spot->unit, spot->token).line) : ""));
  }
}

const Watched& WatchedKernel::code(const WatchOptions& options) {
  if (const auto found = codes_.find(options); found != codes_.end()) return found->second;
  std::vector<const Syntax*> units;
  for (const PreprocessedProgram::Unit& unit : program_.units()) units.push_back(&unit.syntax);
  WatchOptions complete = options;
  complete.has_doubles = has_doubles_;
  return codes_[options] = watch(units, kernel_->name, complete);
}

const KernelRef& WatchedKernel::version(const WatchOptions& options, const WatchVariant& variant) {
  KernelRef& version = versions_[{options, variant}];
  if (version) return version;
  const Watched& watched = code(options);
  const std::string start = prologue(watched, options, variant);
  const ProgramRef program = program_.version([&](size_t unit) { return start + watched.sources[unit]; });
  return version = std::make_shared<const KernelInfo>(KernelInfo{kernel_->name, program, kernel_->parameters});
}

bool WatchedKernel::lines_up_with(const WatchedKernel& other) const {
  const auto shape = [](const WatchSite& each) {
    return std::tie(each.kind, each.statement, each.logged.type.name, each.logged.type.size);
  };
  return all_->memories.size() == other.all_->memories.size() &&
         std::ranges::equal(all_->sites, other.all_->sites, {}, shape, shape);
}

const SourcePlace& WatchedKernel::place_of_token(size_t unit, size_t token) {
  const auto [entry, is_new] = places_.try_emplace({unit, token});
  if (is_new) entry->second = program_.place_of(unit, syntax(unit).tokens[token].offset);
  return entry->second;
}

// An operation over several lines is on the line of its operator.
const SourcePlace& WatchedKernel::place_of(const NodeSpot& spot) {
  const Node& found = syntax(spot.unit).bare(node(spot));
  const bool has_operator = found.is_any({NodeKind::binary, NodeKind::assignment});
  const bool is_declared = found.is_any({NodeKind::variable, NodeKind::parameter});
  return place_of_token(spot.unit, has_operator  ? syntax(spot.unit).operator_of(found)
                                   : is_declared ? found.name
                                                 : found.begin);
}

std::string WatchedKernel::text_of(const NodeSpot& spot) const {
  constexpr size_t longest = 300;
  const Node& found = node(spot);
  const Tokens& tokens = syntax(spot.unit).tokens;
  const bool is_declared = found.is_any({NodeKind::variable, NodeKind::parameter});
  std::string text;
  for (size_t at = is_declared ? found.name : found.begin; at < found.end && text.size() <= longest; ++at)
    text += (tokens[at].spaced && !text.empty() ? " " : "") + tokens[at].text;
  if (text.ends_with(';')) text.pop_back();
  return text.size() > longest ? text + "..." : text;
}

std::string WatchedKernel::text_of(const WatchSite& site) const {
  const Syntax& its = syntax(site.spot.unit);
  const Node& above = *its.parent(node(site.spot));
  const bool shows_whole =
      above.is_any({NodeKind::variable, NodeKind::exit}) && site.kind != StepKind::call && site.kind != StepKind::index;
  const bool is_stored_by_call = site.kind == StepKind::store && site.target == no_node;
  return text_of(shows_whole || is_stored_by_call ? NodeSpot{site.spot.unit, its.index_of(above)} : site.spot);
}

const Node* WatchedKernel::variable_behind(const NodeSpot& lvalue) const {
  return lvalue.node != no_node ? clr::variable_behind(syntax(lvalue.unit), node(lvalue)) : nullptr;
}

}  // namespace clr
