// Takes the suspect and the reference through a trace, always from identical inputs. launch_search.cpp has the walk and
// its windows, and launch_search_alone.cpp what happens to one work.
#pragma once

#include "replay/diagnose/host_sync.hpp"
#include "replay/diagnose/opponents.hpp"
#include "replay/diagnose/pacer.hpp"
#include "replay/diagnose/recorded_suspect.hpp"
#include "replay/diagnose/screening.hpp"
#include "replay/diagnose/stages.hpp"

namespace clr {

class LaunchSearch {
 public:
  LaunchSearch(Testbed& testbed, const SearchOptions& options, Diagnosis& diagnosis);
  /// Returns whether the reference was spared.
  bool run();

 private:
  /// Work that goes one way together. Screened and passed launches share a window.
  struct Window {
    Route route = Route::compared;
    std::vector<Work> works;
    std::set<uint64_t> screened;
    size_t launches = 0;
    uint64_t bytes = 0;
    double reference_seconds = 0;
  };

  // launch_search.cpp
  void walk();
  bool must_go_alone(const Work& work) const;
  Route route(const Work& work);
  bool is_settled(const Work& work) { return explainer_.is_settled(name_of(work.effects.kernel)); }
  bool is_full() const;
  void flush();
  void split(std::span<const Work> works, const std::function<void(std::span<const Work>)>& pass);
  void compare(std::span<const Work> works);
  void screen(std::span<const Work> works, Screen::Stride stride);
  void screen_past_stop(std::span<const Work> works, const std::set<uint64_t>& twinned);
  void go_on_from_suspect(const Results& results, std::span<const Work> works, const std::set<uint64_t>& twinned);

  // launch_search_alone.cpp
  void pass_alone(const Work& work);
  void follow_alarm(const Work& launch);
  /// Returns whether the work has had its explanation.
  bool pursue(const Work& work, Encounter& met);
  void date_finding(const Work& launch);
  void check(const Work& work, const Configuration& device, const Results& results);
  void report_kernel_faults(const Work& launch);

  Testbed& testbed_;
  Diagnosis& diagnosis_;
  bool checks_agreeing_;
  std::function<void()> after_first_launch_;
  bool is_first_pass_ = true;
  Pacer pacer_;
  KernelChecks checks_;
  Explainer explainer_;
  Opponents opponents_;
  Screening screening_;
  HostSync host_sync_;
  RecordedSuspect recording_;
  State state_;
  Window window_;
  size_t compared_together_ = 0;
  size_t screened_together_ = 8;
  Screen::Stride stride_ = Screen::Stride::economical;
  uint64_t alarms_ = 0;
  std::map<KernelName, double> strict_seconds_;
  /// The roots that may hold what the suspect got wrong, or what was computed from that.
  std::set<Id> spoiled_;
};

}  // namespace clr
