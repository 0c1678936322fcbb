/* Looks at what an audit has found. */
#ifndef TSR_TESTS_FINDINGS_H
#define TSR_TESTS_FINDINGS_H

#include "support/test.h"
#include "verify/findings.h"

#include <string.h>

/* Returns the first finding of that name, or an empty one. */
static inline tsr_finding expect_outcome(tsr_test *t, const tsr_findings *findings,
                                         const char *name, tsr_outcome want, const char *file,
                                         int line)
{
    tsr_finding found = {0};
    for (int n = findings->count - 1; n >= 0; n--)
        if (strcmp(findings->of[n].name, name) == 0) found = findings->of[n];
    tsr_test_check(t, found.name && found.outcome == want, file, line,
                   "%s has outcome %d, not %d: %g +- %g against %g; %s", name,
                   found.name ? (int)found.outcome : -1, want, found.measured.error,
                   found.measured.spread, found.measured.limit, found.remark);
    return found;
}

#define EXPECT_OUTCOME(t, findings, name, want) \
    expect_outcome((t), (findings), (name), (want), __FILE__, __LINE__)

#endif
