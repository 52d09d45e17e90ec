# Calls the library: named arrays and settings in, named arrays out.

# Spells options as arguments.
in_r <- function(text) {
  found <- gregexpr("(?<![\\w-])--[a-z][a-z-]*", text, perl = TRUE, useBytes = TRUE)
  regmatches(text, found) <- lapply(regmatches(text, found), function(word) chartr("-", "_", substring(word, 3)))
  Encoding(text) <- "UTF-8"
  text
}

fail <- function(...) {
  stop(errorCondition(paste0(...), class = "grapnel_error"))
}

settings <- function(command) {
  texts <- matrix(.Call(c_describe, as.character(command)[1]), ncol = 5, byrow = TRUE)
  if (nrow(texts) == 0) fail("there is no command '", command, "'")
  data.frame(argument = chartr("-", "_", texts[, 1]), kind = texts[, 2],
             default = ifelse(texts[, 2] == "choice", sub("\\|.*", "", texts[, 4]), texts[, 3]),
             words = texts[, 4], help = in_r(texts[, 5]))
}

spell <- function(value, name) {
  if (isTRUE(value)) return(NA_character_)
  words <- if (is.numeric(value)) sprintf("%.17g", value) else as.character(value)
  if (name == "moves" && !is.null(names(value))) words <- paste0(names(value), "=", words)
  paste(words, collapse = if (name == "where") ";" else ",")
}

# R's own interrupt was taken to stop the job, so one is raised again.
interrupt <- function() {
  signalCondition(structure(list(), class = c("interrupt", "condition")))
  invokeRestart("abort")
}

run <- function(command, inputs, values = list(), quiet = TRUE) {
  values <- Filter(function(value) !is.null(value) && !isFALSE(value), values)
  texts <- vapply(seq_along(values), function(i) spell(values[[i]], names(values)[i]), "")
  names(texts) <- chartr("_", "-", as.character(names(values)))
  found <- .Call(c_run, command, Filter(Negate(is.null), inputs), texts, quiet)
  if (found$status == "interrupted") interrupt()
  found$notes <- in_r(found$notes)
  found$warnings <- in_r(c(found$warnings, if (found$status == "unsettled") found$message))
  if (!quiet) for (note in found$notes) message("grapnel: ", note)
  for (text in found$warnings) warning(warningCondition(text, class = "grapnel_warning"))
  if (found$status == "failed") fail(in_r(found$message))
  is_last <- !duplicated(found$keys, fromLast = TRUE) & nzchar(found$values)
  found$record <- stats::setNames(lapply(found$values[is_last], utils::type.convert, as.is = TRUE), found$keys[is_last])
  found[c("arrays", "record", "notes", "warnings")]
}

# Runs a command with its user's arguments, of which some stand for the program's files.
run_command <- function(command, inputs, arguments) {
  if (length(arguments) > sum(nzchar(names(arguments)))) fail("every setting needs its name")
  table <- settings(command)
  is_input <- names(arguments) %in% table$argument[table$kind == "input"]
  for (name in names(arguments)[is_input]) {
    if (!is.null(arguments[[name]])) inputs <- c(inputs, side_input(chartr("_", "-", name), arguments[[name]]))
  }
  as_result(command, run(command, inputs, arguments[!is_input & names(arguments) != "quiet"], isTRUE(arguments$quiet)))
}
