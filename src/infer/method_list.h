/* The table of methods, in the order of --method. X(NAME) needs a `method_NAME` (method.h). */
#ifndef INFER_METHOD_LIST_H
#define INFER_METHOD_LIST_H

#define METHODS(X)                                                                                 \
    X(clr) X(aracne) X(mrnet) X(mrnetb) X(relevance) X(pcor) X(consensus) X(contrast) X(evidence)

#define METHOD_CHOICE(name) "|" #name
#define METHOD_CHOICES (&METHODS(METHOD_CHOICE) "|auto"[1])

#endif
