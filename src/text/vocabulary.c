#include "text/vocabulary.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* Lists are words, each followed by a space. */
static const char sample_words[] = "sample cell barcode patient subject donor individual obs "
                                   "observation specimen ";
static const char gene_words[] =
    "gene probe probeset symbol feature transcript protein locus orf yorf ensembl entrez entrezid "
    "hugo hgnc mgi affy affymetrix refseq mirna peptide ";
static const char name_words[] = "id identifier name uid accession index rn ";
/* Alone, these may be a gene's name. */
static const char filler_words[] =
    "set ref row tag tracking target external stable short official ncbi var ";
static const char annotation_words[] =
    "description annotation alias chr chrom chromosome start end stop strand length width biotype "
    "type title gweight cytoband effective eff position version ";
static const char list_words[] = "tf regulator transcription factor list x source ";

static const char gaps[] = " _.-:/#()[]", digits[] = "0123456789";

folded_name grn_fold_case(const char *name)
{
    folded_name folded;
    size_t i = 0;
    for (; name[i] && i + 1 < sizeof folded.text; i++)
        folded.text[i] = (char)tolower((unsigned char)name[i]);
    folded.text[i] = '\0';
    return folded;
}

static bool is_listed(const char *words, const char *word, size_t length)
{
    for (size_t size; *words; words += size + 1)
        if ((size = strcspn(words, " ")) == length && strncasecmp(words, word, length) == 0)
            return true;
    return false;
}

enum {
    NAME_WORD = 1,
    SAMPLE_WORD = 2,
    ANNOTATION_WORD = 4,
    LIST_WORD = 8,
    FILLER_WORD = 16,
    GENE_WORD = 32,
    UNKNOWN_WORD = 64
};

static int kind_of_word(const char *word, size_t length)
{
    static const char *const lists[] = {name_words, sample_words, annotation_words,
                                        list_words, filler_words, gene_words};
    bool is_plural = length > 2 && word[length - 1] == 's';
    for (int i = 0; i < 6; i++)
        if (is_listed(lists[i], word, length) ||
            (is_plural && is_listed(lists[i], word, length - 1)))
            return 1 << i;
    return UNKNOWN_WORD;
}

/* The kinds of the words in a heading. Two words may be run together, as in GeneID. */
static int kinds_of_words(const char *heading)
{
    int kinds = 0;
    for (size_t length; *(heading += strspn(heading, gaps)); heading += length) {
        length = strcspn(heading, gaps);
        int kind = length < 32 ? kind_of_word(heading, length) : UNKNOWN_WORD;
        for (size_t cut = 2; kind & UNKNOWN_WORD && cut + 2 <= length && length < 32; cut++)
            kind = kind_of_word(heading, cut) | kind_of_word(heading + cut, length - cut);
        kinds |= kind;
    }
    return kinds;
}

heading_kind grn_heading_kind(const char *heading)
{
    /* The last two are what pandas and readr call a column without a heading. */
    if (!*heading || strcmp(heading, "Unnamed: 0") == 0 || strcmp(heading, "...1") == 0)
        return HEADING_EMPTY;
    int kinds = kinds_of_words(heading);
    if ((kinds | FILLER_WORD) == FILLER_WORD || kinds & (UNKNOWN_WORD | LIST_WORD))
        return HEADING_OTHER;
    return kinds & ANNOTATION_WORD ? HEADING_ANNOTATION
           : kinds & SAMPLE_WORD   ? HEADING_SAMPLES
           : kinds & GENE_WORD     ? HEADING_GENES
                                   : HEADING_NAMES;
}

typedef struct {
    size_t n_listed, n_words;
} word_count;

static word_count count_words(const char *heading, const char *words)
{
    word_count count = {0};
    for (size_t length; *(heading += strspn(heading, gaps)); heading += length, count.n_words++) {
        length = strcspn(heading, gaps);
        count.n_listed += is_listed(words, heading, length) ||
                          (heading[length - 1] == 's' && is_listed(words, heading, length - 1));
    }
    return count;
}

bool grn_is_time_heading(const char *heading)
{
    return !strpbrk(heading, digits) &&
           count_words(heading, "time timepoint pseudotime hour day minute ").n_listed > 0;
}

bool grn_is_trait_heading(const char *heading)
{
    return count_words(heading, "age sex batch cluster group condition dose replicate class label ")
               .n_listed > 0;
}

bool grn_is_measure_heading(const char *heading)
{
    word_count count = count_words(
        heading,
        "value expression expr count read numreads tpm fpkm rpkm cpm coverage expected est "
        "estimate raw scaled normalized unstranded stranded first second uq ");
    return count.n_words > 0 && count.n_listed == count.n_words;
}

const char *grn_unit_of(const char *heading)
{
    static const char *const units[] = {"count", "tpm", "fpkm", "rpkm", "cpm", "estimate"};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcasestr(heading, units[i]))
            return units[i];
    return NULL;
}

bool grn_is_statistic_heading(const char *heading)
{
    char letters[64];
    size_t length = 0;
    for (; *heading && length + 1 < sizeof letters; heading++)
        if (isalpha((unsigned char)*heading))
            letters[length++] = (char)tolower((unsigned char)*heading);
    letters[length] = '\0';
    static const char *const parts[] = {"pvalue", "padj", "fdr", "foldchange", "logfc", "mean"};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strstr(letters, parts[i]))
            return true;
    return length >= 4 && strcmp(letters + length - 4, "pval") == 0;
}

bool grn_is_list_heading(const char *heading)
{
    return !(kinds_of_words(heading) & UNKNOWN_WORD) || strcmp(heading, "V1") == 0;
}

bool grn_is_summary_row(const char *name)
{
    name += strspn(name, "_");
    return *name && strchr("aNnTt", *name) &&
           is_listed("total totals no_feature ambiguous too_low_aQual not_aligned "
                     "alignment_not_unique N_unmapped N_multimapping N_noFeature N_ambiguous ",
                     name, strlen(name));
}

/* Whether the name is one of the stems, perhaps a gap, and a number. */
static bool is_numbered(const char *name, const char *stems)
{
    size_t stem = strcspn(name, "0123456789 _.-");
    const char *number = name + stem + (name[stem] && !isdigit((unsigned char)name[stem]));
    size_t n_digits = strspn(number, "0123456789");
    return n_digits > 0 && (!number[n_digits] || strchr("_.-", number[n_digits])) &&
           is_listed(stems, name, stem);
}

bool grn_looks_like_sample(const char *name)
{
    const char *last_part = name + strlen(name);
    while (last_part > name && !strchr("_:", last_part[-1]))
        last_part--;
    return is_numbered(name, sample_words) ||
           is_numbered(name, "s gsm srr err drr srx srs samn samea rep replicate array chip "
                             "tumor tumour normal control ctrl ctl case treated mouse ") ||
           strncmp(name, "GTEX", 4) == 0 || strncmp(name, "TCGA", 4) == 0 ||
           strspn(name, "ACGT") >= 12 || strspn(last_part, "ACGT") >= 12;
}

/* `#` in the shape stands for a digit, and `@` for a letter. The name may go on. */
static bool has_shape(const char *name, const char *shape)
{
    for (; *shape; shape++, name++) {
        unsigned char c = (unsigned char)*name;
        if (!(*shape == '#' ? isdigit(c) : *shape == '@' ? isalpha(c) : toupper(c) == *shape))
            return false;
    }
    return true;
}

static bool has_gene_shape(const char *name)
{
    static const char *const shapes[] = {"ENS@######", "ENS@@@@######", "AT#G#####",
                                         "Y@@###@",    "A_##_P#",       "AFFX"};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        if (has_shape(name, shapes[i]))
            return true;
    size_t length = strlen(name);
    return is_numbered(name, "g gene probe ilmn nm nr xm fbgn wbgene ") ||
           (length > 3 && strcmp(name + length - 3, "_at") == 0);
}

/* Symbols have no common shape, but a few well-known ones among them tell. */
static bool is_famous_gene(const char *name)
{
    size_t length = strcspn(name, " |");
    return length <= 6 &&
           is_listed("A1BG A1CF A2M AAAS AACS ACTB AKT1 ALB APOE B2M BCL2 BRAF BRCA1 BRCA2 CCND1 "
                     "CD19 CD3E CD8A CDK2 CDK4 CDKN1A CDKN2A CTNNB1 E2F1 EGFR ERBB2 ESR1 FOS FOXA1 "
                     "FOXP3 GAPDH GATA1 GATA2 GATA3 HIF1A IL1B ISG15 JUN KLF4 KRAS LYZ MALAT1 MDM2 "
                     "MKI67 MYC NANOG NFKB1 NOC2L NOTCH1 PAX6 PIK3CA POU5F1 PTEN RB1 RUNX1 SAMD11 "
                     "SOX2 SOX9 SPI1 STAT1 STAT3 TP53 TRP53 TSPAN6 VEGFA VIM XKR4 ",
                     name, length);
}

bool grn_looks_like_gene(const char *name)
{
    return has_gene_shape(name) || is_famous_gene(name);
}

name_looks grn_looks_of(const grn_names *names)
{
    enum { JUDGED = 128, SEARCHED = 8192 };
    size_t n = 0, n_samples = 0, n_genes = 0, n_famous = 0;
    for (; n < JUDGED && n < names->count; n++) {
        const char *name =
            grn_names_at(names, n * (names->count < JUDGED ? JUDGED : names->count) / JUDGED);
        n_samples += grn_looks_like_sample(name);
        n_genes += has_gene_shape(name);
    }
    if (4 * n_samples > 3 * n)
        return LOOKS_LIKE_SAMPLES;
    for (size_t i = 0; 2 * n_genes <= n && n_famous < 3 && i < SEARCHED && i < names->count; i++)
        n_famous += is_famous_gene(grn_names_at(names, i));
    return 2 * n_genes > n || n_famous >= 3 ? LOOKS_LIKE_GENES : LOOKS_UNKNOWN;
}
