/* Complex transforms with a line in each lane of the vectors, so that no pass shuffles. */
#ifndef TSR_MESH_CPU_FFT_H
#define TSR_MESH_CPU_FFT_H

#include "base/simd.h"
#include "mesh/cpu_mesh.h"

#define TSR_COMPLEX_PART tsr_floats
#include "mesh/kernels/butterflies.h"

/* Where the points of a line are. */
typedef struct tsr_points {
    tsr_floats *first; /* a real part, which the imaginary part follows */
    size_t step;       /* vectors */
} tsr_points;

TSR_INLINE tsr_points tsr_points_of(tsr_complex *line)
{
    return (tsr_points){&line->x, 2};
}

TSR_INLINE tsr_complex *tsr_point(tsr_points points, size_t n)
{
    return (tsr_complex *)(points.first + n * points.step);
}

/* Point k becomes the sum of points j times exp(-2 pi i j k / size). `from` may be `to`. To
 * transform back, put each frequency in the place of its opposite. */
#define tsr_transform_lines TSR_SIMD_NAME(tsr_transform_lines)
void tsr_transform_lines(const tsr_cpu_fft *fft, tsr_points from, tsr_points to,
                         const tsr_mesh_scratch *scratch);

TSR_INLINE int tsr_opposite(int frequency, int size)
{
    return frequency == 0 ? 0 : size - frequency;
}

#endif
