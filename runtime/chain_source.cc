#include "weft/runtime/chain_source.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"

namespace weft {
namespace {

// Positions count work-items through all the steps. Each worker has an even share of every step,
// the same each time so that its data stay in its cache, and a counter of how far that has been
// claimed. It then takes what others have left. It waits only once all of a step has been claimed,
// and so for workers that are running: the chain ends however few of them the driver runs at once.
// The assembly stays out of line, since PoCL 5 and 6 abort on any in a kernel itself.
constexpr const char* kChain = R"(
static OUT_OF_LINE void pause_chain(uint spins) {
  const long nap[2] = {0, 20000};
#if defined(__x86_64__)
  __asm__ volatile("pause");
#ifdef __linux__
  long call = 35;  // nanosleep
  if (spins > 8192) __asm__ volatile("syscall" : "+a"(call) : "D"(nap), "S"(0L) : "rcx", "r11", "memory");
#endif
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#ifdef __linux__
  if (spins > 8192)
    __asm__ volatile("mov x0, %0; mov x1, 0; mov x8, 101; svc 0" : : "r"(nap) : "x0", "x1", "x8", "memory");
#endif
#endif
}

static OUT_OF_LINE ulong chain_clock(void) {
  ulong ticks = 0;
#if defined(__x86_64__)
  ticks = __builtin_readcyclecounter();
#elif defined(__aarch64__)
  __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
  return ticks;
}

// About 0.1 ms.
static OUT_OF_LINE ulong late_ticks(void) {
  ulong each_second = 3000000000ul;
#if defined(__aarch64__)
  __asm__ volatile("mrs %0, cntfrq_el0" : "=r"(each_second));
#endif
  return each_second / 10000;
}

static void copy_bytes(__global uchar* restrict to, __global const uchar* restrict from, ulong size) {
  for (ulong i = 0; i < size; ++i) to[i] = from[i];
}

#define AT(word) (__global void*)(buffers[a[word] >> $SHIFT] + (a[word] & ((1ul << $SHIFT) - 1)))
static void run_items(__global const ulong* a, __global char* const* buffers, size_t i, size_t end) {
  switch ((int)a[1]) {
    case $COPY: copy_bytes(AT(3), AT(4), a[5]); break;
$CASES  }
}

__kernel __attribute__((reqd_work_group_size(1, 1, 1)))
void $NAME(ulong list, int steps, int timed$PARAMETERS) {
  __global char* const buffers[] = {$BUFFERS 0};
  const uint workers = get_global_size(0);
  __global ulong* done = (__global ulong*)list;
  __global ulong* a = done + (workers + 1) * $STRIDE;
  __atomic_fetch_add(done + 2, 1, __ATOMIC_RELAXED);
  const ulong arrival = chain_clock();
  bool awaits_others = true;
  ulong unset = 0;
  __atomic_compare_exchange_n(done + 1, &unset, arrival, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  for (ulong start = 0; steps > 0; --steps, start += a[2], a += a[0]) {
    // The system may have queued a late worker behind this one, beside an idle core. After a nap
    // this one wakes there.
    if (awaits_others && chain_clock() - arrival > late_ticks()) {
      awaits_others = false;
      if (__atomic_load_n(done + 2, __ATOMIC_RELAXED) < workers) pause_chain(UINT_MAX);
    }
    const ulong items = a[2];
    for (uint turn = 0, spins = 0; __atomic_load_n(done, __ATOMIC_ACQUIRE) < start + items;) {
      // A share's own worker has a moment to finish it.
      if (turn == workers || (turn > 0 && spins < 32)) {
        pause_chain(++spins);
        continue;
      }
      const uint owner = (get_global_id(0) + turn++) % workers;
      __global ulong* claimed = done + (owner + 1) * $STRIDE;
      const ulong begin = start + (items * owner + workers - 1) / workers;
      const ulong end = start + (items * (owner + 1) + workers - 1) / workers;
      ulong count = 0;
      for (ulong seen = __atomic_load_n(claimed, __ATOMIC_RELAXED); max(seen, begin) < end;) {
        const ulong first = max(seen, begin);
        const ulong last = first + (end - first + 3) / 4;
        if (!__atomic_compare_exchange_n(claimed, &seen, last, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
          continue;
        run_items(a, buffers, first - start, last - start);
        count += last - first;
        seen = last;
      }
      if (count > 0 && __atomic_add_fetch(done, count, __ATOMIC_RELEASE) == start + items && timed)
        a[a[0] - 1] = chain_clock();
    }
  }
}
)";

std::string CaseFor(const KernelTable::Kernel& kernel, const StepList::Step& step) {
  std::string call = absl::StrCat(BodyName(kernel.name), "(");
  size_t word = 4;
  for (size_t i = 0; i < step.tensors.size(); ++i) absl::StrAppend(&call, "AT(", word++, "), 0, ");
  for (size_t i = step.scalars.size() + step.wide_scalars.size() + (step.bands ? 1 : 0); i > 0; --i)
    absl::StrAppend(&call, "a[", word++, "], ");
  absl::StrAppend(&call, "a[2], ");
  if (!step.faults.empty()) absl::StrAppend(&call, "AT(3), a[", word, "], ");
  return absl::StrCat("    case ", step.kernel, ": for (; i < end; ++i) ", call, "i); break;\n");
}

}  // namespace

std::set<int> ChainedKernels(const opencl::DeviceInfo& device, const Program& program) {
  // The kernel needs the host's memory, and clang's atomics and assembly.
  if (device.type != opencl::DeviceInfo::Type::kCpu || !opencl::IsPocl(device)) return {};
  std::set<int> kernels = KernelsOf(program, /*fallbacks=*/false);
  std::erase_if(kernels, [&](int i) { return BodyOf(program.kernels.kernels[i]).empty(); });
  for (const StepList* list : MainLists(program)) {
    for (const StepList::Step& step : list->steps) {
      if (step.tensors.size() >= kChainBuffers) kernels.erase(step.kernel);
    }
  }
  return kernels;
}

std::string SourceWithChain(const Program& program, const std::set<int>& kernels,
                            const std::set<int>& chained) {
  std::map<int, std::string> cases;
  for (const StepList* list : MainLists(program)) {
    for (const StepList::Step& step : list->steps) {
      if (kernels.contains(step.kernel) && chained.contains(step.kernel))
        cases[step.kernel] = CaseFor(program.kernels.kernels[step.kernel], step);
    }
  }
  if (cases.empty()) return SourceOf(program.kernels, kernels);
  KernelTable table = program.kernels;
  std::string all_cases;
  for (const auto& [kernel, text] : cases) {
    table.kernels[kernel].source = BodyOf(program.kernels.kernels[kernel]);
    all_cases += text;
  }
  std::string parameters;
  std::string buffers;
  for (int i = 0; i < kChainBuffers; ++i) {
    absl::StrAppend(&parameters, ", __global char* b", i);
    absl::StrAppend(&buffers, "b", i, ", ");
  }
  return SourceOf(table, kernels) +
         absl::StrReplaceAll(kChain, {{"$NAME", kChainKernel},
                                      {"$CASES", all_cases},
                                      {"$COPY", absl::StrCat(kChainCopy)},
                                      {"$PARAMETERS", parameters},
                                      {"$BUFFERS", buffers},
                                      {"$STRIDE", absl::StrCat(kChainCounterStride)},
                                      {"$SHIFT", absl::StrCat(kChainBufferShift)}});
}

}  // namespace weft
