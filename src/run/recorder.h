/* Turns a run's snapshots into its output files. One thread uses it at a time. */
#ifndef TSR_RUN_RECORDER_H
#define TSR_RUN_RECORDER_H

#include "run/file_set.h"

typedef struct tsr_recorder tsr_recorder;

/* Makes every check, and changes nothing on disk. The model and the request's names are borrowed
 * for the life of the recorder. `resume` is NULL for a new run. */
tsr_status tsr_recorder_create(const tsr_model *model, const tsr_file_request *request,
                               const tsr_checkpoint *resume, tsr_recorder **out, tsr_error *err);

/* Starts the files, and reports backups. */
tsr_status tsr_recorder_open(tsr_recorder *recorder, const tsr_notes *notes, tsr_error *err);

/* For the caller's own text, once the recorder is open. */
tsr_file *tsr_recorder_log(tsr_recorder *recorder);
bool tsr_recorder_appends(const tsr_recorder *recorder);

/* Writes what is due. Here TSR_DUE_CHECKPOINT alone asks for a checkpoint, and TSR_DUE_LAST for
 * the final configuration, whose molecules are made whole in the snapshot's own array. */
tsr_status tsr_recorder_write(tsr_recorder *recorder, const tsr_snapshot *snapshot, tsr_error *err);

/* The structure of a run that has failed, whose name follows the log's: md_step130.gro. Molecules
 * are made whole in the state's own array. The name is valid as long as the recorder. */
tsr_status tsr_recorder_write_structure(tsr_recorder *recorder, const tsr_state *state,
                                        const char **path, tsr_error *err);

/* The drift of the conserved energy, and the averages. */
void tsr_recorder_log_summary(tsr_recorder *recorder);

/* Puts all but the log on disk and closes it, so that the log can say whether all went well. */
tsr_status tsr_recorder_finish(tsr_recorder *recorder, tsr_error *err);

/* Closes what is open, and gives the final configuration its name unless a write has failed. Frees
 * the recorder, whatever it returns. Accepts NULL. */
tsr_status tsr_recorder_close(tsr_recorder *recorder, tsr_error *err);

#endif
