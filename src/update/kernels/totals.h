/* Turns the workers' fixed-point sums into totals, and clears them. An item is a sum. */
#ifndef TSR_UPDATE_KERNELS_TOTALS_H
#define TSR_UPDATE_KERNELS_TOTALS_H

#include "physics/sums.h"

#define TSR_ARGS_take_totals(ARRAY, VALUE) \
    TSR_SUM_ARGS(ARRAY, VALUE)             \
    ARRAY(tsr_alarm, alarm)                \
    ARRAY(double, totals)                  \
    VALUE(int, first)                      \
    VALUE(int, workers)
TSR_DECLARE_ARGS(take_totals)

TSR_ITEM_KERNEL(take_totals)
{
#if defined(TSR_HOST)
    const int workers = a->workers;
#else
    const int workers = TSR_GPU_WORKERS; /* a constant, so that all loads are in flight at once */
#endif
    const int sum = a->first + item.index;
    const double total = tsr_take_sum(a->sums, a->sum_stride, workers, sum);
    a->totals[sum] = total;
    if (isnan(total)) tsr_raise(a->alarm, TSR_ALARM_NOT_FINITE, -1);
}

#endif
