#pragma once

#include "tests/support/harness.hpp"

namespace clr::test {

/// Empty if Chromium is not installed.
std::string chromium();

/// One tab of a headless Chromium, driven through its DevTools pipe. Failures throw.
class Browser {
 public:
  Browser();
  ~Browser();

  void open(const std::string& path);
  void prefer_dark(bool dark);
  /// The value of a JavaScript expression: a string as it is, and anything else as JSON.
  std::string evaluate(const std::string& expression);
  /// Moves the mouse to a place in an element, in fractions of its width and height.
  void hover(const std::string& selector, double x, double y);
  void click(const std::string& selector, double x, double y);
  void type(const std::string& selector, const std::string& text);
  /// A key as KeyboardEvent.key names it, which goes to whatever has the focus.
  void press(const std::string& key);
  /// Console messages, exceptions, dialogs, and requests for anything but the page.
  const Words& complaints() const { return complaints_; }

 private:
  /// Parameters and result are JSON.
  std::string call(const std::string& method, const std::string& parameters = "{}");
  std::string receive();
  void mouse(const std::string& selector, double x, double y, const Words& events);

  ScratchFolder profile_;
  os::Handle channel_;
  std::optional<Process> process_;
  std::string incoming_;
  std::string session_;
  std::string url_;
  int calls_ = 0;
  Words complaints_;
};

}  // namespace clr::test

#define NEEDS_CHROMIUM() \
  if (clr::test::chromium().empty()) GTEST_SKIP() << "Chromium is not installed"
