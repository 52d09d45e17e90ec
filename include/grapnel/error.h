/* How every function that can fail reports it: a status, and a message fit to show a user. */
#ifndef GRAPNEL_ERROR_H
#define GRAPNEL_ERROR_H

#ifdef __cplusplus
#define GRN_BEGIN_C extern "C" {
#define GRN_END_C }
#else
#define GRN_BEGIN_C
#define GRN_END_C
#endif

GRN_BEGIN_C

typedef enum {
    GRN_OK,
    GRN_ERR_INPUT,     /* The data is at fault. */
    GRN_ERR_USAGE,     /* The settings are at fault. */
    GRN_ERR_MEMORY,    /* The job does not fit. */
    GRN_ERR_SYSTEM,    /* A file or a library failed. */
    GRN_NOT_CONVERGED, /* The results are whole, but the sampler reached its cap. */
    GRN_STOPPED        /* Stopped on request, at a checkpoint. */
} grn_status;

typedef struct {
    char message[1024];
} grn_error;

#define GRN_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Replaces the message. Long ones are cut. */
void grn_error_set(grn_error *err, const char *format, ...) GRN_PRINTF(2, 3);
/* Puts "<context>: " before the message; the context is usually a file name. */
void grn_error_prefix(grn_error *err, const char *format, ...) GRN_PRINTF(2, 3);

/* Sets the message and yields the status: return GRN_FAIL(err, GRN_ERR_INPUT, "...", ...). */
#define GRN_FAIL(err, status, ...) (grn_error_set((err), __VA_ARGS__), (grn_status)(status))

/* On failure, jumps to the caller's `cleanup` label with its `status` variable set. */
#define GRN_OR_CLEANUP(call)                                                                       \
    do {                                                                                           \
        status = (call);                                                                           \
        if (status != GRN_OK)                                                                      \
            goto cleanup;                                                                          \
    } while (0)

/* On failure, returns the status. For functions with nothing to release. */
#define GRN_OR_RETURN(call)                                                                        \
    do {                                                                                           \
        grn_status checked_ = (call);                                                              \
        if (checked_ != GRN_OK)                                                                    \
            return checked_;                                                                       \
    } while (0)

GRN_END_C

#endif
