#include "device/pinning.h"

#include "device/thread_wishes.h"

#include <hwloc.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

struct tsr_pins {
    hwloc_topology_t topology; /* cut down to the caller's affinity mask */
    const tsr_crew *crew;
    int threads;
    hwloc_cpuset_t places[];
};

/* Why the threads are better left alone, or NULL. */
static const char *reason_not_to_pin(tsr_pinning pinning, tsr_pin_layout layout, int threads)
{
    const int allowed = tsr_hardware_threads();
    if (threads == 1 && !layout.is_given) return "there is only one";
    if (threads > allowed) return "they outnumber the hardware threads";
    if (layout.offset + (threads - 1LL) * (layout.stride ? layout.stride : 1) >= allowed)
        return "-pinoffset and -pinstride lead past the last hardware thread of the affinity mask";
    if (pinning == TSR_PIN_ON) return NULL;
    if (allowed < sysconf(_SC_NPROCESSORS_ONLN)) return "an affinity mask is already set";
    return threads < allowed ? "the run does not fill the machine" : NULL;
}

/* The first place is that of the whole crew. */
static bool follow_layout(tsr_pins *pins, tsr_pin_layout layout)
{
    const int count = hwloc_get_nbobjs_by_type(pins->topology, HWLOC_OBJ_PU);
    const int cores = hwloc_get_nbobjs_by_type(pins->topology, HWLOC_OBJ_CORE);
    const int per_core = cores > 0 ? count / cores : 1;
    int stride = layout.stride;
    if (stride == 0) stride = layout.offset + pins->threads * per_core <= count ? per_core : 1;
    for (int i = 0; i < pins->threads; i++) {
        const struct hwloc_obj *unit =
            hwloc_get_obj_by_type(pins->topology, HWLOC_OBJ_PU, layout.offset + i * stride);
        pins->places[i] = unit ? hwloc_bitmap_dup(unit->cpuset) : NULL;
        if (!pins->places[i] ||
            hwloc_bitmap_or(pins->places[0], pins->places[0], unit->cpuset) != 0)
            return false;
    }
    return true;
}

/* hwloc_distrib gives each thread a core before it gives any core a second thread. The first place
 * is the whole mask. */
static bool spread_evenly(tsr_pins *pins)
{
    hwloc_obj_t root = hwloc_get_root_obj(pins->topology);
    if (hwloc_distrib(pins->topology, &root, 1, pins->places, pins->threads, INT_MAX, 0) != 0)
        return false;
    for (int i = 1; i < pins->threads; i++) hwloc_bitmap_singlify(pins->places[i]);
    return hwloc_bitmap_copy(pins->places[0], root->cpuset) == 0;
}

static bool find_places(tsr_pins *pins, tsr_pin_layout layout)
{
    hwloc_cpuset_t mask = hwloc_bitmap_alloc();
    const bool restricted = mask && hwloc_topology_load(pins->topology) == 0 &&
                            hwloc_get_cpubind(pins->topology, mask, HWLOC_CPUBIND_THREAD) == 0 &&
                            hwloc_topology_restrict(pins->topology, mask, 0) == 0;
    hwloc_bitmap_free(mask);
    return restricted && (layout.is_given ? follow_layout(pins, layout) : spread_evenly(pins));
}

/* Binds each thread to its place, or to the whole mask. Returns whether all were. */
static bool bind_crew(const tsr_pins *pins, bool to_places)
{
    int failures = 0;
    for (int thread = 0; thread < pins->threads; thread++) {
        hwloc_const_cpuset_t set =
            to_places ? pins->places[thread] : hwloc_topology_get_topology_cpuset(pins->topology);
        failures += hwloc_set_thread_cpubind(pins->topology, tsr_crew_thread(pins->crew, thread),
                                             set, 0) != 0;
    }
    return failures == 0;
}

static void free_pins(tsr_pins *pins)
{
    if (!pins) return;
    for (int i = 0; i < pins->threads; i++) hwloc_bitmap_free(pins->places[i]);
    if (pins->topology) hwloc_topology_destroy(pins->topology);
    free(pins);
}

static tsr_pins *pin(const tsr_crew *crew, tsr_pin_layout layout)
{
    const int threads = tsr_crew_size(crew);
    tsr_pins *pins = calloc(1, sizeof *pins + threads * sizeof(hwloc_cpuset_t));
    if (!pins) return NULL;
    pins->crew = crew;
    pins->threads = threads;
    if (hwloc_topology_init(&pins->topology) != 0 || !find_places(pins, layout)) {
        free_pins(pins);
        return NULL;
    }
    if (bind_crew(pins, true)) return pins;
    tsr_unpin_threads(pins);
    return NULL;
}

tsr_pins *tsr_pin_threads(const tsr_crew *crew, tsr_pinning pinning, tsr_pin_layout layout,
                          const tsr_notes *notes)
{
    if (pinning == TSR_PIN_OFF) return NULL;
    const char *reason = reason_not_to_pin(pinning, layout, tsr_crew_size(crew));
    tsr_pins *pins = reason ? NULL : pin(crew, layout);
    if (pins)
        tsr_note(notes, TSR_INFO, "Threads are pinned to cores.");
    else
        tsr_note(notes, pinning == TSR_PIN_ON ? TSR_NOTE : TSR_INFO, "Threads are not pinned: %s.",
                 reason ? reason : "the system does not allow it");
    return pins;
}

void tsr_unpin_threads(tsr_pins *pins)
{
    if (pins) bind_crew(pins, false);
    free_pins(pins);
}
