-- Format 1. qacap/database/schema.py and docs/guides/space.md explain every table.

-- The compare, alt text and preview pages

create table photos (hash text primary key, png blob not null);

create table judgements (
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
    note text not null,
    primary key (photo_hash, view_hash, context, model_a_hash, model_b_hash, rater)
);

create table previews (
    showing text primary key,
    saved_at text not null,
    photo_hash text not null,
    model text not null,
    model_hash text not null,
    caption text not null,
    confidence real,
    verdict text not null,
    message text not null,
    helped text not null check (helped in ('yes', 'partly', 'no', 'misleading')),
    note text not null
);

create table hand_overs (
    -- Never reused, so a reviewer's open form cannot answer a later photo.
    id integer primary key autoincrement,
    token_hash text not null unique,
    asked_at text not null,
    reason text not null,
    answer text,
    answered_at text,
    jpeg blob
);

-- What creating a study freezes

create table studies (
    id integer primary key,
    name text not null unique collate nocase,
    created_at text not null,
    qacap_version text not null,
    fingerprint text not null,
    protocol text not null,
    settings text not null,
    most_items integer not null,
    salt text not null
);

create table systems (
    id integer primary key,
    study_id integer not null references studies (id),
    name text not null,
    fingerprint text
);

create table study_photos (
    id integer primary key,
    study_id integer not null references studies (id),
    file text not null,
    hash text not null,
    context text not null,
    reference_captions text not null
);
create index study_photos_by_study on study_photos (study_id);

create table views (
    id integer primary key,
    photo_id integer not null references study_photos (id),
    condition text not null,
    noise text,
    severity real,
    hash text not null,
    unique (photo_id, condition)
);

create table pictures (view_id integer primary key references views (id), jpeg blob not null);

create table captions (
    id integer primary key,
    view_id integer not null references views (id),
    system_id integer not null references systems (id),
    text text not null,
    shown text not null,
    confidence real,
    unique (view_id, system_id)
);

create table items (
    id integer primary key,
    study_id integer not null references studies (id),
    view_id integer not null references views (id),
    caption_a integer not null references captions (id),
    caption_b integer references captions (id),
    identical integer not null,
    starts_swapped integer not null
);
create index items_by_study on items (study_id);

-- What rating adds

create table raters (
    id integer primary key,
    study_id integer not null references studies (id),
    hash text not null,
    rater_group text not null check (rater_group in ('sighted', 'screen_reader')),
    consented_at text not null,
    finished_at text,
    unique (study_id, hash)
);

create table assignments (
    id integer primary key,
    token text not null unique,
    rater_id integer not null references raters (id) on delete cascade,
    rater_group text not null,
    item_id integer not null references items (id),
    photo_id integer not null references study_photos (id),
    view_id integer not null references views (id),
    swapped integer not null,
    state text not null check (state in ('leased', 'expired', 'rated', 'skipped')),
    leased_at text not null,
    saved_at text,
    -- The place of this item among those that the rater has rated or skipped.
    number integer,
    seconds real,
    changes integer not null default 0,
    skip_reason text,
    unique (item_id, rater_id)
);
create index assignments_by_photo on assignments (rater_id, photo_id, view_id);
create index assignments_by_number on assignments (rater_id, number);
create index open_leases on assignments (leased_at) where state = 'leased';

create table answers (
    assignment_id integer not null references assignments (id) on delete cascade,
    question text not null,
    caption_id integer references captions (id),
    -- With no type, a number stays a number and "007" stays text.
    value not null
);
create unique index one_answer on answers (assignment_id, question, ifnull(caption_id, 0));

create table checks (
    rater_id integer not null references raters (id) on delete cascade,
    number integer not null,
    answer text not null,
    passed integer not null,
    saved_at text not null,
    primary key (rater_id, number)
);

-- Each item's ratings plus open leases. The triggers keep the count, so that finding the least
-- covered item is one look in an index however many judgements there are.
create table coverage (
    item_id integer not null references items (id),
    rater_group text not null,
    study_id integer not null references studies (id),
    taken integer not null default 0,
    place integer not null,
    primary key (item_id, rater_group)
) without rowid;
create index least_covered on coverage (study_id, rater_group, taken, place);

create trigger count_new after insert on assignments when new.state in ('leased', 'rated') begin
    update coverage set taken = taken + 1
    where item_id = new.item_id and rater_group = new.rater_group;
end;

create trigger count_changed after update of state on assignments begin
    update coverage
    set taken = taken + (new.state in ('leased', 'rated')) - (old.state in ('leased', 'rated'))
    where item_id = new.item_id and rater_group = new.rater_group;
end;

create trigger count_erased after delete on assignments when old.state in ('leased', 'rated') begin
    update coverage set taken = taken - 1
    where item_id = old.item_id and rater_group = old.rater_group;
end;

-- One row an answer, with names in place of ids, for Datasette and ad hoc queries.
create view study_answers as
select
    studies.name as study, raters.hash as rater, raters.rater_group, study_photos.file as image,
    views.condition, system_a.name as system_a, a.text as caption_a, system_b.name as system_b,
    b.text as caption_b, answers.question,
    case answers.caption_id when a.id then system_a.name when b.id then system_b.name end as about,
    answers.value, assignments.swapped, assignments.seconds, assignments.saved_at
from answers
join assignments on assignments.id = answers.assignment_id
join raters on raters.id = assignments.rater_id
join studies on studies.id = raters.study_id
join items on items.id = assignments.item_id
join views on views.id = items.view_id
join study_photos on study_photos.id = views.photo_id
join captions as a on a.id = items.caption_a
join systems as system_a on system_a.id = a.system_id
left join captions as b on b.id = items.caption_b
left join systems as system_b on system_b.id = b.system_id;
