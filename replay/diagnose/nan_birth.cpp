#include "replay/diagnose/nan_birth.hpp"

#include <cmath>

#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_candidates = 8;

/// The work-group is run again with every value that is not finite forced to one. A step that still gives such a value
/// makes it itself. Leaving only that step's site unforced then shows whether it reaches the output.
class BirthSearch {
 public:
  BirthSearch(const Scene& scene, const Configuration& device, Id root, const NotFinite& value, Birth& result)
      : scene_(scene),
        watching_(scene, device, watched_kernels(scene, device, device)[0]),
        root_(root),
        value_(value),
        result_(result) {}

  void run() {
    result_.stepping.wrong_value = name_of_byte(scene_, kernel_.code(), root_, value_.offset);
    const WatchLog watch_log = log();
    const Course course(kernel_, watch_log);
    const std::vector<size_t> candidates = births_in(course);
    result_.is_given = true;
    for (const size_t index : candidates) {
      if ((candidates.size() > 1 && !reaches_output(course, index)) || !explain(course, index)) continue;
      Stepping& stepping = result_.stepping;
      stepping.item = watch_log.plan().items.id(course[index].item);
      stepping.first->step =
          list_steps({kernel_, watch_log, nullptr, course[index].item}, {}, course[index].entry, stepping);
      if (const auto store = course.last_store_to(scene_.launch, root_, value_.offset))
        stepping.first->storer = course.visit(*store);
      result_.is_given = false;
      return;
    }
    if (candidates.empty() || candidates.size() == most_candidates) throw Error("no step that can be watched makes it");
  }
  void finish() { watching_.finish(); }

 private:
  bool shows(const Results& results) const {
    return !results.stop &&
           !std::isfinite(value_.scalar.value(scene_.value_in(results, root_, value_.offset, value_.scalar).data()));
  }

  WatchLog log() {
    const ItemBox items = watching_.confine_to_writer(root_, {value_.offset, value_.offset + value_.scalar.size});
    Watching::Outcome outcome = watching_.log_all({}, items);
    if (outcome.results.stop) throw Error("with watches in it, " + outcome.results.stop->reason);
    if (!shows(outcome.results)) throw Error("with watches in it, the launch gives a number there");
    if (!outcome.watch_log->overflows()) return std::move(*outcome.watch_log);
    result_.stepping.is_excerpt = true;
    const WatchPlan plan = watching_.zoom({}, items, [](const WatchLog& survey) {
      return [&](size_t item, uint64_t stretch) { return !std::isfinite(survey.digest(item, stretch).magnitude); };
    });
    outcome = watching_.run({}, plan);
    if (!outcome.watch_log) throw Error("with watches in it, " + outcome.results.stop->reason);
    return std::move(*outcome.watch_log);
  }

  /// `spared` says which steps that are not finite are left as they come out.
  Watching::Outcome run_healed(const Course& course,
                               const std::function<bool(size_t item, const WatchLog::Entry&)>& spared) {
    const WatchLog& watch_log = course.watch_log();
    const auto change = [&](size_t item, const WatchLog::Entry& entry, std::span<uint8_t> bytes) {
      const LoggedType& type = kernel_.site(entry.site).logged;
      if (Logged{watch_log, item, type, bytes}.is_finite()) return true;
      for (const Component& each : type.type.components) {
        if (!std::isfinite(each.scalar.value(&bytes[each.offset]))) heal(each.scalar, &bytes[each.offset]);
      }
      return !spared(item, entry);
    };
    watching_.force(watch_log, watch_log.changed(change));
    return watching_.run({.forces = true}, course.forcing(course.size(), watch_log.plan().window));
  }

  /// The first of each site. That of the work-item which stores the value is preferred.
  std::vector<size_t> births_in(const Course& course) {
    const std::optional<WatchLog> healed =
        run_healed(course, [](size_t, const WatchLog::Entry&) { return false; }).watch_log;
    const std::optional<size_t> store = course.last_store_to(scene_.launch, root_, value_.offset);
    std::vector<size_t> firsts;
    std::optional<size_t> first_of_all;
    for (size_t index = 0; index < course.size(); ++index) {
      if (course.value(index).is_finite()) continue;
      if (!first_of_all) first_of_all = index;
      if (!healed || !healed->has(course[index].item, *course[index].entry) ||
          course.value_in(*healed, index).is_finite())
        continue;
      births_.insert(course[index].entry);
      const auto known =
          std::ranges::find(firsts, course[index].entry->site, [&](size_t each) { return course[each].entry->site; });
      const auto is_storers = [&](size_t each) { return store && course[each].item == course[*store].item; };
      if (known == firsts.end() && firsts.size() < most_candidates) {
        firsts.push_back(index);
      } else if (known != firsts.end() && is_storers(index) && !is_storers(*known)) {
        *known = index;
      }
    }
    // Forcing can keep a compiler from fusing the operations of two statements, and so from making it.
    if (firsts.empty() && first_of_all) firsts.push_back(*first_of_all);
    return firsts;
  }

  bool reaches_output(const Course& course, size_t index) {
    return shows(run_healed(course, [&](size_t, const WatchLog::Entry& entry) {
                   return entry.site == course[index].entry->site || !births_.contains(&entry);
                 }).results);
  }

  bool spells_infinity(const NodeSpot& spot) const {
    const Node& node = kernel_.node(spot);
    return std::ranges::any_of(kernel_.syntax(spot.unit).slice(node.begin, node.end), [](const Token& token) {
      return is_one_of(token.text, {"INFINITY", "HUGE_VAL", "HUGE_VALF", "__builtin_inff", "__builtin_inf"});
    });
  }

  /// Returns false if the step only passes the value on.
  bool explain(const Course& course, size_t index) {
    const WatchSite& site = course.site(index);
    if (kernel_.node(site.spot).kind == NodeKind::parameter) return false;
    TurningPoint point = TurningPoint::at(course.visit(index), TurningPoint::Kind::not_finite);
    point.actual = course.value(index).text(kernel_.code());
    const WatchOptions options{.watches_any = false, .logs_addresses = false, .focus = course[index].entry->site};
    WatchPlan plan{course.watch_log().plan().items};
    plan.turn = watching_.turn_of({}, course.watch_log(), course[index].item, *course[index].entry);
    std::optional<WatchLog> watch_log = watching_.run(options, plan).watch_log;
    NodeSpot spot = site.spot;
    if (watch_log) {
      const Parts parts(kernel_, options, std::move(*watch_log), course[index].item);
      std::optional<size_t> culprit;
      for (std::vector<size_t> within = parts.within({}); !within.empty();) {
        const auto next = std::ranges::find_if(within, [&](size_t part) { return !parts.value(part)->is_finite(); });
        if (next == within.end()) break;
        culprit = *next;
        within = parts.within(culprit);
      }
      if (culprit && parts.part(*culprit).is_load) return false;
      if (culprit) {
        spot = parts.spot(*culprit);
        point.expression = kernel_.text_of(spot);
        point.place = kernel_.place_of(spot);
        point.last_line = point.place.line;
        point.actual = parts.value(*culprit)->text(kernel_.code());
      }
      for (const size_t part : parts.operands_of(culprit))
        point.operands.push_back({kernel_.text_of(parts.spot(part)), parts.value(part)->text(kernel_.code())});
    }
    if (spells_infinity(spot) && !contains(point.actual, "nan")) return false;
    result_.stepping.first = std::move(point);
    return true;
  }

  const Scene& scene_;
  Watching watching_;
  WatchedKernel& kernel_ = watching_.kernel();
  Id root_;
  NotFinite value_;
  Birth& result_;
  std::set<const WatchLog::Entry*> births_;
};

}  // namespace

Birth find_birth(const Scene& scene, const Configuration& device, const Results& results, Id root,
                 const NotFinite& value) {
  Birth birth{scene.blank_stepping(device)};
  birth.stepping.wrong_actual = value.scalar.text(scene.value_in(results, root, value.offset, value.scalar).data());
  std::optional<BirthSearch> search;
  try {
    search.emplace(scene, device, root, value, birth).run();
  } catch (const Error& error) {
    birth.is_given = false;
    birth.stepping.first.reset();
    birth.stepping.obstacle = error.what();
  }
  if (search) search->finish();
  return birth;
}

}  // namespace clr
