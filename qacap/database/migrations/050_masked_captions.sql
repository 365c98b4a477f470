-- A judgement's captions without the photo's print. They take the captions' place unless, or once
-- no longer, its rater agrees to keep the photo. Null in the rows that were stored before.
alter table judgements add column masked_a text;
alter table judgements add column masked_b text;
