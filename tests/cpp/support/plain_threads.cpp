// ThreadSanitizer cannot see how libgomp orders its threads, and would report every parallel loop.
// The core's only OpenMP construct is a parallel region, so this runs it on plain threads instead.
#include <thread>
#include <vector>

extern "C" void GOMP_parallel(void (*body)(void*), void* data, unsigned n_threads, unsigned) {
  std::vector<std::thread> others;
  for (unsigned t = 1; t < n_threads; ++t) others.emplace_back(body, data);
  body(data);
  for (std::thread& thread : others) thread.join();
}
