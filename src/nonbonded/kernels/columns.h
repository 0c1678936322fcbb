/* The shape of the grid of nonbonded/grid.h. */
#ifndef TSR_NONBONDED_KERNELS_COLUMNS_H
#define TSR_NONBONDED_KERNELS_COLUMNS_H

#include "physics/dialect.h"

/* A file is the columns at one x. A domain's home is a range of files, and the rest its halo. */
typedef struct tsr_columns {
    int along_x, along_y;
    int first_home_file, home_files;
} tsr_columns;

TSR_INLINE bool tsr_is_home_file(tsr_columns columns, int file)
{
    return file >= columns.first_home_file && file < columns.first_home_file + columns.home_files;
}

/* Files are stored from the first home file on, cyclically. An empty one separates home from halo,
 * and spans the unused home slots. */
TSR_INLINE int tsr_stored_files(tsr_columns columns)
{
    return columns.along_x + 1;
}

TSR_INLINE int tsr_column_index(tsr_columns columns, int file, int row)
{
    const int rank = file - columns.first_home_file;
    const int stored =
        tsr_is_home_file(columns, file) ? rank : (rank < 0 ? rank + columns.along_x : rank) + 1;
    return stored * columns.along_y + row;
}

#endif
