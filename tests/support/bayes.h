/* Small Bayesian-network problems, and their answers by the plain definitions. */
#ifndef SUPPORT_BAYES_H
#define SUPPORT_BAYES_H

#include "bayes/table.h"

typedef struct {
    size_t n, m;
    size_t levels;  /* The most that a variable has; 0 for continuous data. */
    double noise;   /* From 0, where parents decide their child, to 1. */
    double missing; /* The share of missing cells. */
    uint64_t seed;
} toy_plan;

/* Each variable follows up to two earlier ones. */
grn_bayes_data toy_data(toy_plan plan, grn_pool *pool);
grn_table toy_table(const grn_bayes_data *data, const grn_space *space, grn_screen screen,
                    grn_isa isa, grn_pool *pool);
grn_heat toy_heat(const grn_table *table, double beta, bool is_linear, grn_pool *pool);

/* The log marginal likelihood of one family, for at most 64 variables. */
double plain_score(const grn_bayes_data *data, size_t child, grn_set parents);

enum { TOY_MOST_NODES = 5 };

typedef struct {
    grn_set parents[TOY_MOST_NODES];
    double score, probability;
} toy_dag;

/* Every acyclic choice of the table's families, with its probability at this beta. */
toy_dag *enumerate_dags(const grn_table *table, double beta, size_t *count, grn_pool *pool);

/* Pearson's statistic, as standard deviations above its mean. Rare outcomes are pooled. */
double chi_squared_excess(const double *probability, const double *observed, size_t count);

#endif
