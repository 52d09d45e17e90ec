#include "evidence/course.h"

#include <math.h>

#include "core/format.h"
#include "core/sizes.h"
#include "core/sort.h"
#include "expression/choice.h"
#include "expression/columns.h"
#include "expression/design.h"
#include "grapnel/samples.h"

enum { FEWEST_STEPS = 4, FEW_STEPS = 20, MOST_SAMPLED_TIMES = 100 };

typedef struct {
    const grn_expression *data;
    const options *values;
    time_course *course;
    double *times;
    grn_keyed *order; /* The timed samples by series (their keys), then time. */
    size_t n_timed;
    size_t n_replicates, n_windowed, n_alone;
} survey;

static grn_status read_times(survey *work, bool allows_untimed, grn_error *err)
{
    const grn_expression *data = work->data;
    const char *heading = work->values->time;
    if (!allows_untimed)
        return grn_sample_numbers(data, heading, work->times, err);
    grn_column spare = {0};
    const grn_column *column;
    grn_status status = grn_sample_column(data, heading, &spare, &column, err);
    for (size_t i = 0; status == GRN_OK && i < data->n_samples; i++)
        status = grn_column_number(data, heading, column, i, &work->times[i], err);
    grn_column_free(&spare);
    return status;
}

static grn_status sort_samples(survey *work, grn_error *err)
{
    const grn_expression *data = work->data;
    const char *heading = work->values->series;
    grn_status status = GRN_OK;
    grn_factor series = {0};
    work->n_timed = grn_sort_values(work->times, data->n_samples, work->order);
    if (heading)
        GRN_OR_CLEANUP(grn_sample_factor_with_gaps(data, heading, &series, err));
    for (grn_keyed *entry = work->order; entry < work->order + work->n_timed; entry++)
        if ((entry->key = heading ? series.level_of[entry->item] : 0) == GRN_NO_LEVEL)
            GRN_OR_CLEANUP(GRN_FAIL(err, GRN_ERR_INPUT, "sample '%.60s' has a time but no '%.60s'",
                                    grn_names_at(&data->samples, entry->item), heading));
    grn_sort_keyed(work->order, work->n_timed, work->order + data->n_samples);
cleanup:
    grn_factor_free(&series);
    return status;
}

static double time_at(const survey *work, size_t index)
{
    return work->times[work->order[index].item];
}

/* 0 unless the series is to be cut into windows. Cells that are neighbours in pseudotime differ by
 * little but noise. Such a series has many times, and they are not evenly spaced. */
static size_t count_windows(const survey *work, span series)
{
    size_t n_gaps = 0, n_samples = series.end - series.begin;
    double squares = 0, whole = time_at(work, series.end - 1) - time_at(work, series.begin);
    for (size_t i = series.begin + 1; i < series.end; i++) {
        double gap = time_at(work, i) - time_at(work, i - 1);
        n_gaps += gap > 0;
        squares += gap * gap;
    }
    if (work->values->windows != OPTION_KEYWORD)
        return n_gaps >= (size_t)work->values->windows ? (size_t)work->values->windows : 0;
    bool is_uneven = squares * (double)n_gaps > 1.25 * whole * whole;
    bool are_cells = is_uneven || grn_is_from_counts(work->data) || work->data->row_start;
    return n_gaps >= MOST_SAMPLED_TIMES && are_cells ? (size_t)(1.5 * sqrt((double)n_samples)) : 0;
}

static void add_series(survey *work, span series)
{
    time_course *course = work->course;
    size_t n_samples = series.end - series.begin, n_windows = count_windows(work, series);
    if (time_at(work, series.begin) == time_at(work, series.end - 1)) {
        work->n_alone += n_samples;
        return;
    }
    double last_time = 0;
    for (size_t begin = series.begin, place = 0, end; begin < series.end; begin = end, place++) {
        end =
            size_max(begin + 1, n_windows ? series.begin + (place + 1) * n_samples / n_windows : 0);
        while (end < series.end && time_at(work, end) == time_at(work, end - 1))
            end++;
        double time = (time_at(work, begin) + time_at(work, end - 1)) / 2;
        uint32_t point = (uint32_t)course->points.count++;
        for (size_t i = begin; i < end; i++)
            course->points.of_sample[work->order[i].item] = point;
        if (place > 0)
            course->steps[course->n_steps++] =
                (time_step){point - 1, (uint32_t)place - 1, time - last_time};
        last_time = time;
        work->n_replicates += n_windows == 0 && end - begin > 1 ? end - begin : 0;
    }
    work->n_windowed += n_windows > 0 ? n_samples : 0;
    course->n_series++;
}

static grn_status describe(const survey *work, bool allows_untimed, const grn_notes *notes,
                           grn_error *err)
{
    const time_course *course = work->course;
    const options *values = work->values;
    if (course->n_steps < FEWEST_STEPS)
        return GRN_FAIL(err, GRN_ERR_INPUT,
                        "--time: '%.60s' gives %zu step%s from one time point to the next, and at "
                        "least %d are needed; %s",
                        values->time, course->n_steps, course->n_steps == 1 ? "" : "s",
                        FEWEST_STEPS,
                        values->series ? "each series needs two different times or more"
                                       : "if the samples come from several series, give --series");
    grn_note(notes, "time course: %s steps in %s series", grn_describe_count(course->n_steps).text,
             grn_describe_count(course->n_series).text);
    if (work->n_windowed > 0)
        grn_note(notes,
                 "'%s' is taken as pseudotime: %s samples are averaged in windows; --windows "
                 "changes that",
                 values->time, grn_describe_count(work->n_windowed).text);
    if (work->n_replicates > 0)
        (values->series ? grn_note : grn_warn)(
            notes, "%s samples have repeated times, and are averaged as replicates%s",
            grn_describe_count(work->n_replicates).text,
            values->series ? "" : "; if they come from separate series, give --series");
    if (work->n_alone > 0 && !allows_untimed)
        grn_warn(notes, "%s samples are not used, as their series have only one time",
                 grn_describe_count(work->n_alone).text);
    if (course->n_steps < FEW_STEPS)
        grn_warn(notes, "%zu steps in time are too few for the ranking to mean much",
                 course->n_steps);
    return GRN_OK;
}

grn_status course_find(const grn_expression *data, const options *values, bool allows_untimed,
                       const grn_notes *notes, grn_pool *pool, time_course *course, grn_error *err)
{
    size_t m = data->n_samples;
    *course = (time_course){{0, GRN_NEW(pool, uint32_t, m)}, .steps = GRN_NEW(pool, time_step, m)};
    survey work = {data, values, course, GRN_NEW(pool, double, m),
                   .order = GRN_NEW(pool, grn_keyed, 2 * m)};
    GRN_OR_RETURN(grn_pool_status(pool, err));
    GRN_OR_RETURN(read_times(&work, allows_untimed, err));
    GRN_OR_RETURN(sort_samples(&work, err));
    for (size_t sample = 0; sample < m; sample++)
        course->points.of_sample[sample] = NO_POOL;
    for (span series = {0, 0}; series.end < work.n_timed; series.begin = series.end) {
        series.end = grn_tie_end(work.order, work.n_timed, series.begin);
        add_series(&work, series);
    }
    return describe(&work, allows_untimed, notes, err);
}
