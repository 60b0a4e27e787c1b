// Experiments on the order in which atomics take effect, which is up to the device.

#include <utility>

#include "replay/diagnose/experiments.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

/// Groups that wait for one another by their ids never finish in another order.
constexpr double least_seconds = 10;
constexpr double patience = 20;

/// Each side's values are hashed and added up, which does not depend on their order.
bool is_permutation(const Investigation& investigation, const Difference& difference, const Results& other) {
  const Blob& first = investigation.subject.expected.after.at(difference.memory->id);
  const Blob& second = other.after.at(difference.memory->id);
  const Scalar scalar{ScalarKind::unsigned_integer, difference.values.samples[0].size};
  const auto sum_of = [&](const Blob& blob, uint64_t start) {
    Bytes bytes(std::min(chunk_size, blob.size - start));
    read_blob(blob, investigation.testbed.pool, start, {bytes.data(), bytes.size()});
    uint64_t sum = 0;
    for (size_t at = 0; at + scalar.size <= bytes.size(); at += scalar.size)
      sum += hash_of({&bytes[at], scalar.size}).low;
    return sum;
  };
  uint64_t balance = 0;
  for (uint64_t start = 0; start < first.size; start += chunk_size) {
    if (first.chunks.empty() || first.chunks[start / chunk_size] != second.chunks[start / chunk_size])
      balance += sum_of(first, start) - sum_of(second, start);
  }
  return balance == 0;
}

/// Runs the launch on one device with its work-items in one order after another, until `is_enough` says so.
void reorder_on(const Investigation& investigation, const Configuration& device, const Results& plain,
                const std::function<bool(uint32_t, Results)>& is_enough) {
  Moving moving = investigation.subject.whole ? Moving::items_only : Moving::groups_too;
  for (uint32_t turn = 0; turn < reorderings;) {
    Results results =
        investigation.run(device, reordering_prelude(investigation.work(), investigation.features(), turn, moving),
                          std::max(least_seconds, patience * plain.seconds));
    if (results.stop && std::exchange(moving, Moving::items_only) == Moving::items_only) return;
    if (!results.stop && is_enough(turn++, std::move(results))) return;
  }
}

bool suspect_follows_order(const Investigation& investigation) {
  bool moves = !investigation.suspect() || investigation.varies;
  bool has_run = false;
  if (moves) return true;
  const Results& actual = investigation.subject.actual;
  reorder_on(investigation, {*investigation.suspect()}, actual, [&](uint32_t, const Results& results) {
    has_run = true;
    return moves = results.after != actual.after;
  });
  return moves || !has_run;
}

}  // namespace

void compare_unordered(Investigation& investigation) {
  const auto is_reordered = [&](const Difference& each) {
    return is_permutation(investigation, each, investigation.subject.actual);
  };
  // Without atomics a kernel has no right to another order: that would be wrong indices.
  if (!investigation.features().atomics || !std::ranges::all_of(investigation.differences.different, is_reordered))
    return;
  investigation.note(equal_when_sorted);
  investigation.conclude(Cause::order, Conclusion::reordered_by_atomics);
}

void reorder_work_items(Investigation& investigation) {
  Divergence& subject = investigation.subject;
  if (!investigation.features().atomics || subject.is_one_item) return;
  WrongValues wrong(investigation.testbed, subject.work, subject.expected, subject.actual);
  std::vector<Results> others;
  reorder_on(investigation, subject.reference, subject.expected, [&](uint32_t turn, Results results) {
    wrong.measure(subject.expected, others.emplace_back(std::move(results)));
    const auto is_unmoved = [&](const Results& each) { return each.after == subject.expected.after; };
    return turn > 0 && (wrong.are_all_reached() || std::ranges::all_of(others, is_unmoved));
  });
  if (others.empty()) return;
  if (wrong.reached() == 0 &&
      std::ranges::all_of(others, [&](const Results& each) { return investigation.agree(subject.expected, each); }))
    return investigation.note(reordering_ruled_out, {.number = others.size()});
  if (!suspect_follows_order(investigation))
    return investigation.reject_reference(
        "its results change with the order of the work-items, and the suspect's do not");

  // Where every order leaves the same values, the suspect has to have those too.
  for (const Difference& difference : investigation.differences.different) {
    const Id root = difference.memory->id;
    const auto moves = [&](const Results& each) { return each.after.at(root) != subject.expected.after.at(root); };
    const auto keeps_values = [&](const Results& each) { return is_permutation(investigation, difference, each); };
    if (std::ranges::any_of(others, moves) && std::ranges::all_of(others, keeps_values))
      investigation.unordered[root] = difference.values.samples[0].size;
  }
  subject.expected = investigation.sorted(std::move(subject.expected));
  subject.actual = investigation.sorted(std::move(subject.actual));
  wrong = {investigation.testbed, subject.work, subject.expected, subject.actual};
  bool is_as_sensitive = false;
  for (Results& other : others) {
    const Results& results = investigation.reordered.emplace_back(investigation.sorted(std::move(other)));
    wrong.measure(subject.expected, results);
    is_as_sensitive |= is_as_large(investigation.compare(subject.expected, results), wrong.differences());
  }
  if (wrong.are_explained() || (is_as_sensitive && wrong.are_in_range())) {
    investigation.note(reordering_matters, {.device = subject.reference.label()});
    return investigation.conclude(Cause::order, Conclusion::follows_atomics);
  }
  if (wrong.reached() > 0 || is_as_sensitive) investigation.doubt(doubt_order);
}

}  // namespace clr
