#include "verify/findings.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

tsr_finding *tsr_judge(tsr_findings *findings, tsr_topic topic, const char *name,
                       tsr_measurement measured)
{
    tsr_finding *finding = &findings->of[findings->count++];
    *finding = (tsr_finding){topic, name, measured, TSR_FAILED, ""};
    const double size = fabs(measured.error);
    if (size + 2 * measured.spread <= measured.limit)
        finding->outcome = TSR_PASSED;
    else if (size - 3 * measured.spread <= measured.limit)
        tsr_excuse(finding, TSR_TOO_SHORT);
    return finding;
}

tsr_finding *tsr_state_finding(tsr_findings *findings, tsr_topic topic, const char *name,
                               tsr_outcome outcome, const char *format, ...)
{
    tsr_finding *finding = &findings->of[findings->count++];
    *finding = (tsr_finding){.topic = topic, .name = name, .outcome = outcome};
    va_list values;
    va_start(values, format);
    (void)vsnprintf(finding->remark, sizeof finding->remark, format, values);
    va_end(values);
    return finding;
}

void tsr_remark(tsr_finding *finding, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    (void)vsnprintf(finding->remark, sizeof finding->remark, format, values);
    va_end(values);
}

void tsr_excuse(tsr_finding *finding, const char *reason)
{
    if (!reason || finding->outcome == TSR_PASSED) return;
    finding->outcome = TSR_NOT_CHECKED;
    tsr_remark(finding, "%s", reason);
}

int tsr_count_outcomes(const tsr_findings *findings, tsr_outcome outcome)
{
    int count = 0;
    for (int n = 0; n < findings->count; n++) count += findings->of[n].outcome == outcome;
    return count;
}
