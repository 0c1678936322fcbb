/* Complex transforms of a batch of lines by one block, in place in shared memory.
 *
 * Neighbouring threads take the same butterfly of neighbouring lines. They thus read the same
 * twiddle factors, and meet no bank conflict if the lines are an odd number of points apart. The
 * first and the last pass can read or write global memory directly, where lines lie side by side.
 */
#ifndef TSR_MESH_KERNELS_FFT_H
#define TSR_MESH_KERNELS_FFT_H

#include "mesh/kernels/butterflies.h"
#include "physics/block.h"

/* A table on its way to shared memory. Threads fetch their first entries as a kernel starts and
 * store them later, so that they wait only once, for the table and the data together. */
typedef struct tsr_table {
    TSR_GLOBAL const tsr_float2 *source;
    TSR_LOCAL tsr_float2 *copy;
    int count;
    tsr_float2 fetched;
} tsr_table;

/* Each int but `first` and `present` is a constant once the functions below are inlined. */
typedef struct tsr_lines {
    tsr_fft_plan plan;
    int threads;
    int count;
    int present; /* lines from this one on are left alone */

    TSR_LOCAL tsr_complex *shared;
    int line_step, point_step;

    /* Global memory is [group][point][line in the group]. The batch starts at line `first`. */
    TSR_GLOBAL tsr_complex *spectrum;
    int first, group_lines;

    /* exp(-2 pi i k / size). A pass that reads global memory runs before the first barrier, when
     * the shared copy is not yet complete. */
    tsr_table roots;
} tsr_lines;

typedef enum tsr_space { TSR_IN_SHARED, TSR_IN_GLOBAL } tsr_space;

/* The points of one butterfly: `radix` of them, `step` apart. */
typedef struct tsr_comb {
    int line, start, step, radix;
    int root_step; /* output k is twiddled by root k * root_step */
    bool present;
} tsr_comb;

/* index / divisor and index % divisor, for index >= 0: a sign would cost instructions. */
TSR_INLINE tsr_int2 tsr_split_index(int index, int divisor)
{
    const int quotient = (int)((tsr_u32)index / (tsr_u32)divisor);
    return tsr_make_int2(quotient, index - quotient * divisor);
}

TSR_INLINE tsr_table tsr_fetch_table(TSR_LOCAL tsr_float2 *copy,
                                     TSR_GLOBAL const tsr_float2 *source, int count)
{
    const tsr_table table = {source, copy, count, source[tsr_imin(TSR_THREAD_INDEX, count - 1)]};
    return table;
}

/* The copy is complete after the next barrier. */
TSR_INLINE void tsr_share_table(tsr_table table, int threads)
{
    TSR_UNROLL
    for (int round = 0; round < tsr_divide_up(table.count, threads); round++) {
        const int i = round * threads + TSR_THREAD_INDEX;
        if (i < table.count) table.copy[i] = round == 0 ? table.fetched : table.source[i];
    }
}

TSR_INLINE int tsr_pass_rounds(tsr_lines lines, int pass)
{
    return tsr_divide_up(lines.count * lines.plan.size / tsr_fft_radix(lines.plan, pass),
                         lines.threads);
}

/* This thread's butterfly in one round of a pass. */
TSR_INLINE tsr_comb tsr_find_comb(tsr_lines lines, int pass, int round)
{
    const int span = tsr_fft_span(lines.plan, pass);
    const tsr_int2 item = tsr_split_index(round * lines.threads + TSR_THREAD_INDEX, lines.count);
    tsr_comb comb;
    comb.radix = tsr_fft_radix(lines.plan, pass);
    comb.step = span / comb.radix;
    const tsr_int2 place = tsr_split_index(item.x, comb.step);
    comb.line = item.y;
    comb.start = place.x * span + place.y;
    comb.root_step = place.y * (lines.plan.size / span);
    comb.present = item.x < lines.plan.size / comb.radix && comb.line < lines.present;
    return comb;
}

TSR_INLINE TSR_LOCAL tsr_complex *tsr_shared_point(tsr_lines lines, int line, int point)
{
    return lines.shared + line * lines.line_step + point * lines.point_step;
}

TSR_INLINE TSR_GLOBAL tsr_complex *tsr_global_point(tsr_lines lines, int line, int point)
{
    const tsr_int2 place = tsr_split_index(lines.first + line, lines.group_lines);
    return lines.spectrum + ((place.x * lines.plan.size + point) * lines.group_lines + place.y);
}

TSR_INLINE void tsr_load_comb(tsr_lines lines, tsr_comb comb, tsr_space from, tsr_complex *v)
{
    TSR_UNROLL
    for (int k = 0; k < comb.radix; k++)
        v[k] =
            from == TSR_IN_GLOBAL
                ? tsr_global_point(lines, comb.line, comb.start)[k * comb.step * lines.group_lines]
                : tsr_shared_point(lines, comb.line, comb.start)[k * comb.step * lines.point_step];
}

TSR_INLINE void tsr_store_comb(tsr_lines lines, tsr_comb comb, tsr_space to, const tsr_complex *v)
{
    TSR_UNROLL
    for (int k = 0; k < comb.radix; k++)
        if (to == TSR_IN_GLOBAL)
            tsr_global_point(lines, comb.line, comb.start)[k * comb.step * lines.group_lines] =
                v[k];
        else
            tsr_shared_point(lines, comb.line, comb.start)[k * comb.step * lines.point_step] = v[k];
}

TSR_INLINE void tsr_twiddle(tsr_lines lines, tsr_comb comb, bool inverse, tsr_space roots,
                            tsr_complex *v)
{
    if (comb.step == 1) return;
    TSR_UNROLL
    for (int k = 1; k < comb.radix; k++) {
        const int power = k * comb.root_step;
        const tsr_complex root =
            roots == TSR_IN_GLOBAL ? lines.roots.source[power] : lines.roots.copy[power];
        v[k] = tsr_complex_multiply(v[k], inverse ? tsr_conjugate(root) : root);
    }
}

TSR_INLINE void tsr_fft_pass(tsr_lines lines, int pass, bool inverse, tsr_space from, tsr_space to)
{
    TSR_NO_UNROLL
    for (int round = 0; round < tsr_pass_rounds(lines, pass); round++) {
        const tsr_comb comb = tsr_find_comb(lines, pass, round);
        if (!comb.present) continue;
        tsr_complex v[TSR_FFT_MAX_RADIX];
        tsr_load_comb(lines, comb, from, v);
        if (inverse) {
            tsr_twiddle(lines, comb, true, from, v);
            tsr_inverse_butterfly(comb.radix, v);
        } else {
            tsr_butterfly(comb.radix, v);
            tsr_twiddle(lines, comb, false, from, v);
        }
        tsr_store_comb(lines, comb, to, v);
    }
}

/* One output of the rough pass, twiddled, as a plain sum over its butterfly. */
TSR_INLINE tsr_complex tsr_rough_output(tsr_lines lines, bool inverse, int line, int point)
{
    const int size = lines.plan.size, span = tsr_fft_span(lines.plan, 1);
    const int step = span / lines.plan.rough, offset = point % step, digit = point % span / step;
    const int power_step = (inverse ? point % span : digit * step) * (size / span);
    int power = inverse ? 0 : digit * offset * (size / span);
    tsr_complex sum = tsr_make_float2(0.0f, 0.0f);
    TSR_NO_UNROLL
    for (int k = 0; k < lines.plan.rough; k++) {
        const tsr_complex input = *tsr_shared_point(lines, line, point + (k - digit) * step);
        const tsr_complex root = lines.roots.copy[power];
        sum =
            tsr_complex_add(sum, tsr_complex_multiply(input, inverse ? tsr_conjugate(root) : root));
        power += power_step;
        if (power >= size) power -= size;
    }
    return sum;
}

/* A rough butterfly does not fit in registers, so threads take outputs instead. */
TSR_INLINE void tsr_rough_pass(tsr_lines lines, bool inverse)
{
    const int rounds = tsr_divide_up(lines.count * lines.plan.size, lines.threads);
    tsr_complex outputs[TSR_FFT_ROUGH_SHARE];
    for (int round = 0; round < rounds; round++) {
        const tsr_int2 item =
            tsr_split_index(round * lines.threads + TSR_THREAD_INDEX, lines.count);
        if (item.x < lines.plan.size && item.y < lines.present)
            outputs[round] = tsr_rough_output(lines, inverse, item.y, item.x);
    }
    tsr_block_barrier();
    for (int round = 0; round < rounds; round++) {
        const tsr_int2 item =
            tsr_split_index(round * lines.threads + TSR_THREAD_INDEX, lines.count);
        if (item.x < lines.plan.size && item.y < lines.present)
            *tsr_shared_point(lines, item.y, item.x) = outputs[round];
    }
}

/* A pass between the first and the last, if the plan has it, and a barrier. */
TSR_INLINE void tsr_inner_pass(tsr_lines lines, int pass, bool inverse)
{
    if (pass >= lines.plan.passes - 1) return;
    if (pass == 1 && lines.plan.rough > 1)
        tsr_rough_pass(lines, inverse);
    else
        tsr_fft_pass(lines, pass, inverse, TSR_IN_SHARED, TSR_IN_SHARED);
    tsr_block_barrier();
}

/* The forward passes between the first and the last. Starts and ends with a barrier. */
TSR_INLINE void tsr_continue_forward(tsr_lines lines)
{
    tsr_block_barrier();
    tsr_inner_pass(lines, 1, false);
    tsr_inner_pass(lines, 2, false);
    tsr_inner_pass(lines, 3, false);
}

/* The inverse passes that follow the one of the last radix. Starts with a barrier. */
TSR_INLINE void tsr_finish_inverse(tsr_lines lines, tsr_space to)
{
    tsr_block_barrier();
    tsr_inner_pass(lines, 3, true);
    tsr_inner_pass(lines, 2, true);
    tsr_inner_pass(lines, 1, true);
    tsr_fft_pass(lines, 0, true, TSR_IN_SHARED, to);
}

/* Neither transform is normalised, and neither starts or ends with a barrier. A caller that puts
 * the lines in shared memory shares the roots as well. */
TSR_INLINE void tsr_fft_forward(tsr_lines lines, tsr_space from, tsr_space to)
{
    tsr_fft_pass(lines, 0, false, from, TSR_IN_SHARED);
    if (from == TSR_IN_GLOBAL) tsr_share_table(lines.roots, lines.threads);
    tsr_continue_forward(lines);
    tsr_fft_pass(lines, lines.plan.passes - 1, false, TSR_IN_SHARED, to);
}

TSR_INLINE void tsr_fft_inverse(tsr_lines lines, tsr_space from, tsr_space to)
{
    tsr_fft_pass(lines, lines.plan.passes - 1, true, from, TSR_IN_SHARED);
    if (from == TSR_IN_GLOBAL) tsr_share_table(lines.roots, lines.threads);
    tsr_finish_inverse(lines, to);
}

#endif
