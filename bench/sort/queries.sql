-- integer: by one integer
SELECT * FROM ds_eval($$ τ k (π id, k (unsorted)) $$);
SELECT id, k FROM unsorted ORDER BY k;

-- two-columns: by an integer with 1,000 values, and then by another
SELECT * FROM ds_eval($$ τ g, k desc (π id, g, k (unsorted)) $$);
SELECT id, g, k FROM unsorted ORDER BY g, k DESC;

-- text: by 32 characters
SELECT * FROM ds_eval($$ τ word (π id, word (unsorted)) $$);
SELECT id, word FROM unsorted ORDER BY word;
