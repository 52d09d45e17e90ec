/* The file that says which genes were forced in which samples. */
#ifndef INPUT_INTERVENTIONS_H
#define INPUT_INTERVENTIONS_H

#include "input/input.h"

/* Collective. Reads --interventions, if it was given, into problem->is_forced, which `in` holds. */
grn_status interventions_read(job *run, input *in, grn_problem *problem, grn_error *err);

#endif
