-- Two noises can give the same pixels, as "none" and "dark" at severity 0 do. Each now has its own
-- judgement, and so does each pair of captions. SQLite changes a key only by copying the table.
create table new_judgements (
    rater text not null,
    saved_at text not null,
    photo_hash text not null,
    photo_kept integer not null,
    view_hash text not null,
    noise_requested text,
    noise text,
    severity real,
    seed integer,
    context text not null,
    model_a text not null,
    model_a_hash text not null,
    caption_a text not null,
    confidence_a real,
    model_b text not null,
    model_b_hash text not null,
    caption_b text not null,
    confidence_b real,
    preference text not null check (preference in ('a', 'b', 'tie', 'both_bad')),
    harmful_a integer not null,
    harmful_b integer not null,
    corrected_caption text not null,
    note text not null
);
insert into new_judgements select * from judgements;
drop table judgements;
alter table new_judgements rename to judgements;

-- In a unique index, one null differs from another.
create unique index one_judgement_of_each_screen on judgements (
    photo_hash, rater, view_hash, context, model_a_hash, model_b_hash, caption_a, caption_b,
    ifnull(noise_requested, ''), ifnull(severity, ''), ifnull(seed, '')
);
