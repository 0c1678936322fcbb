/* Errors and notes travel to the caller: the library never prints or aborts. */
#ifndef TSR_BASE_ERROR_H
#define TSR_BASE_ERROR_H

#define TSR_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef enum tsr_status {
    TSR_OK = 0,
    TSR_ERR_INPUT,       /* a file, option or value is wrong */
    TSR_ERR_UNSUPPORTED, /* valid, but not implemented or not available on this machine */
    TSR_ERR_IO,
    TSR_ERR_MEMORY,
    TSR_ERR_DEVICE,  /* a driver, compiler or launch failed */
    TSR_ERR_UNSTABLE /* the simulation blew up */
} tsr_status;

/* One line that names the file, value or atom, and says what to do. No final newline. */
typedef struct tsr_error {
    char message[2048];
} tsr_error;

void tsr_set_message(tsr_error *err, const char *format, ...) TSR_PRINTF(2);
/* Adds to the message's end. */
void tsr_extend_message(tsr_error *err, const char *format, ...) TSR_PRINTF(2);

/* Fills err and yields status. A macro, so that analysers see which status is returned. */
#define tsr_fail(err, status, ...) (tsr_set_message((err), __VA_ARGS__), (status))

/* Returns from the calling function if `call` fails. */
#define TSR_TRY(call)                        \
    do {                                     \
        const tsr_status tried_ = (call);    \
        if (tried_ != TSR_OK) return tried_; \
    } while (0)

typedef enum tsr_note_level {
    TSR_INFO, /* for the log */
    TSR_NOTE  /* for the log and the terminal */
} tsr_note_level;

/* Where the library reports its choices, a line at a time. All zero discards them. */
typedef struct tsr_notes {
    void (*write)(void *context, tsr_note_level level, const char *line);
    void *context;
} tsr_notes;

void tsr_note(const tsr_notes *notes, tsr_note_level level, const char *format, ...) TSR_PRINTF(3);

#endif
