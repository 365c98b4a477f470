-- Pausing and extending a study, excluding and paying its raters, and items that carry a question.

alter table studies add column state text not null default 'open'
    check (state in ('open', 'paused', 'closed'));

-- What the operator did to a running study. A paper's methods must say so.
create table study_changes (
    id integer primary key,
    study_id integer not null references studies (id),
    changed_at text not null,
    action text not null,
    detail text not null
);

-- The latest attempt to create or extend a study in the app. It outlives a restart.
create table study_builds (
    id integer primary key,
    name text not null,
    extends integer not null,
    state text not null check (state in ('running', 'ready', 'failed')),
    message text not null,
    warnings text not null
);

alter table study_photos add column question text not null default '';
alter table study_photos add column right_answer text not null default '';

alter table raters add column prolific_id text;
alter table raters add column exclusion text;
alter table raters add column exclusion_note text not null default '';
-- A paid rater who is silent until then has left.
alter table raters add column held_until text;
alter table raters add column stopped_early integer not null default 0;
-- The rater's first so many items can no longer be changed.
alter table raters add column final_items integer not null default 0;
create index held_places on raters (study_id, held_until) where held_until is not null;

update raters
set final_items = (select ifnull(max(number), 0) from assignments where rater_id = raters.id)
where finished_at is not null;

-- Enough to turn an erased ID away, and not enough to find that rater in an earlier export.
create table erased_raters (
    study_id integer not null references studies (id),
    mark text not null,
    primary key (study_id, mark)
);

-- Whether an assignment counts towards its item's quota.
alter table assignments add column counted integer not null default 1;

drop trigger count_new;
drop trigger count_changed;
drop trigger count_erased;

create trigger count_new after insert on assignments
when new.counted and new.state in ('leased', 'rated') begin
    update coverage set taken = taken + 1
    where item_id = new.item_id and rater_group = new.rater_group;
end;

create trigger count_changed after update of state, counted on assignments begin
    update coverage
    set taken = taken
        + (new.counted and new.state in ('leased', 'rated'))
        - (old.counted and old.state in ('leased', 'rated'))
    where item_id = new.item_id and rater_group = new.rater_group;
end;

create trigger count_erased after delete on assignments
when old.counted and old.state in ('leased', 'rated') begin
    update coverage set taken = taken - 1
    where item_id = old.item_id and rater_group = old.rater_group;
end;

update assignments set counted = 0 where rater_id in (select rater_id from checks where not passed);

drop view study_answers;
create view study_answers as
select
    studies.name as study, raters.hash as rater, assignments.rater_group,
    study_photos.file as image, views.condition, system_a.name as system_a, a.text as caption_a,
    system_b.name as system_b, b.text as caption_b, answers.question,
    case answers.caption_id when a.id then system_a.name when b.id then system_b.name end as about,
    answers.value, assignments.swapped, assignments.seconds, assignments.saved_at,
    assignments.counted, raters.exclusion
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
