-- A model's answers to a study's items. They are never pooled with people's.
create table judge_ratings (
    id integer primary key,
    item_id integer not null references items (id) on delete cascade,
    judge text not null,
    model text not null,
    swapped integer not null,
    -- A JSON list. Each entry has a question, a caption's id or else 0, and a value.
    answers text not null,
    saved_at text not null,
    unique (item_id, judge, swapped)
);

-- How well the caption fits the picture, once that has been asked for.
alter table captions add column photo_match real;
