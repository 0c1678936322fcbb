#include "io/gro.h"

enum { NUMBER_WRAP = 100000 };

static void put_box(tsr_file *file, tsr_vec3 a, tsr_vec3 b, tsr_vec3 c)
{
    tsr_file_print(file, "%10.5f %9.5f %9.5f", a.x, b.y, c.z);
    if (b.x != 0 || c.x != 0 || c.y != 0)
        tsr_file_print(file, " %9.5f %9.5f %9.5f %9.5f %9.5f %9.5f", a.y, a.z, b.x, b.z, c.x, c.y);
    tsr_file_print(file, "\n");
}

void tsr_gro_write(tsr_file *file, const tsr_topology *topology, const tsr_frame *frame)
{
    tsr_file_print(file, "%s\n%5d\n", topology->title, frame->atom_count);
    for (int i = 0; i < frame->atom_count; i++) {
        const tsr_atom_label *label = &topology->labels[i];
        const tsr_vec3 *x = frame->x, *v = frame->v;
        tsr_file_print(file, "%5d%-5.5s%5.5s%5d%8.3f%8.3f%8.3f",
                       label->residue_number % NUMBER_WRAP, label->residue_name, label->name,
                       (i + 1) % NUMBER_WRAP, x[i].x, x[i].y, x[i].z);
        if (v) tsr_file_print(file, "%8.4f%8.4f%8.4f", v[i].x, v[i].y, v[i].z);
        tsr_file_print(file, "\n");
    }
    put_box(file, frame->box[0], frame->box[1], frame->box[2]);
}
