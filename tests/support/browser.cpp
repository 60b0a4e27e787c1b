#include "tests/support/browser.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "replay/text/json.hpp"
#include "trace/error.hpp"

namespace clr::test {

std::string chromium() { return access("/usr/bin/chromium", X_OK) == 0 ? "/usr/bin/chromium" : ""; }

Browser::Browser() {
  auto [own_end, other_end] = os::make_channel();
  channel_ = std::move(own_end);
  const os::Handle log = os::open_log(profile_.file("log"));
  // The sandbox does not start as root, and the pages are our own. No name resolves, so nothing reaches a network.
  process_.emplace(
      Launching{.arguments = {chromium(), "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage",
                              "--no-first-run", "--disable-background-networking", "--disable-component-update",
                              "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe",
                              "--window-size=1280,1000", "--user-data-dir=" + profile_.path(), "about:blank"},
                .environment = {{"HOME", profile_.path()}},
                .output = &log,
                .errors = &log,
                .passed = {&other_end, &other_end},
                .helper = true});
}

Browser::~Browser() {
  // It ends, with its children, when the pipe closes.
  channel_ = os::Handle();
  process_->wait();
}

std::string Browser::receive() {
  while (incoming_.find('\0') == std::string::npos) {
    std::array<char, 65536> buffer;
    const ssize_t count = read(channel_.native(), buffer.data(), buffer.size());
    if (count <= 0) throw Error("Chromium has gone: " + read_whole_file(profile_.file("log")).value_or(""));
    incoming_.append(buffer.data(), static_cast<size_t>(count));
  }
  const std::string text = incoming_.c_str();
  incoming_.erase(0, text.size() + 1);
  const nlohmann::json message = nlohmann::json::parse(text);
  const std::string event = message.value("method", "");
  const std::string url = event == "Network.requestWillBeSent" ? message["params"]["request"].value("url", "") : url_;
  if ((url != url_ && url != "data:,") || event == "Runtime.consoleAPICalled" || event == "Runtime.exceptionThrown" ||
      event == "Log.entryAdded")
    complaints_.push_back(text);
  if (event == "Page.javascriptDialogOpening") throw Error("the page opened a dialog: " + text);
  return text;
}

std::string Browser::call(const std::string& method, const std::string& parameters) {
  const std::string request = formatted(R"({{"id":{},"method":"{}","params":{}{}}})", ++calls_, method, parameters,
                                        session_.empty() ? "" : R"(,"sessionId":)" + json_string(session_));
  send(channel_.native(), request.c_str(), request.size() + 1, MSG_NOSIGNAL);
  while (true) {
    const nlohmann::json message = nlohmann::json::parse(receive());
    if (message.value("id", 0) != calls_) continue;
    if (!message.contains("result") || message["result"].contains("exceptionDetails"))
      throw Error(request + " gave " + message.dump());
    return message["result"].dump();
  }
}

void Browser::open(const std::string& path) {
  if (session_.empty()) {
    const std::string target =
        nlohmann::json::parse(call("Target.createTarget", R"({"url":"about:blank"})"))["targetId"];
    session_ = nlohmann::json::parse(
        call("Target.attachToTarget", formatted(R"({{"targetId":"{}","flatten":true}})", target)))["sessionId"];
    for (const std::string domain : {"Page", "Runtime", "Log", "Network"}) call(domain + ".enable");
  }
  url_ = "file://" + path;
  call("Page.navigate", formatted(R"({{"url":{}}})", json_string(url_)));
  evaluate(R"(new Promise((done) => document.readyState === "complete" ? done() : addEventListener("load", done)))");
}

void Browser::prefer_dark(bool dark) {
  call("Emulation.setEmulatedMedia",
       formatted(R"({{"features":[{{"name":"prefers-color-scheme","value":"{}"}}]}})", dark ? "dark" : "light"));
  evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

std::string Browser::evaluate(const std::string& expression) {
  const std::string parameters =
      formatted(R"({{"expression":{},"returnByValue":true,"awaitPromise":true}})", json_string(expression));
  const nlohmann::json value = nlohmann::json::parse(call("Runtime.evaluate", parameters))["result"]["value"];
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void Browser::mouse(const std::string& selector, double x, double y, const Words& events) {
  const std::string place = evaluate(formatted(
      R"({{ const element = document.querySelector({}); element.scrollIntoView({{block: "center"}});
            const box = element.getBoundingClientRect(); `"x":${{box.left + box.width * {}}},"y":${{box.top + box.height * {}}}` }})",
      json_string(selector), x, y));
  for (const std::string& event : events) call("Input.dispatchMouseEvent", formatted(R"({{{},{}}})", place, event));
}

void Browser::hover(const std::string& selector, double x, double y) {
  mouse(selector, x, y, {R"("type":"mouseMoved")"});
}

void Browser::click(const std::string& selector, double x, double y) {
  mouse(selector, x, y,
        {R"("type":"mousePressed","button":"left","clickCount":1)",
         R"("type":"mouseReleased","button":"left","clickCount":1)"});
}

void Browser::type(const std::string& selector, const std::string& text) {
  evaluate(formatted("{{ const input = document.querySelector({}); input.focus(); input.select(); }}",
                     json_string(selector)));
  call("Input.insertText", formatted(R"({{"text":{}}})", json_string(text)));
}

void Browser::press(const std::string& key) {
  for (const char* type : {"keyDown", "keyUp"})
    call("Input.dispatchKeyEvent", formatted(R"({{"type":"{}","key":{}}})", type, json_string(key)));
}

}  // namespace clr::test
