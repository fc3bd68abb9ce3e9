// Usage: shop leak|healthy REQUESTS PAUSE_MS
// Each request renders a page, fills a bounded cache and opens a session. Only the healthy twin closes it.
#include <chrono>
#include <deque>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace shop {
constexpr size_t kKiB = 1024;
std::vector<char> catalogue;
std::deque<std::string> prices;
std::map<int, std::vector<char>> sessions;

void LoadCatalogue() { catalogue.resize(8 * kKiB * kKiB); }

size_t Render(int request) { return std::string(768 * kKiB, 'a' + request % 26).rfind('z'); }

void CachePrice(int request) {
  prices.emplace_back(64 * kKiB, '0' + request % 10);
  if (prices.size() > 200) prices.pop_front();
}

void OpenSession(int request) {
  sessions[request].resize(96 * kKiB);  // The leak.
}

size_t Serve(int request, bool leaks) {
  CachePrice(request);
  OpenSession(request);
  if (!leaks) sessions.erase(request - 20);
  return Render(request);
}
}  // namespace shop

int main(int, char** arguments) {
  shop::LoadCatalogue();
  volatile size_t sent = 0;
  for (int request = 0; request < std::stoi(arguments[2]); request++) {
    sent = sent + shop::Serve(request, arguments[1] == std::string("leak"));
    std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(arguments[3])));
  }
}
