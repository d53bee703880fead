# Generated from src/rust by tools/document: do not edit by hand.

#' @useDynLib rforest, .registration = TRUE
NULL

engine_tree_sizes <- function(forest, session) .Call(wrap__engine_tree_sizes, forest, session)

engine_export <- function(forest, field, session) .Call(wrap__engine_export, forest, field, session)

engine_count_splits <- function(forest, session) .Call(wrap__engine_count_splits, forest, session)

engine_import <- function(old, session) .Call(wrap__engine_import, old, session)

engine_get_affinity_size <- function() .Call(wrap__engine_get_affinity_size)

engine_standard_errors <- function(forest, data, request, session) .Call(wrap__engine_standard_errors, forest, data, request, session)

engine_partial <- function(forest, data, request, session) .Call(wrap__engine_partial, forest, data, request, session)

engine_row_curves <- function(forest, data, request, session) .Call(wrap__engine_row_curves, forest, data, request, session)

engine_shap <- function(forest, data, session) .Call(wrap__engine_shap, forest, data, session)

engine_shuffle <- function(forest, data, request, session) .Call(wrap__engine_shuffle, forest, data, request, session)

engine_grow <- function(data, settings, scoring, session) .Call(wrap__engine_grow, data, settings, scoring, session)

engine_join_bytes <- function(request, session) .Call(wrap__engine_join_bytes, request, session)

engine_total_importance <- function(trees, session) .Call(wrap__engine_total_importance, trees, session)

engine_special_columns <- function(columns, rows) .Call(wrap__engine_special_columns, columns, rows)

engine_tally <- function(forest, data, scoring, session) .Call(wrap__engine_tally, forest, data, scoring, session)

engine_score <- function(model, scoring, session) .Call(wrap__engine_score, model, scoring, session)

engine_hazards <- function(forest, data, request, session) .Call(wrap__engine_hazards, forest, data, request, session)

engine_leaf_numbers <- function(forest, data, session) .Call(wrap__engine_leaf_numbers, forest, data, session)

engine_leaf_values <- function(forest, data, session) .Call(wrap__engine_leaf_values, forest, data, session)

engine_leaf_probabilities <- function(forest, data, session) .Call(wrap__engine_leaf_probabilities, forest, data, session)

engine_proximity <- function(request, session) .Call(wrap__engine_proximity, request, session)

engine_nearest_rows <- function(request, session) .Call(wrap__engine_nearest_rows, request, session)

engine_impute <- function(data, request, session) .Call(wrap__engine_impute, data, request, session)

engine_join_proximities <- function(forests, session) .Call(wrap__engine_join_proximities, forests, session)

engine_squared_proximity <- function(request, session) .Call(wrap__engine_squared_proximity, request, session)

engine_leaf_rows <- function(forest, request, session) .Call(wrap__engine_leaf_rows, forest, request, session)

engine_move_leaf_rows <- function(forest, request, session) .Call(wrap__engine_move_leaf_rows, forest, request, session)

engine_quantiles <- function(forest, data, request, session) .Call(wrap__engine_quantiles, forest, data, request, session)

engine_quantile_levels <- function(forest, request, session) .Call(wrap__engine_quantile_levels, forest, request, session)

engine_can_allocate <- function(bytes) .Call(wrap__engine_can_allocate, bytes)

engine_free_memory <- function() .Call(wrap__engine_free_memory)

engine_normalize_text <- function(bytes) .Call(wrap__engine_normalize_text, bytes)

engine_nodes <- function(forest, tree, session) .Call(wrap__engine_nodes, forest, tree, session)

engine_recode <- function(forest, request, session) .Call(wrap__engine_recode, forest, request, session)

engine_renumber_times <- function(forest, request, session) .Call(wrap__engine_renumber_times, forest, request, session)

engine_migrate_risks <- function(forest, session) .Call(wrap__engine_migrate_risks, forest, session)

